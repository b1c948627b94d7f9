"""The change feed, and the edits behind its content changes.

Ids only rise, and a published row never changes. To keep the index bounded, old rows go: those
about the template, and those that a later row for the same URL has made pointless.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import astuple

import zstandard

from freshmap.index.listings import PAGE_ROWS, builder, site_id
from freshmap.index.observations import Published
from freshmap.index.responses import unpack_body
from freshmap.index.schema import iso
from freshmap.index.sqlite import Database
from freshmap.records import Change, ChangeKind, Diff, Edit

REVISIONS_KEPT = 10
_TEMPLATE_ROWS_KEPT = 10
_TEMPLATE_SECONDS = 7 * 86400
_SUPERSEDED_SECONDS = 90 * 86400
_ABSENT_SECONDS = 365 * 86400
_COLUMNS = f'id, url, {iso("at")}, kind, "to"'


def publish(
    db: Database,
    url_id: int,
    url: str,
    at: float,
    kind: ChangeKind,
    to: str | None,
    fresh_at: float | None,
) -> int:
    change = db.execute(
        'INSERT INTO change (url, at, kind, "to") VALUES (?, ?, ?, ?)', (url, at, kind.value, to)
    ).lastrowid
    if kind is ChangeKind.TEMPLATE:
        db.execute(
            "DELETE FROM change WHERE id IN (SELECT id FROM change WHERE url = ?"
            f" AND kind = 'template' ORDER BY id DESC LIMIT -1 OFFSET {_TEMPLATE_ROWS_KEPT})",
            (url,),
        )
    else:
        is_absent = kind in (ChangeKind.GONE, ChangeKind.MOVED)
        db.execute(
            "UPDATE url SET published = ?, changed_at = coalesce(?, changed_at),"
            " fresh_at = coalesce(?, fresh_at) WHERE id = ?",
            (
                (Published.ABSENT if is_absent else Published.PRESENT).value,
                at if kind is ChangeKind.CONTENT else None,
                fresh_at,
                url_id,
            ),
        )
    return int(change or 0)


def store_edits(db: Database, url_id: int, change: int, at: float, edits: Iterable[Edit]) -> None:
    packed = zstandard.compress(json.dumps(list(map(astuple, edits))).encode())
    db.execute("INSERT INTO revision VALUES (?, ?, ?, ?)", (url_id, change, at, packed))
    db.execute(
        "DELETE FROM revision WHERE url = ?1 AND change IN (SELECT change FROM revision"
        f" WHERE url = ?1 ORDER BY change DESC LIMIT -1 OFFSET {REVISIONS_KEPT})",
        (url_id,),
    )


def expire(db: Database, now: float) -> None:
    db.execute(
        """
        DELETE FROM change AS c WHERE at < :template AND (
            kind = 'template'
            OR at < :absent AND kind IN ('gone', 'moved')
            OR at < :superseded AND EXISTS (
                SELECT 1 FROM change WHERE url = c.url AND id > c.id AND kind != 'template'
            )
        )
        """,
        {
            "template": now - _TEMPLATE_SECONDS,
            "superseded": now - _SUPERSEDED_SECONDS,
            "absent": now - _ABSENT_SECONDS,
        },
    )


def last_id(db: Database) -> int:
    return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = 'change'") or 0)


def changes(
    db: Database, after: int, kinds: Collection[str], since: float | None, site: str | None
) -> Iterator[Change]:
    """With no `kinds`, list all but the template's changes."""
    build = builder(Change)
    chosen = {"after": after, "since": since, "site": site_id(db, site)}
    wanted = ", ".join(f"'{ChangeKind(kind)}'" for kind in kinds)
    while rows := db.rows(
        f"""
        SELECT {_COLUMNS} FROM change c
        WHERE id > :after AND kind {f"IN ({wanted})" if kinds else "!= 'template'"}
            AND (:since IS NULL OR at >= :since)
            AND (:site IS NULL OR coalesce(
                (SELECT site = :site FROM url WHERE url = c.url),
                (SELECT instr(c.url, url) = 1 FROM site WHERE id = :site)
            ))
        ORDER BY id LIMIT {PAGE_ROWS}
        """,
        chosen,
    ):
        yield from map(build, rows)
        chosen["after"] = rows[-1][0]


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
    return int(db.value("SELECT value FROM counter WHERE name = ?", (consumer,)) or 0)


def move_cursor(db: Database, consumer: str, change: int) -> None:
    with db.transaction():
        db.execute("INSERT OR REPLACE INTO counter VALUES (?, ?)", (consumer, change))
