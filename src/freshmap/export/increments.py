"""Which pages an export must send: all, or those whose document differs from what was exported.

The feed's rows add to these, for a cursor that is older than the ledger or came from the feed.
"""

import heapq
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from freshmap.export import queries
from freshmap.export.queries import StoredPage
from freshmap.export.run import ExportRequest
from freshmap.index.ledger import Entry
from freshmap.parse.content.sections import Section

# Gives None for a page that cannot be read.
Reader = Callable[[StoredPage], list[Section] | None]


class Update(NamedTuple):
    url: str
    page: StoredPage | None  # None if the export holds it no more.
    sections: list[Section]


def updates(
    request: ExportRequest,
    read: Reader | None = None,
    is_missing: Callable[[str], bool] = lambda _url: False,
) -> Iterator[Update]:
    """List, by URL, what to send. With no `read`, a page's coming and going is all that counts."""
    after, ledger = request.after, request.ledger
    for url, source, known, is_in_feed in _candidates(request):
        entry = known or Entry(url)
        if after:
            is_due = is_in_feed or entry.due_until >= after or bool(source and is_missing(url))
        else:
            is_due = source is not None
        if not is_due and source == entry.source:
            continue
        page = queries.page(request.db, url) if source else None
        sections = read(page) if read and page else []
        if sections is None:  # The consumer keeps what it has, and the next export tries again.
            ledger.note(entry._replace(source="", digest=""), is_news=False)
            continue
        digest = page and (_digest(page, sections) if read else "")
        is_news = digest != entry.digest and not (known is None and ledger.is_new)
        if (now := Entry(url, page and page.source, digest, entry.due_until)) != entry:
            ledger.note(now, is_news=is_news)
        if (is_due or is_news) and (page or after):
            yield Update(url, page, sections)


def _candidates(request: ExportRequest) -> Iterator[tuple[str, str | None, Entry | None, bool]]:
    """Join by URL the pages that the export holds, the ledger's entries and the feed's rows."""
    db, site, after = request.db, request.site, request.after
    streams: list[Iterator[tuple[str, str, Any]]] = [
        ((url, "source", x) for url, x in queries.page_sources(db, site) if request.holds(url)),
        ((entry.url, "entry", entry) for entry in request.ledger.entries()),
        ((url, "row", True) for url in (queries.changed_urls(db, after) if after else ())),
    ]
    for url, group in groupby(heapq.merge(*streams, key=itemgetter(0)), itemgetter(0)):
        found = {name: value for _, name, value in group}
        if "source" in found or (
            request.urls.admits(url) and (site is None or queries.belongs(db, url, site))
        ):
            yield url, found.get("source"), found.get("entry"), "row" in found


def _digest(page: StoredPage, sections: list[Section]) -> str:
    document = (page.title, page.description, page.lang, [tuple(section) for section in sections])
    return xxh3_64_hexdigest(ascii(document).encode())
