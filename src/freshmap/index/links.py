"""Writing the link table, which is the bulk of an index."""

from collections.abc import Callable, Mapping, Sequence

from freshmap.index.sqlite import Database
from freshmap.messages import FoundLink, Label

_LABELS_CACHED = 60_000


class LinkWriter:
    """Gathers rows inside a transaction, until `flush`."""

    def __init__(
        self, db: Database, known_ids: Mapping[str, int], id_of: Callable[[str, int, int], int]
    ) -> None:
        self._db, self._known_ids, self._id_of = db, known_ids, id_of
        self._label_ids: dict[Label, int] = {}
        self._last_label: int = db.value("SELECT coalesce(max(id), 0) FROM label")
        self._labels: list[object] = []
        self._links: list[int | None] = []

    def replace(self, source: int, depth: int, links: Sequence[FoundLink]) -> bool:
        """Make `links` a page's links. Return whether that changed anything."""
        if self._are_stored(source, links):
            return False
        drop_links(self._db, source)
        rows, label_id, url_id = self._links, self._label_ids.get, self._known_ids.get
        edges: set[int] = set()
        for ordinal, (element, line, label, url) in enumerate(links):
            target, edge = None, 0
            if url is not None:
                target = url_id(url) or self._id_of(url, label.role, depth + 1)
                if (key := target * 8 + label.role) not in edges:
                    edges.add(key)
                    edge = label.role
            wording = label_id(label) or self._add_label(label)
            rows += source, ordinal, target, wording, element, line, edge
        return True

    def flush(self) -> None:
        self._db.insert_flat("label", 6, self._labels)
        self._db.insert_flat("link", 7, self._links)
        self._labels, self._links = [], []
        if len(self._label_ids) > _LABELS_CACHED:
            self._label_ids.clear()

    def _add_label(self, label: Label) -> int:
        self._last_label += 1
        self._labels += self._last_label, *label[:-1]
        self._label_ids[label] = self._last_label
        return self._last_label

    def _are_stored(self, source: int, links: Sequence[FoundLink]) -> bool:
        stored = self._db.rows(
            "SELECT element, line, t.url, kind, rel, href, fragment, text, edge FROM link"
            " JOIN label ON label.id = link.label LEFT JOIN url t ON t.id = link.target"
            " WHERE source = ? ORDER BY ordinal",
            (source,),
        )
        return len(stored) == len(links) and all(
            row[:-1] == (element, line, url, *label[:-1]) and row[-1] in (0, label.role)
            for row, (element, line, label, url) in zip(stored, links, strict=True)
        )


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
    drop_links(db, url_id)


def sweep_labels(db: Database) -> None:
    """Delete unused labels, once there may be enough to pay for the scan.

    No LinkWriter may be used across this.
    """
    dropped = db.value("SELECT value FROM counter WHERE name = 'dropped links'") or 0
    if dropped * 4 > db.value("SELECT total(links) FROM page"):
        db.execute("DELETE FROM label WHERE id NOT IN (SELECT label FROM link)")
        db.execute("DELETE FROM counter WHERE name = 'dropped links'")
