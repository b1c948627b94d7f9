"""Publishing changes of a page's signals to search engines: its verdict, noindex and canonical.

`url.signals` holds what the feed last knew. It is null for an indexable page with no canonical.
"""

import json
from collections.abc import Collection, Mapping

from freshmap.index import feed
from freshmap.index.engine.database import Database, id_list
from freshmap.index.feed import Published
from freshmap.index.verdict import WHY_NOT_BY_SIGNALS
from freshmap.records import ChangeKind

_SELF = "."  # Stands for a canonical that is the page's own URL.
_SIGNALS = f"""nullif(
    coalesce({WHY_NOT_BY_SIGNALS}, '')
    || CASE WHEN p.noindex OR p.agent_noindex THEN ' noindex ' ELSE '  ' END
    || CASE WHEN p.canonical = u.url THEN '{_SELF}' ELSE coalesce(p.canonical, '') END,
    '  '
)"""
_DIFFERING = f"""
    SELECT u.id, u.url, u.signals, {_SIGNALS} FROM url u JOIN page p ON p.url = u.id
    WHERE u.published = {Published.PRESENT} AND p.parsed_with >= 0
        AND coalesce(u.signals, '') != coalesce({_SIGNALS}, '')
"""


def publish(
    db: Database, times: Mapping[int, float], unannounced: Collection[int] = ()
) -> set[int]:
    """Give a row to each URL whose signals differ, at its time. Some are only to be noted.

    Return those with a row that have gained or lost indexability.
    """
    rows = db.rows(f"{_DIFFERING} AND u.id IN {id_list([*times, *unannounced])} ORDER BY u.id")
    entries = [
        feed.Entry(url_id, url, times[url_id], ChangeKind.SIGNALS, details=_details(url, old, new))
        for url_id, url, old, new in rows
        if url_id not in unannounced
    ]
    feed.publish(db, entries)
    _remember(db, rows)
    return {entry.url_id for entry in entries if '"indexable"' in (entry.details or "")}


def rebase(db: Database) -> None:
    """Take today's signals as known. Call this when stored pages were parsed again."""
    with db.transaction():
        _remember(db, db.rows(f"{_DIFFERING} AND u.id NOT IN (SELECT url FROM observation)"))


def _remember(db: Database, rows: list[tuple[int, str, str | None, str | None]]) -> None:
    known = [(signals, url_id) for url_id, _, _, signals in rows]
    db.execute_many("UPDATE url SET signals = ? WHERE id = ?", known)


def _details(url: str, old: str | None, new: str | None) -> str:
    before, after = _fields(url, old), _fields(url, new)
    changed = (name for name in before if before[name] != after[name])
    return json.dumps({name: {"before": before[name], "after": after[name]} for name in changed})


def _fields(url: str, signals: str | None) -> dict[str, object]:
    why_not, noindex, canonical = (signals or "  ").split(" ", 2)
    return {
        "indexable": not why_not,
        "why_not": why_not or None,
        "noindex": bool(noindex),
        "canonical": url if canonical == _SELF else canonical or None,
    }
