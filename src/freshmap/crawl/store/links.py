"""Writing links, which are the bulk of an index.

A page's links are stored as blocks. One is its own, and has its id. The others are stretches that
pages repeat, such as menus: each is stored once, under a negative id, and a page says where it
begins. Which stretches are shared depends on the order of pages, and never shows in a result.

The work goes column by column, so that the loops over every link run in C.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, compress, count, islice, pairwise, repeat
from operator import eq, mul, ne, not_, sub
from typing import NamedTuple

from freshmap.index import counters
from freshmap.index.engine.database import Database
from freshmap.models import Label, Links

_LABELS_CACHED = 20_000
_STRETCHES_CACHED, _SHARED_LINKS_CACHED = 50_000, 100_000
_SHORTEST_STRETCH, _USUAL_STRETCH = 12, 64
_COLUMNS = "block, place, target, label, line, in_content, edge"
_WIDTH = _COLUMNS.count(",") + 1

_Edge = tuple[int | None, int, int]  # A target, a role, and whether it is in the content.


class _Block(NamedTuple):
    """Links as numbers, column by column."""

    places: Sequence[int]
    targets: Sequence[int | None]
    labels: Sequence[int]
    lines: Sequence[int]
    in_content: Sequence[int]
    roles: Sequence[int]

    def edges(self) -> Iterator[_Edge]:
        return zip(self.targets, self.roles, self.in_content, strict=True)

    def stretch(self, start: int, end: int) -> "_Block":
        """Return some of the links, with places and lines counted from the first one's."""
        part = _Block._make(tuple(column[start:end]) for column in self)
        return part._replace(places=_from_first(part.places), lines=_from_first(part.lines))

    def only(self, kept: Sequence[bool]) -> "_Block":
        return _Block._make(list(compress(column, kept)) for column in self)


class LinkWriter:
    """Gathers rows inside a transaction, until `flush`."""

    def __init__(
        self,
        db: Database,
        known_ids: Mapping[str | None, int],
        id_of: Callable[[str, int, int], int],
    ) -> None:
        self._db, self._known_ids, self._id_of = db, known_ids, id_of
        self._label_ids: defaultdict[Label, int] = defaultdict()
        self._stored_labels = 0  # Those that follow them in `_label_ids` wait for `flush`.
        self._seen: set[int] = set()  # Hashes of stretches.
        self._shared: dict[_Block, int] = {}
        self._shared_links = 0
        self._block_ids: Iterator[int] = iter(())
        self._new_blocks: list[int] = []
        self._links: list[int | None] = []
        self._uses: list[int] = []
        self._unindexed: list[int] = []
        self._dropped = 0

    def add(self, source: int, depth: int, links: Links) -> None:
        if (own := self._own_block(source, depth, links)).labels:
            self._add_block(source, own)
            self._unindexed.append(source)

    def replace(self, source: int, depth: int, links: Links) -> bool:
        """Make `links` a page's links. Return whether that changed anything."""
        db = self._db
        [(size, *sums)] = db.rows(
            "SELECT count(*), coalesce(sum(place), 0), coalesce(sum(line), 0)"
            " FROM link WHERE source = ?",
            (source,),
        )
        is_alike = (size, *sums) == (len(links.labels), sum(links.places), sum(links.lines))
        if is_alike and self._are_stored(source, links):
            return False
        own = self._own_block(source, depth, links)
        edges = "SELECT target, edge, in_content FROM block_link WHERE block = ? AND edge > 0"
        if set(db.rows(edges, (source,))) != set(own.edges()):  # Most edits only move links.
            db.unindex_blocks([source])
            self._unindexed.append(source)
        _delete_rows(db, source)
        self._dropped += size
        self._add_block(source, own)
        return True

    def flush(self) -> None:
        db, labels = self._db, list[object]()
        for label, label_id in islice(self._label_ids.items(), self._stored_labels, None):
            labels += label
            labels.append(label_id)
        db.insert_flat("label (kind, rel, href, text, id)", 5, labels)
        db.insert_flat("shared_block (id)", 1, self._new_blocks)
        db.insert_flat(f"block_link ({_COLUMNS})", _WIDTH, self._links)
        db.insert_flat("page_block (source, block, place, line)", 4, self._uses)
        if self._unindexed:
            db.index_blocks(self._unindexed)
        if self._dropped:
            counters.advance(db, counters.DROPPED_LINKS, self._dropped)
        self._new_blocks, self._links, self._uses, self._unindexed = [], [], [], []
        self._dropped = 0
        self._trim_caches()
        self._label_ids.default_factory, self._stored_labels = None, len(self._label_ids)

    def _trim_caches(self) -> None:
        if len(self._label_ids) > _LABELS_CACHED:
            self._label_ids.clear()
        if len(self._seen) > _STRETCHES_CACHED:
            self._seen.clear()
        if self._shared_links > _SHARED_LINKS_CACHED or not self._label_ids:
            self._shared, self._shared_links = {}, 0

    def _own_block(self, source: int, depth: int, links: Links) -> _Block:
        """Give a page its shared blocks, and return the links that are left."""
        page = self._numbered(depth, links)
        is_own = [True] * len(page.labels)
        for start, end in _stretches(page):
            if block := self._shared_id(page, start, end):
                self._uses += source, block, page.places[start], page.lines[start]
                is_own[start:end] = repeat(False, end - start)
        if any(is_own):
            self._uses += source, source, 0, 0
        return page if all(is_own) else page.only(is_own)

    def _numbered(self, depth: int, links: Links) -> _Block:
        targets = list(map(self._known_ids.get, links.targets))
        for nth in compress(count(), map(not_, targets)) if None in targets else ():
            if url := links.targets[nth]:
                targets[nth] = self._id_of(url, links.roles[nth], depth + 1)
        if self._label_ids.default_factory is None:
            self._label_ids.default_factory = self._db.new_ids("label").__next__
        labels = list(map(self._label_ids.__getitem__, links.labels))
        return _Block(links.places, targets, labels, links.lines, links.in_content, links.roles)

    def _shared_id(self, page: _Block, start: int, end: int) -> int | None:
        """A stretch becomes a block once one with its labels and its extent has been seen."""
        digest = hash((*page.labels[start:end], page.places[end - 1] - page.places[start]))
        if digest not in self._seen:
            self._seen.add(digest)
            return None
        if block := self._shared.get(stretch := page.stretch(start, end)):
            return block
        if not self._new_blocks:
            self._block_ids = self._db.new_ids("shared_block")
        self._new_blocks.append(next(self._block_ids))
        block = self._shared[stretch] = -self._new_blocks[-1]
        self._shared_links += len(stretch.labels)
        self._add_block(block, stretch)
        self._unindexed.append(block)
        return block

    def _add_block(self, block_id: int, block: _Block) -> None:
        firsts: dict[_Edge, int] = {}
        is_first = map(eq, map(firsts.setdefault, block.edges(), count()), count())
        rows: list[int | None] = [block_id] * (_WIDTH * len(block.labels))
        for nth, column in enumerate((*block[:-1], map(mul, block.roles, is_first)), 1):
            rows[nth::_WIDTH] = column
        self._links += rows

    def _are_stored(self, source: int, links: Links) -> bool:
        stored = self._db.rows(
            "SELECT place, line, in_content, t.url, kind, rel, href, text, edge"
            " FROM link JOIN label ON label.id = link.label"
            " LEFT JOIN url t ON t.id = link.target WHERE source = ? ORDER BY place",
            (source,),
        )
        return len(stored) == len(links.labels) and all(
            row[:-1] == (place, line, in_content, url, *label) and row[-1] in (0, role)
            for row, (place, line, in_content, role, label, url) in zip(
                stored, sorted(zip(*links, strict=True)), strict=True
            )
        )


