"""Writing the link table, which is the bulk of an index."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import compress, count, islice
from operator import eq, mul, not_

from freshmap.index import counters
from freshmap.index.engine.database import Database
from freshmap.models import Label, Links

_LABELS_CACHED = 20_000
_COLUMNS = "source, place, target, label, line, in_content, edge"
_WIDTH = _COLUMNS.count(",") + 1


class LinkWriter:
    """Gathers rows inside a transaction, until `flush`."""

    def __init__(
        self, db: Database, known_ids: Mapping[str, int], id_of: Callable[[str, int, int], int]
    ) -> None:
        self._db, self._known_ids, self._id_of = db, known_ids, id_of
        self._label_ids: defaultdict[Label, int] = defaultdict()  # A new label takes the next id.
        self._stored_labels = 0  # How many of those are in the table.
        self._links: list[int | None] = []

    def replace(self, source: int, depth: int, links: Links) -> bool:
        """Make `links` a page's links. Return whether that changed anything."""
        if self._are_stored(source, links):
            return False
        drop_links(self._db, source)
        self.add(source, depth, links)
        return True

    def add(self, source: int, depth: int, links: Links) -> None:
        """Work column by column, so that the loops over every link run in C."""
        size, roles, urls = len(links.labels), links.roles, links.targets
        targets = list(map(self._known_ids.get, urls))  # type: ignore[arg-type]
        for nth in compress(count(), map(not_, targets)) if None in targets else ():
            if url := urls[nth]:
                targets[nth] = self._id_of(url, roles[nth], depth + 1)
        if not self._links:  # Another worker may have added labels since the last commit.
            first = self._db.value("SELECT coalesce(max(id), 0) + 1 FROM label")
            self._label_ids.default_factory = count(first).__next__
        is_first = _are_first(zip(targets, roles, links.in_content, strict=True))
        rows: list[int | None] = [source] * (_WIDTH * size)
        rows[1::_WIDTH] = links.places
        rows[2::_WIDTH] = targets
        rows[3::_WIDTH] = map(self._label_ids.__getitem__, links.labels)
        rows[4::_WIDTH] = links.lines
        rows[5::_WIDTH] = links.in_content
        rows[6::_WIDTH] = map(mul, roles, is_first)
        self._links += rows

    def flush(self) -> None:
        labels: list[object] = []
        for label, label_id in islice(self._label_ids.items(), self._stored_labels, None):
            labels += label
            labels.append(label_id)
        self._db.insert_flat("label (kind, rel, href, text, id)", 5, labels)
        self._db.insert_flat(f"link ({_COLUMNS})", _WIDTH, self._links)
        self._links = []
        if len(self._label_ids) > _LABELS_CACHED:
            self._label_ids.clear()
        self._stored_labels = len(self._label_ids)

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


def _are_first(keys: Iterable[Hashable]) -> Iterator[bool]:
    """Tell of each key whether this is where it first occurs."""
    firsts: dict[Hashable, int] = {}
    return map(eq, map(firsts.setdefault, keys, count()), count())


def drop_links(db: Database, source: int) -> None:
    if dropped := db.execute("DELETE FROM link WHERE source = ?", (source,)).rowcount:
        counters.advance(db, counters.DROPPED_LINKS, dropped)


def drop_page(db: Database, url_id: int) -> None:
    """Forget what was read from a URL that is no longer `ok`. Its stored response stays."""
    db.execute("DELETE FROM page WHERE url = ?", (url_id,))
    db.execute("DELETE FROM rank WHERE url = ?", (url_id,))
    drop_links(db, url_id)


def sweep_labels(db: Database) -> None:
    """Delete unused labels, once there may be enough to pay for the scan.

    No LinkWriter may be used across this.
    """
    dropped = counters.read(db, counters.DROPPED_LINKS)
    if dropped * 4 > db.value("SELECT coalesce(sum(links), 0) FROM page"):
        unused = "SELECT id FROM label EXCEPT SELECT label FROM link"
        db.execute(f"DELETE FROM label WHERE id IN ({unused})")
        counters.write(db, counters.DROPPED_LINKS, 0)
