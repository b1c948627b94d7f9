"""The change feed, and the edits behind its content changes.

Ids only rise, and a published row never changes. To keep the index bounded, old rows go: those
about the template, and those that a later row for the same URL has made pointless.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, astuple
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import zstandard

from freshmap.common.formatting import describe_signals, marked
from freshmap.index import counters
from freshmap.index.engine.database import Database
from freshmap.index.listings import builder, site_id
from freshmap.index.responses import unpack_body
from freshmap.index.views import iso
from freshmap.records import Change, ChangeGroup, ChangeKind, Diff, Edit

REVISIONS_KEPT = 10
_TEMPLATE_ROWS_KEPT = 10
_TEMPLATE_SECONDS = 7 * 86400
_SUPERSEDED_SECONDS = 90 * 86400
ABSENT_SECONDS = 365 * 86400
_ABSENCES = (ChangeKind.GONE, ChangeKind.MOVED)
COLUMNS = f'id, url, {iso("at")}, kind, "to", details'
_LONGEST_SUMMARY = 200


class Published(IntEnum):
    """What the change feed last said of a URL."""

    NOTHING = 0
    PRESENT = 1
    ABSENT = 2


class Entry(NamedTuple):
    url_id: int
    url: str
    at: float
    kind: ChangeKind
    to: str | None = None
    fresh_at: float | None = None
    edits: Sequence[Edit] = ()
    details: str | None = None

    @property
    def is_edit(self) -> bool:
        return self.kind is ChangeKind.CONTENT or bool(self.edits)

    @property
    def row(self) -> tuple[object, ...]:
        return self.url, self.at, self.kind.value, self.to, self.details


def publish(db: Database, entries: Sequence[Entry]) -> None:
    table = 'change (url, at, kind, "to", details)'
    for has_edits, run in groupby(entries, lambda entry: entry.is_edit):
        if not has_edits:
            db.insert_flat(table, 5, [value for x in run for value in x.row])
            continue
        for x in run:
            change = db.value(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?) RETURNING id", x.row)
            _store_edits(db, x.url_id, change, x.at, x.edits)
    db.execute_many(
        "DELETE FROM change WHERE id IN (SELECT id FROM change WHERE url = ?"
        f" AND kind = 'template' ORDER BY id DESC LIMIT -1 OFFSET {_TEMPLATE_ROWS_KEPT})",
        [(x.url,) for x in entries if x.kind is ChangeKind.TEMPLATE],
    )
    db.execute_many(
        "UPDATE url SET published = ?, changed_at = coalesce(?, changed_at),"
        " fresh_at = coalesce(?, fresh_at) WHERE id = ?",
        [
            (
                (Published.ABSENT if x.kind in _ABSENCES else Published.PRESENT).value,
                x.at if x.is_edit else None,
                x.fresh_at,
                x.url_id,
            )
            for x in entries
            if x.kind not in (ChangeKind.TEMPLATE, ChangeKind.SIGNALS)
        ],
    )


def _store_edits(db: Database, url_id: int, change: int, at: float, edits: Iterable[Edit]) -> None:
    packed = zstandard.compress(json.dumps(list(map(astuple, edits))).encode())
    db.execute(
        "INSERT INTO revision (url, change, at, edits) VALUES (?, ?, ?, ?)",
        (url_id, change, at, packed),
    )
    db.execute(
        "DELETE FROM revision WHERE url = ?1 AND change IN (SELECT change FROM revision"
        f" WHERE url = ?1 ORDER BY change DESC LIMIT -1 OFFSET {REVISIONS_KEPT})",
        (url_id,),
    )


def expire(db: Database, now: float) -> None:
    counters.write(db, counters.LAST_CHANGE, last_id(db))
    db.execute(
        """
        DELETE FROM change AS c WHERE at < :template AND (
            kind = 'template'
            OR at < :absent AND kind IN ('gone', 'moved')
            OR at < :superseded AND EXISTS (
                SELECT 1 FROM change WHERE url = c.url AND id > c.id
                    AND kind NOT IN ('template', 'signals')
            )
        )
        """,
        {
            "template": now - _TEMPLATE_SECONDS,
            "superseded": now - _SUPERSEDED_SECONDS,
            "absent": now - ABSENT_SECONDS,
        },
    )


def last_id(db: Database) -> int:
    """The highest id ever published. It never falls, or a consumer's cursor would pass it."""
    newest = int(db.value("SELECT max(id) FROM change") or 0)
    return max(newest, counters.read(db, counters.LAST_CHANGE))