def _stretches(page: _Block) -> Iterator[tuple[int, int]]:
    """Cut a page's links where the region changes, and before the links with certain labels.

    The cuts go by what the links are, so a menu's one odd item spoils only its own stretch.
    """
    size = len(page.labels)
    if size >= _SHORTEST_STRETCH:
        at_labels = compress(count(), map(not_, map(_USUAL_STRETCH.__rmod__, page.labels)))
        at_regions = compress(count(1), map(ne, page.in_content, page.in_content[1:]))
        for start, end in pairwise(sorted(chain((0, size), at_labels, at_regions))):
            if end - start >= _SHORTEST_STRETCH:
                yield start, end


def _from_first(numbers: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(sub, numbers, repeat(numbers[0])))


def _delete_rows(db: Database, source: int) -> None:
    db.execute("DELETE FROM block_link WHERE block = ?", (source,))
    db.execute("DELETE FROM page_block WHERE source = ?", (source,))


def drop_page(db: Database, url_id: int) -> None:
    """Forget what was read from a URL that is no longer `ok`. Its stored response stays."""
    db.execute("DELETE FROM rank WHERE url = ?", (url_id,))
    if dropped := db.value("DELETE FROM page WHERE url = ? RETURNING links", (url_id,)):
        db.unindex_blocks([url_id])
        _delete_rows(db, url_id)
        counters.advance(db, counters.DROPPED_LINKS, dropped)


def sweep(db: Database) -> None:
    """Delete unused blocks and labels, once there may be enough to pay for the scan.

    No LinkWriter may be used across this.
    """
    dropped = counters.read(db, counters.DROPPED_LINKS)
    if dropped * 4 <= db.value("SELECT coalesce(sum(links), 0) FROM page"):
        return
    is_used = "EXISTS (SELECT 1 FROM page_block WHERE block = -shared_block.id)"
    rows = db.rows(f"DELETE FROM shared_block WHERE NOT {is_used} RETURNING -id")
    db.unindex_blocks([block for (block,) in rows])
    db.execute_many("DELETE FROM block_link WHERE block = ?", rows)
    unused = "SELECT id FROM label EXCEPT SELECT label FROM block_link"
    db.execute(f"DELETE FROM label WHERE id IN ({unused})")
    counters.write(db, counters.DROPPED_LINKS, 0)
