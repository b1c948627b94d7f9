"""Reading URLs and links.

A listing pages by key and holds no snapshot while its reader waits, so it never holds up a crawl.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, TypeVar

from freshmap.errors import UsageError
from freshmap.index.engine.database import PAGE_ROWS, Database
from freshmap.index.responses import unpack_headers
from freshmap.index.verdict import INDEXABLE, WHY_NOT
from freshmap.index.views import LINK_COLUMNS, LINK_STATE, LINK_TABLES, URL_TABLES, url_columns
from freshmap.records import Link, Page, Url


def id_of(db: Database, url: str) -> int | None:
    found: int | None = db.value("SELECT id FROM url WHERE url = ?", (url,))
    return found


def site_of(db: Database, url: str | None) -> int | None:
    site: int | None = db.value("SELECT site FROM url WHERE url = ?", (url,))
    return site


Record = TypeVar("Record")
_URL_COLUMNS = url_columns(":now")
_SOURCES_OF_TARGET = (
    "SELECT source FROM inlink WHERE target = (SELECT id FROM url WHERE url = :target)"
)
_READERS: dict[object, Callable[[Any], object]] = {
    datetime: datetime.fromisoformat,
    datetime | None: datetime.fromisoformat,
    dict[str, Any] | None: json.loads,
    bool: bool,
    bool | None: bool,
}


def builder(record: Callable[..., Record]) -> Callable[[Sequence[Any]], Record]:
    """Return what makes a record from its columns, turning text to times and 0 or 1 to truth."""
    columns = enumerate(fields(record))  # type: ignore[arg-type]
    readers = [(place, _READERS[field.type]) for place, field in columns if field.type in _READERS]

    def build(row: Sequence[Any]) -> Record:
        values = list(row)
        for place, read in readers:
            if values[place] is not None:
                values[place] = read(values[place])
        return record(*values)

    return build


def url_id(db: Database, url: str) -> int:
    if (found := id_of(db, url)) is None:
        similar = db.value(
            "SELECT url FROM url WHERE url IN (?1 || '/', rtrim(?1, '/'),"
            " replace(?1, 'https://', 'http://'), replace(?1, 'http://', 'https://'))",
            (url,),
        )
        advice = f"Did you mean {similar}?" if similar else "`freshmap urls` lists what is."
        raise UsageError(f"{url} is not in the index. {advice}")
    return found


def site_id(db: Database, url: str | None) -> int | None:
    """Find a site by its name, or by any URL in it."""
    if url is None:
        return None
    found: int | None = db.value(
        "SELECT coalesce("
        " (SELECT id FROM site WHERE url IN (?1, ?1 || '/') ORDER BY id LIMIT 1),"
        " (SELECT site FROM url WHERE url = ?1),"
        " (SELECT id FROM site WHERE substr(?1, 1, length(url)) = url"
        " ORDER BY length(url) DESC LIMIT 1))",
        (url,),
    )
    if found is None:
        names = ", ".join(name for (name,) in db.rows("SELECT url FROM site LIMIT 5"))
        raise UsageError(f"{url} is not a site of this index, which holds: {names or 'none'}.")
    return found


def urls(
    db: Database,
    state: str | None,
    site: str | None,
    now: float,
    *,
    indexable: bool | None = None,
    why_not: str | None = None,
) -> Iterator[Url]:
    chosen = {"state": state, "site": site_id(db, site), "indexable": indexable, "why_not": why_not}
    sql = {"state": "u.state", "site": "u.site", "indexable": INDEXABLE, "why_not": WHY_NOT}
    where = "".join(f" AND {sql[name]} = :{name}" for name, x in chosen.items() if x is not None)
    query = f"SELECT {_URL_COLUMNS} FROM {URL_TABLES} WHERE u.url > :last{where} ORDER BY u.url"
    yield from map(builder(Url), db.paged(query, "", 0, now=now, **chosen))


def links(
    db: Database, states: Sequence[str], source: str | None, target: str | None, site: str | None
) -> Iterator[Link]:
    chosen: dict[str, object] = {"site": site_id(db, site), "source": source, "target": target}
    chosen |= {"after": "", "place": -1} | {state: state for state in states}
    tests = {
        "s.site = :site": site,
        "s.url = :source": source,
        f"t.url = :target AND s.id IN ({_SOURCES_OF_TARGET})": target,
        f"{LINK_STATE} IN ({', '.join(f':{state}' for state in states)})": states,
    }
    where = "".join(f" AND {test}" for test, wanted in tests.items() if wanted)
    while rows := db.rows(
        f"SELECT {LINK_COLUMNS}, l.place FROM {LINK_TABLES}"
        f" WHERE s.url >= :after AND (s.url > :after OR l.place > :place){where}"
        f" ORDER BY s.url, l.place LIMIT {PAGE_ROWS}",
        chosen,
    ):
        yield from (Link(*row[:-1]) for row in rows)
        chosen["after"], chosen["place"] = rows[-1][0], rows[-1][-1]


def page(db: Database, url_id: int, now: float, *analysis: object) -> Page:
    """`analysis` holds the last fields of a Page, which are not the index's to work out."""
    [(*row, headers)] = db.rows(
        f"""
        SELECT {_URL_COLUMNS}, coalesce(p.links, 0),
            (SELECT count(*) FROM {LINK_TABLES} WHERE s.id = u.id AND {LINK_STATE} = 'broken'),
            (SELECT headers FROM response WHERE url = p.url)
        FROM {URL_TABLES} WHERE u.id = :id
        """,
        {"id": url_id, "now": now},
    )
    return builder(Page)([*row, unpack_headers(headers), *analysis])