def skip_id(db: Database) -> int:
    """Use up the next id, and return it."""
    skipped = db.value("INSERT INTO change (url, at, kind) VALUES ('', 0, '') RETURNING id")
    db.execute("DELETE FROM change WHERE id = ?", (skipped,))
    counters.write(db, counters.LAST_CHANGE, skipped)
    return int(skipped)


def changes(
    db: Database, after: int, kinds: Collection[str], since: float | None, site: str | None
) -> Iterator[Change]:
    """With no `kinds`, list all but the template's changes."""
    wanted = ", ".join(f"'{ChangeKind(kind)}'" for kind in kinds)
    sql = f"""
        SELECT {COLUMNS} FROM change c
        WHERE id > :last AND kind {f"IN ({wanted})" if kinds else "!= 'template'"}
            AND (:since IS NULL OR at >= :since)
            AND (:site IS NULL OR coalesce(
                (SELECT site = :site FROM url WHERE url = c.url),
                (SELECT instr(c.url, url) = 1 FROM site WHERE id = :site)
            ))
        ORDER BY id
    """
    yield from map(builder(Change), db.paged(sql, after, since=since, site=site_id(db, site)))


def grouped(db: Database, rows: Iterable[Change]) -> Iterator[ChangeGroup]:
    """Fold the rows that tell of the same edit, or the same change of signals, into the first."""
    groups: dict[object, tuple[Change, str | None, list[str]]] = {}
    for change in rows:
        summary = _summary(db, change)
        key = (change.kind, summary) if summary else change.id
        groups.setdefault(key, (change, summary, []))[2].append(change.url)
    for first, summary, listed in groups.values():
        urls, shown = tuple(dict.fromkeys(listed)), summary and summary[:_LONGEST_SUMMARY]
        yield ChangeGroup(**asdict(first), pages=len(urls), urls=urls, summary=shown)


def _summary(db: Database, change: Change) -> str | None:
    """Spell what a row says was changed, without the words around it."""
    if change.details:
        return describe_signals(change.details)
    sql = "SELECT edits FROM revision WHERE url = (SELECT id FROM url WHERE url = ?) AND change = ?"
    packed = db.value(sql, (change.url, change.id)) if change.kind == ChangeKind.CONTENT else None
    pieces = (x for edit in _edits(unpack_body(db, packed)) for x in edit.pieces) if packed else ()
    return " ".join(marked(kind, " ".join(x.split())) for kind, x in pieces if kind != "same")


def diffs(db: Database, url_id: int) -> list[Diff]:
    """Return the content changes that are kept of a page, the latest first."""
    rows = db.rows(
        f"SELECT u.url, change, {iso('at')}, edits FROM revision r JOIN url u ON u.id = r.url"
        " WHERE r.url = ? ORDER BY change DESC",
        (url_id,),
    )
    return [builder(Diff)([*row, _edits(unpack_body(db, packed))]) for *row, packed in rows]


def _edits(text: bytes) -> tuple[Edit, ...]:
    return tuple(
        Edit(heading, old, new, tuple((kind, words) for kind, words in pieces))
        for heading, old, new, pieces in json.loads(text)
    )


def cursor(db: Database, consumer: str) -> int:
    return counters.read(db, consumer)


def move_cursor(db: Database, consumer: str, change: int) -> None:
    with db.transaction():
        counters.write(db, consumer, change)
