"""Picking out the answers that a bad day could explain. An ordinary edit is not one of them."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence

from freshmap.crawl.health import queries
from freshmap.crawl.health.queries import Known
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.store.visits import Visit
from freshmap.fetch.auth.secrets import masked_url
from freshmap.fetch.protocol import Response, looks_like_html
from freshmap.freshness.diagnosis import (
    ODD,
    Finding,
    Rewrite,
    Sign,
    Symptom,
    failure_sign,
    redirect_sign,
)
from freshmap.index import responses, sitemap_files
from freshmap.index.engine.database import Database
from freshmap.models import Headers, QueuedSitemap, QueuedUrl, Role
from freshmap.parse.content.document import read_content
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.facts import Facts
from freshmap.parse.text import joined_text
from freshmap.records import State

_REMEMBERED = 200  # Hashes of changed pages, to notice two that have become the same.
# So many new URLs in a row that answer alike are odd. A first crawl may meet many dead links.
_ALIKE_IN_A_ROW, _ALIKE_IN_A_FIRST_CRAWL = 3, 25
_ANSWERED = (State.OK, State.REDIRECT, State.BROKEN, State.BLOCKED)


class Triage:
    """Compares one site's answers with what is stored."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._became: OrderedDict[int, int] = OrderedDict()  # A page's new hash: its old one.
        self._last_answer: object = None
        self._alike = 0

    def findings(self, site: Site, visits: Sequence[Visit]) -> list[tuple[QueuedUrl, Finding]]:
        """Return a finding for each stored page among the visits, and for whatever else is odd."""
        differing = [x for x in visits if x.queued.state in _ANSWERED and not x.is_unchanged]
        known = queries.known(self._db, [visit.queued.id for visit in differing])
        rewrites = self._rewrites(site, differing, known)
        found: list[tuple[QueuedUrl, Finding]] = []
        for visit in visits:
            queued, before = visit.queued, known.get(visit.queued.id)
            if queued.digest is not None:
                found.append((queued, before and (rewrites.get(queued.id) or sign_of(visit))))
            elif self._is_odd(site, visit, before):
                found.append((queued, ODD))
        return found

    def has_news(self, visit: Visit) -> bool:
        """Tell whether a probe found more than markup to have changed."""
        if visit.is_unchanged:
            return False
        before = queries.known(self._db, [visit.queued.id]).get(visit.queued.id)
        if before is None or _differs(visit, before):
            return True
        facts = _facts(visit)
        return bool(facts) and any(getattr(facts, x) != getattr(before, x) for x in queries.FACTS)

    def is_odd_sitemap(self, queued: QueuedSitemap, response: Response) -> bool:
        file = sitemap_files.load(self._db, queued.id)
        if file is None or file.fetched_at is None or response.status == 304:
            return False
        if response.body and not looks_like_html(response.body):
            return False
        return file.digest is not None or response.status != file.status

    def _rewrites(
        self, site: Site, visits: Sequence[Visit], known: dict[int, Known]
    ) -> dict[int, Rewrite]:
        """Return the pages that have lost most of their words, or have come to read alike."""
        fingerprints, suspects, rewrites = {}, set(), {}
        for visit in visits:
            page, facts = visit.queued.id, _facts(visit)
            if facts and (before := known.get(page)):
                if before.fingerprint and facts.fingerprint:
                    fingerprints[page] = before.fingerprint, facts.fingerprint
                if _may_be_replaced(before, facts):
                    suspects.add(page)
        merged = self._merged(fingerprints)
        for visit in visits:
            page = visit.queued.id
            if (page in suspects or page in merged) and (rewrite := self._rewrite(site, visit)):
                rewrites[page] = rewrite
        merged |= self._merged({page: rewrite.prose for page, rewrite in rewrites.items()})
        return {page: x for page, x in rewrites.items() if page in merged or x.is_drastic}

    def _merged(self, hashes: Mapping[int, tuple[int, int]]) -> set[int]:
        """Given each page's old and new hash, return the pages that have come to share one."""
        shared = {
            new
            for old, new in hashes.values()
            if old != new and self._became.setdefault(new, old) != old
        }
        while len(self._became) > _REMEMBERED:
            self._became.popitem(last=False)
        return {page for page, (_, new) in hashes.items() if new in shared}

    def _rewrite(self, site: Site, visit: Visit) -> Rewrite | None:
        facts, content = _facts(visit), visit.content
        stored = responses.load_current(self._db, visit.queued.id)
        if not (facts and content and content.body and stored):
            return None
        old = _text(site, stored.url, stored.headers, stored.body)
        new = _text(site, stored.url, content.headers, content.body)
        return Rewrite.of(stored.url, old, new, facts.title)

    def _is_odd(self, site: Site, visit: Visit, before: Known | None) -> bool:
        """Judge a URL with no stored page. Of a new one, only a run of equal answers can tell."""
        if visit.queued.state != State.QUEUED:
            return bool(before and site.record.has_been_crawled and _differs(visit, before))
        content, facts = visit.content, _facts(visit)
        if visit.at is None or visit.queued.role < Role.PAGE or (content and not content.digest):
            return False
        page = facts.fingerprint if facts else content and content.digest
        answer = visit.url_status.status, (visit.redirect_to or "").partition("?")[0], page
        self._alike = self._alike + 1 if answer == self._last_answer else 1
        self._last_answer = answer
        most = _ALIKE_IN_A_ROW if site.record.has_been_crawled else _ALIKE_IN_A_FIRST_CRAWL
        return self._alike % most == 0


def _facts(visit: Visit) -> Facts | None:
    content = visit.content
    return content.parsed.facts if content and content.digest and content.parsed else None


def _differs(visit: Visit, before: Known) -> bool:
    """Tell whether a URL gives another kind of answer than it did."""
    state, status, *_ = visit.url_status
    kind = visit.content.content_type if visit.content else before.content_type
    return (state, status, visit.redirect_to, kind) != before[:4] and state is not State.SKIPPED


def sign_of(visit: Visit) -> Sign | None:
    """Return what is wrong with a stored page that gave no page this time."""
    state, status, error, reason, failures, _ = visit.url_status
    if state is State.BLOCKED:
        return Sign(Symptom.BLOCKED, f"are blocked by {reason}")
    if failures:
        return failure_sign(status, error or "no answer")
    if target := visit.redirect_to:
        url, is_permanent = masked_url(visit.queued.url), status in (301, 308)
        return redirect_sign(url, masked_url(target), is_permanent=is_permanent)
    if visit.is_emptied:
        return Sign(Symptom.SAME_ANSWER, "give an empty answer", "empty")
    if visit.content and not visit.content.digest:
        kind = visit.content.content_type or "a file"
        return Sign(Symptom.SAME_ANSWER, f"give {kind} in place of a page", kind)
    return None


def _may_be_replaced(before: Known, facts: Facts) -> bool:
    """A quick test that spares parsing both versions of each edited page."""
    if facts.fingerprint == before.fingerprint:
        return False
    old, new = before.words or 0, facts.words or 0
    is_retitled = facts.title != before.title and (not facts.h1 or 5 * abs(new - old) > old)
    return facts.h1 != before.h1 or 2 * new < old or is_retitled


def _text(site: Site, url: str, headers: Headers, body: bytes) -> str:
    try:
        content = read_content(
            url, headers, body, ContentRules(site.settings, site.record.template)
        )
    except Exception:  # noqa: BLE001 (one bad page never stops a crawl)
        return ""
    marks = content.regions.marks
    roots = [root for root, is_content in marks.items() if is_content]
    return joined_text(roots, lambda element: marks.get(element) is False)
