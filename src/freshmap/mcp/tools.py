"""The tools. Their docstrings and their parameters' descriptions are what an assistant reads."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice, takewhile
from typing import Annotated, Any, Literal

from pydantic import Field

from freshmap import records, urls
from freshmap.api.index import Index
from freshmap.common.formatting import describe_signals, marked
from freshmap.errors import UsageError
from freshmap.export.splitting import split
from freshmap.index import feed, listings
from freshmap.index.engine.connect import connected
from freshmap.index.engine.database import Database
from freshmap.mcp import answers, queries
from freshmap.mcp.answers import LONGEST_ANSWER, address, first, short
from freshmap.mcp.audits import Audits

_log = logging.getLogger(__name__)
_EDITS_SHOWN, _WORDS_AROUND, _CAVEATS_SHOWN = 3, 8, 5


def _text(description: str) -> Any:
    return Field(description=description, max_length=4000)


Site = Annotated[str | None, _text("Keep to the site that this URL is in")]
Limit = Annotated[int, Field(description="The most items to list", ge=1, le=50)]
Offset = Annotated[int, Field(description="To go on, the last `next_offset`", ge=0, le=10**9)]
Kind = Literal["new", "content", "signals", "gone", "restored", "moved", "template"]


class Tools:
    def __init__(self, index: Index) -> None:
        self._index, self._audits = index, Audits(index)

    def by_title(self) -> dict[str, Callable[..., object]]:
        return {
            "Search the site": self.search,
            "Read a page or a section": self.read,
            "List what changed": self.changes,
            "List the audit's findings": self.findings,
        }

    def search(
        self,
        query: Annotated[str, _text('A question, or words. Also "a phrase", -without and pre*')],
        site: Site = None,
        limit: Limit = 5,
        offset: Offset = 0,
    ) -> answers.Hits:
        """Find the pages that answer a question, best first, each with its best section.

        Give a hit's `section_url` to `read` for the whole text.
        """
        found = self._index.search(query, site=site, limit=offset + limit + 1, on_notice=_log.info)
        with self._reading() as db:
            hits, has_more = first((_hit(db, x) for x in islice(found, offset, None)), limit)
        return answers.Hits(hits, offset + len(hits) if has_more else None)

    def read(
        self,
        url: Annotated[str, _text("A page's address. With a #fragment, that section of it")],
        part: Annotated[int | None, Field(description="Which part, from 1", ge=1)] = None,
    ) -> answers.Part:
        """Read a stored page as Markdown, or one section of it with its subsections.

        A long text comes in `parts`. Unless `part` is given, you get the first, or the one that
        the fragment points into.
        """
        document = self._index.read(url)
        parts = list(split(document.markdown, LONGEST_ANSWER)) or [""]
        if part is None:
            opening = "\n".join(document.markdown.split("\n")[: document.line])
            reached = len(list(split(opening, LONGEST_ANSWER))) if document.line > 1 else 1
            part = min(reached, len(parts))
        if part > len(parts):
            raise UsageError(f"There is no part {part}. The last is {len(parts)}.")
        return answers.Part(
            url=address(document.url),
            section_url=address(document.section_url),
            title=short(document.title),
            headings=list(map(short, document.headings)),
            lang=document.lang and short(document.lang),
            fetched_at=document.fetched_at,
            part=part,
            parts=len(parts),
            markdown=parts[part - 1],
        )

    def changes(
        self,
        since: Annotated[str | None, _text("How far back to look, such as 6h or 7d")] = None,
        kind: Annotated[Kind | None, Field(description="Default: all but template")] = None,
        site: Site = None,
        limit: Limit = 20,
        before: Annotated[
            int | None, Field(description="To go on, the last `next_before`", ge=1)
        ] = None,
    ) -> answers.Changes:
        """List the pages that crawls found to be new, edited, moved or gone, the latest first.

        `at` is when a change was found. `edits` shows a page's first few: [-removed-] {+added+}.
        """
        with self._reading() as db:
            end, span = feed.last_id(db) + 1, limit + 1
            end = min(end, before or end)
            while True:  # The feed is read forward, so look back further until there is enough.
                after = max(end - 1 - span, 0)
                listing = self._index.changes(after=after, since=since, kind=kind, site=site)
                rows = list(takewhile(lambda change: change.id < end, listing))
                if len(rows) > limit or not after:
                    break
                span *= 8
            changes, has_more = first((_change(db, row) for row in reversed(rows)), limit)
        return answers.Changes(changes, changes[-1].id if has_more else None)

    def findings(
        self,
        code: Annotated[str | None, _text("One of `totals`, such as broken-link")] = None,
        severity: Literal["error", "warning", "notice"] | None = None,
        url: Annotated[str | None, _text("Keep to the findings on or about this page")] = None,
        site: Site = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> answers.Findings:
        """List broken links and SEO faults in the stored pages, the gravest first.

        `totals` counts all findings by code, whatever is listed. `caveats` tells if the crawl is
        incomplete. On a large site, the first call is slow.
        """
        report, audited_at, *_ = self._audits.of(site, is_continued=offset > 0)
        totals: Counter[str] = Counter()
        for _, name, count in report.totals():
            totals[name] += count
        if code and code not in totals:
            raise UsageError(f"No finding has that code. These do: {', '.join(totals) or 'none'}.")
        with self._reading() as db:
            if page := url and urls.identity(url):
                listings.url_id(db, page)  # An unknown page is an error, and not a clean one.
            chosen = (
                x
                for x in report
                if (not code or x.code == code)
                and severity in (None, x.severity)
                and (not page or page in (x.url, x.source_url))
            )
            listed = (
                answers.Finding(
                    code=x.code,
                    severity=x.severity,
                    message=short(x.message),
                    url=x.url and address(x.url),
                    found_on=x.source_url and address(x.source_url),
                    line=x.line,
                    fix=short(x.fix),
                    fetched_at=queries.fetched_at(db, x.source_url or x.url),
                )
                for x in islice(chosen, offset, None)
            )
            findings, has_more = first(listed, limit)
        caveats = list(map(short, report.caveats[:_CAVEATS_SHOWN]))
        next_offset = offset + len(findings) if has_more else None
        return answers.Findings(audited_at, caveats, dict(totals), findings, next_offset)

    def _reading(self) -> AbstractContextManager[Database]:
        return connected(self._index.path, "read")


def _hit(db: Database, hit: records.Hit) -> answers.Hit:
    return answers.Hit(
        url=address(hit.url),
        section_url=address(hit.section_url),
        title=short(hit.title),
        headings=list(map(short, hit.headings)),
        snippet=short(hit.snippet),
        fetched_at=queries.fetched_at(db, hit.url),
    )


def _change(db: Database, change: records.Change) -> answers.Change:
    return answers.Change(
        id=change.id,
        url=address(change.url),
        kind=change.kind,
        at=change.at,
        fetched_at=queries.fetched_at(db, change.url),
        moved_to=change.to and address(change.to),
        edits=list(map(short, islice(_edits(db, change), _EDITS_SHOWN))),
    )


def _edits(db: Database, change: records.Change) -> Iterator[str]:
    if change.details:
        yield describe_signals(change.details)
    for diff in feed.diffs(db, listings.id_of(db, change.url) or 0):
        if diff.change == change.id:
            yield from (" ".join(_piece(*x) for x in edit.pieces) for edit in diff.edits)


def _piece(kind: str, text: str) -> str:
    words = text.split()
    if kind != "same":
        return marked(kind, " ".join(words))
    if len(words) > 2 * _WORDS_AROUND:
        words[_WORDS_AROUND:-_WORDS_AROUND] = ["…"]
    return " ".join(words)
