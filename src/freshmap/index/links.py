"""Writing the link table, which is the bulk of an index."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import compress
from operator import attrgetter, not_
from typing import Any

from freshmap.index.sqlite import Database
from freshmap.messages import Label, Links

_LABELS_CACHED = 16_000
_ROLE = attrgetter("role")


class LinkWriter:
    """Gathers rows inside a transaction, until `flush`."""

    def __init__(
        self, db: Database, known_ids: Mapping[Any, int], id_of: Callable[[str, int, int], int]
    ) -> None:
        self._db, self._known_ids, self._id_of = db, known_ids, id_of
        self._label_ids: dict[Label, int] = {}
        self._last_label: int = db.value("SELECT coalesce(max(id), 0) FROM label")
        self._labels: list[object] = []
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
        count = len(links.labels)
        roles = list(map(_ROLE, links.labels))
        targets: list[int | None] = list(map(self._known_ids.get, links.targets))
        if None in targets:
            for place in compress(range(count), map(not_, targets)):
                if (url := links.targets[place]) is not None:
                    targets[place] = self._id_of(url, roles[place], depth + 1)
        edges = [0] * count
        for place in _first_places(zip(targets, roles, links.in_content, strict=True), count):
            edges[place] = roles[place]
        known, add = self._label_ids.get, self._add_label
        rows: list[int | None] = [source] * (8 * count)
        rows[1::8] = range(count)
        rows[2::8] = targets
        rows[3::8] = [known(label) or add(label) for label in links.labels]
        rows[4::8] = links.elements
        rows[5::8] = links.lines
        rows[6::8] = links.in_content
        rows[7::8] = edges
        self._links += rows

    def flush(self) -> None:
        self._db.insert_flat("label", 6, self._labels)
        self._db.insert_flat("link", 8, self._links)
        self._labels, self._links = [], []
        if len(self._label_ids) > _LABELS_CACHED:
            self._label_ids.clear()

    def _add_label(self, label: Label) -> int:
        self._last_label += 1
        self._labels += self._last_label, *label.wording
        self._label_ids[label] = self._last_label
        return self._last_label

    def _are_stored(self, source: int, links: Links) -> bool:
        stored = self._db.rows(
            "SELECT element, line, in_content, t.url, kind, rel, href, fragment, text, edge"
            " FROM link JOIN label ON label.id = link.label"
            " LEFT JOIN url t ON t.id = link.target WHERE source = ? ORDER BY ordinal",
            (source,),
        )
        return len(stored) == len(links.labels) and all(
            row[:-1] == (element, line, region, url, *label.wording) and row[-1] in (0, label.role)
            for row, element, line, region, label, url in zip(stored, *links, strict=True)
        )


def _first_places(keys: Iterable[Hashable], count: int) -> Iterable[int]:
    """Return where each distinct key first occurs."""
    places: dict[Hashable, int] = {}
    deque(map(places.setdefault, keys, range(count)), maxlen=0)
    return places.values()


def drop_links(db: Database, source: int) -> None:
    if dropped := db.execute("DELETE FROM link WHERE source = ?", (source,)).rowcount:
        db.execute(
            "INSERT INTO counter VALUES ('dropped links', ?1)"
            " ON CONFLICT (name) DO UPDATE SET value = value + ?1",
            (dropped,),
        )


def drop_page(db: Database, url_id: int) -> None:
    """Forget what was read from a URL that is no longer `ok`. Its stored response stays."""
    db.execute("DELETE FROM page WHERE url = ?", (url_id,))
    db.execute("DELETE FROM rank WHERE url = ?", (url_id,))
    drop_links(db, url_id)


def sweep_labels(db: Database) -> None:
    """Delete unused labels, once there may be enough to pay for the scan.

    No LinkWriter may be used across this.
    """
    dropped = db.value("SELECT value FROM counter WHERE name = 'dropped links'") or 0
    if dropped * 4 > db.value("SELECT total(links) FROM page"):
        db.execute("DELETE FROM label WHERE id NOT IN (SELECT label FROM link)")
        db.execute("DELETE FROM counter WHERE name = 'dropped links'")
