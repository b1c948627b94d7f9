"""Which stored pages exports and search hold: one document for each real page.

The verdict says what a search engine would index. Readers of a site want a little more, so the same
facts are read here for freshmap itself. Left out, in this order, are:

1. Redirect stubs, error pages and noindex pages. Where the start page is noindex too, as on an
   intranet, noindex says nothing. What bars only the agent of --judge-as does not count.
2. Exact duplicates, but for the one with the best address.
3. Pages whose canonical is a document with much the same text.

Each site is decided alone, from what the index holds now, so the order of fetches does not matter.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from freshmap.index import listings, responses, sites
from freshmap.index.engine.database import Database
from freshmap.index.verdict import IS_ERROR_PAGE, IS_STUB, WHY_NOT
from freshmap.models import MAX_REDIRECTS
from freshmap.parse.content.document import read_document, take_text
from freshmap.records import WhyNot
from freshmap.settings import Sources, UrlFilter

DUPLICATE = "duplicate"
_PAGES = "url u JOIN page p ON p.url = u.id AND p.digest IS NOT NULL"
# Pages that say next to nothing, such as the shells that scripts fill, are alike by accident.
_SAYS_ENOUGH = "(p.words >= 10 OR p.words > 0 AND p.title != '')"
_SHARE_OF_A_COPY = 0.8  # Of its pairs of words, that its canonical has too.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|\w+")  # Scripts with no spaces go by character.


class Omission(NamedTuple):
    reason: str  # A `WhyNot`, or `DUPLICATE`.
    document: str | None = None  # The URL that stands for it, if it is a copy.


@dataclass
class Comparisons:
    """Whether pairs of pages are alike. Keep `current` as the next `earlier`, to spare parsing."""

    earlier: dict[str, bool] = field(default_factory=dict)
    current: dict[str, bool] = field(default_factory=dict)


class _Page(NamedTuple):
    id: int
    url: str
    version: str
    fingerprint: int
    canonical: str | None
    is_alternate: bool
    why_not: str | None


def left_out(
    db: Database, site: int | None = None, compared: Comparisons | None = None
) -> dict[str, Omission]:
    """Return the stored pages that are no documents, by URL."""
    found: dict[str, Omission] = {}
    with db.transaction(writes=False):
        for number, record in sites.load(db).items():
            if site in (None, number):
                found |= _Selection(db, number, record, compared or Comparisons()).run()
    return found


def reasons_within(omitted: dict[str, Omission], urls: UrlFilter) -> dict[str, str]:
    """Narrow `left_out` to a filter's URLs, and give each its reason.

    Where a document is merely not included, one of its copies that is stands in for it.
    """
    reasons, replaced = {}, set()
    for url in sorted(filter(urls.admits, omitted), key=lambda url: (len(url), url)):
        reason, document = omitted[url]
        if not document or document in replaced or urls.admits(document) or urls.excludes(document):
            reasons[url] = reason
        else:
            replaced.add(document)
    return reasons


def document_of(db: Database, url: str) -> str:
    """Return the URL that stands for one: past redirects and stubs, and the original of a copy."""
    end = _end_of(db, url) or url
    site = listings.site_of(db, end)
    if site is None or (record := sites.load(db).get(site)) is None:
        return end
    omission = _Selection(db, site, record, Comparisons()).run(only=end).get(end)
    return (omission and omission.document) or end


def start_page(db: Database, record: sites.SiteRecord) -> str | None:
    return document_of(db, record.starts[-1]) if record.starts else None


def is_private(db: Database, record: sites.SiteRecord) -> bool | None:
    """Tell whether a site's start page is noindex, so that noindex says nothing of its others.

    The answer is None if no page is stored for the start.
    """
    start = _end_of(db, record.starts[-1]) if record.starts else None
    noindex = db.value(f"SELECT p.noindex FROM {_PAGES} WHERE u.url = ?", (start,))
    return None if noindex is None else bool(noindex)


def _end_of(db: Database, url: str | None) -> str | None:
    """Follow redirects and stubs."""
    for _ in range(MAX_REDIRECTS):
        following = db.value(
            "SELECT coalesce(t.url, p.forwards_to) FROM url u"
            " LEFT JOIN url t ON t.id = u.redirect_to LEFT JOIN page p ON p.url = u.id"
            " WHERE u.url = ?",
            (url,),
        )
        if following is None:
            break
        url = following
    return url


class _Selection:
    def __init__(
        self, db: Database, site: int, record: sites.SiteRecord, compared: Comparisons
    ) -> None:
        self._db, self._site, self._record, self._compared = db, site, record, compared
        self._out: dict[str, Omission] = {}

    def run(self, only: str | None = None) -> dict[str, Omission]:
        """With `only`, ask what that page is a copy of, even if it is noindex. No other page is
        then compared with its canonical, which spares parsing them.
        """
        self._omit_unwanted()
        self._out.pop(only or "", None)
        self._omit_twins()
        self._omit_duplicates()
        self._omit_alternates(only)
        return {
            url: Omission(reason, document and self._document_of(document))
            for url, (reason, document) in self._out.items()
        }

    def _omit_unwanted(self) -> None:
        for reason, test in (
            (WhyNot.REDIRECT, IS_STUB),
            (WhyNot.NOT_FOUND, IS_ERROR_PAGE),
            (WhyNot.NOINDEX, "FALSE" if is_private(self._db, self._record) else "p.noindex"),
        ):
            for page in self._pages(test):
                self._out[page.url] = Omission(reason.value)

    def _omit_twins(self) -> None:
        for url, folder in self._db.rows(
            f"SELECT u.url, f.url FROM {_PAGES} JOIN url f ON f.id = u.duplicate_of"
            " WHERE u.duplicate_of IS NOT NULL AND u.site = ? AND f.state = 'ok'",
            (self._site,),
        ):
            if url not in self._out and folder not in self._out:
                self._out[url] = Omission(DUPLICATE, folder)

    def _omit_duplicates(self) -> None:
        repeated = f"""p.fingerprint IN (
            SELECT p.fingerprint FROM {_PAGES} WHERE u.site = :site AND {_SAYS_ENOUGH}
            GROUP BY p.fingerprint HAVING count(*) > 1
        )"""
        fingerprint = attrgetter("fingerprint")
        for _, group in groupby(sorted(self._pages(repeated), key=fingerprint), fingerprint):
            best, *others = _best_first(list(group))
            for page in others:
                reason = WhyNot.CANONICAL.value if page.is_alternate else DUPLICATE
                self._out[page.url] = Omission(reason, best.url)

    def _omit_alternates(self, only: str | None) -> None:
        pages = _best_first([x for x in self._pages("p.is_alternate") if only in (None, x.url)])[
            ::-1
        ]
        named = {page.url: self._document_of(_end_of(self._db, page.canonical)) for page in pages}

        def hops(page: _Page) -> int:
            url, taken = page.url, 0
            while url in named and taken < MAX_REDIRECTS:
                url, taken = named[url] or "", taken + 1
            return taken

        # A chain of canonicals is settled from its end, and a loop keeps its best address.
        for page in sorted(pages, key=hops):
            url = self._document_of(named[page.url])
            for other in self._pages("u.url = :url", url=url) if url != page.url else ():
                if self._is_copy(page, other):
                    self._out[page.url] = Omission(WhyNot.CANONICAL.value, other.url)

    def _pages(self, test: str, **named: object) -> list[_Page]:
        """List the site's pages that pass a test, and have not been left out."""
        rows = self._db.rows(
            "SELECT u.id, u.url, p.digest || ' ' || p.parsed_with, p.fingerprint, p.canonical,"
            f" p.is_alternate, {WHY_NOT} FROM {_PAGES} WHERE +u.site = :site AND ({test})",
            named | {"site": self._site},
        )
        return [page for page in map(_Page._make, rows) if page.url not in self._out]

    def _document_of(self, url: str | None) -> str | None:
        while url is not None and url in self._out:
            url = self._out[url].document
        return url

    def _is_copy(self, page: _Page, other: _Page) -> bool:
        pair = f"{page.version} {other.version}"
        if (is_alike := self._compared.earlier.get(pair)) is None:
            try:
                own, theirs = set(self._word_pairs(page)), set(self._word_pairs(other))
            except Exception:  # noqa: BLE001 (the page stays, and its reader reports it)
                return False
            is_alike = len(own & theirs) >= _SHARE_OF_A_COPY * len(own)
        self._compared.current[pair] = is_alike
        return is_alike

    def _word_pairs(self, page: _Page) -> Iterator[tuple[str, str]]:
        if stored := responses.load_current(self._db, page.id):
            settings = Sources({}).settings(self._record.memory)
            text, _ = take_text(read_document(stored.url, stored.headers, stored.body, settings))
            yield from pairwise(["", *_WORD.findall(text.decode().lower())])


def _best_first(pages: list[_Page]) -> list[_Page]:
    """Prefer an address that is indexable, then named as canonical, then plain, then short."""
    named = {page.canonical for page in pages}
    return sorted(
        pages,
        key=lambda x: (bool(x.why_not), x.url not in named, "?" in x.url, len(x.url), x.url),
    )
