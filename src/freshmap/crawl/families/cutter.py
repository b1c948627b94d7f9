"""Skipping the members of barren families while a crawl runs.

This is quick and provisional. Once all else has been fetched, `review` goes over what was skipped,
and sends back to the frontier whatever could still be, or lead to, a real page.
"""

from collections import Counter
from collections.abc import Iterable

from freshmap.crawl.families.evidence import (
    ENOUGH_FOR_A_PATH,
    ENOUGH_FOR_A_QUERY,
    Evidence,
    Member,
    families_of,
    signature,
)
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.store.visits import Visit
from freshmap.models import FAMILY, QueuedUrl, Role
from freshmap.records import State


class FamilyCutter:
    def __init__(self, registry: SiteRegistry) -> None:
        self._registry = registry
        self._evidence: dict[int, Evidence] = {}  # By site, of this process's own fetches.
        self._spent: Counter[str] = Counter()  # Of the allowances, by signature.
        self._unjudged: Counter[str] = Counter()  # Members that were sent since the last commit.
        self.awaits_results = False  # A family is being fetched faster than it can be judged.

    def reason_to_skip(self, queued: QueuedUrl) -> str | None:
        """Ask this just before a URL is fetched."""
        site = self._registry.site(queued.site)
        if queued.state not in (State.QUEUED, State.SKIPPED) or not _may_cut(site, queued):
            return None
        evidence, url = self._evidence.get(site.id) or Evidence(), queued.url
        if not evidence.junk and not site.record.barren and "?" not in url:
            return None
        for family in (x for x in families_of(url) if x not in evidence.fertile):
            kind = evidence.verdict_on(family)
            if junk := kind.value if kind else site.record.barren.get(family):
                return None if self._is_allowed(site, url) else reason_for(family, junk)
        return None

    def _is_allowed(self, site: Site, url: str) -> bool:
        """A paged list that leads to real pages is followed without waiting for each review."""
        shape = signature(url)
        if self._spent[shape] >= site.record.allowances.get(shape, 0):
            return False
        self._spent[shape] += 1
        return True

    def note_sent(self, queued: QueuedUrl) -> None:
        """Ask for a commit once enough members of a doubtful family are on their way."""
        if queued.state != State.QUEUED or queued.role < Role.PAGE:
            return
        evidence, families = self._evidence.get(queued.site) or Evidence(), families_of(queued.url)
        if "?" in queued.url:
            doubtful, enough = families[-1:], ENOUGH_FOR_A_QUERY
        else:  # Most folders are real. Those that may hold several filters are watched at once.
            doubtful = tuple(x for x in families if x in evidence.junk or x.endswith(("*/*", "…")))
            enough = ENOUGH_FOR_A_PATH
        for family in (x for x in doubtful if x not in evidence.fertile):
            self._unjudged[family] += 1
            self.awaits_results |= self._unjudged[family] >= enough

    def learn(self, visits: Iterable[Visit]) -> None:
        self._unjudged.clear()
        self.awaits_results = False
        for visit in visits:
            queued, content = visit.queued, visit.content
            if visit.at is None or queued.role < Role.PAGE or (content and not content.parsed):
                continue
            member = Member(queued.url, visit.url_status.status, visit.redirect_to)
            if content and content.parsed:
                facts = (getattr(content.parsed.facts, name) for name in Member._fields[4:])
                member = Member(*member[:3], content.content_type, *facts)
            evidence = self._evidence.setdefault(queued.site, Evidence())
            if queued.depth == 0 and member.agent_noindex:
                evidence.heeds_noindex = False
            evidence.note(member)

    def forget_allowances(self) -> None:
        self._spent.clear()


def _may_cut(site: Site, queued: QueuedUrl) -> bool:
    """What the user, a sitemap, a redirect or a review asked for is always fetched."""
    is_asked_for = queued.depth <= 0 or queued.hops or queued.is_named
    is_finite = site.record.directory or site.record.is_list
    return not (is_asked_for or is_finite or site.settings.allow_traps) and queued.role >= Role.PAGE


def reason_for(family: str, junk: str) -> str:
    return f"{FAMILY}{family} gives only pages that are {junk} (--allow-traps)"
