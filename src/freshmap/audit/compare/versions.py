"""One version of a site, and how the addresses of one version translate to those of another."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import unquote

from freshmap import urls
from freshmap.audit.compare import queries
from freshmap.audit.compare.queries import Answer
from freshmap.audit.queries import coverage
from freshmap.index import incidents, sites
from freshmap.index.engine.database import Database
from freshmap.index.sites import SiteRecord
from freshmap.models import MAX_REDIRECTS
from freshmap.records import State, WhyNot
from freshmap.settings import Sources, url_test
from freshmap.sitemaps.protocol import Move
from freshmap.sitemaps.write.queries import is_canonical

_TEMPORARY = (302, 303, 307)
_ENDING = re.compile(r"(?:\.(?:s?html?|php|aspx?)|/)\Z")


def stem(url: str) -> str:
    """Return what `/a`, `/a/`, `/a.html` and `/a/index.html` have in common."""
    path, mark, query = url.partition("?")
    return unquote(_ENDING.sub("", urls.without_index_file(path))) + mark + query


class Route(NamedTuple):
    """The way from an address to what it serves. `end` is None if that is not known."""

    hops: tuple[Answer, ...]
    url: str
    end: Answer | None
    is_loop: bool = False

    @property
    def temporary_hop(self) -> Answer | None:
        return next((hop for hop in self.hops if hop.status in _TEMPORARY), None)

    def __str__(self) -> str:
        return " -> ".join([*(hop.url for hop in self.hops), self.url])


class Version:
    """A site's URLs, each with its answer. It reads its index, and never writes to it."""

    def __init__(self, record: SiteRecord, answers: Iterable[Answer]) -> None:
        self.record, self.root = record, record.folder
        self.settings = Sources({}).settings(record.memory)
        self.answers = {answer.url: answer for answer in answers}
        self.db: Database | None = None
        self.site, self.is_held = 0, False

    @classmethod
    def of_site(cls, db: Database, site: int) -> Self:
        answers = queries.answers(db, site)
        # A migration can look like an outage, and its answers are then held back.
        if is_held := bool(incidents.held(db, [site])):
            answers = (answer._replace(is_queued=True) for answer in answers)
        version = cls(sites.load(db)[site], answers)
        version.is_held = is_held
        version.db, version.site = db, site
        return version

    @classmethod
    def of_list(cls, listed: Iterable[str], root: str | None = None) -> Self:
        """Rank the URLs in the order given, which in an export of analytics is that of visits."""
        given = list(dict.fromkeys(listed))
        [(origin, _)] = Counter(map(urls.origin, given)).most_common(1)
        record = SiteRecord([], root or f"{origin}/", "landed", is_list=True)
        total = len(given) * (len(given) + 1) / 2
        return cls(record, (Answer(x, (len(given) - n) / total) for n, x in enumerate(given)))

    def pages(self) -> Iterator[Answer]:
        """Yield the HTML pages that are neither stubs nor error pages."""
        found = (x for x in self.answers.values() if x.digest is not None)
        return (x for x in found if not x.leads_to and not x.is_not_found)

    @cached_property
    def start(self) -> Answer | None:
        starts = () if self.record.is_list else self.record.starts
        return next((self.follow(url).end for url in starts), None)

    @cached_property
    def is_whole(self) -> bool:
        """Whether its crawl followed every link."""
        if self.db is None or self.record.is_list:
            return False
        unfetched, too_deep, has_graph_pass = coverage.gaps(self.db, self.site)
        return has_graph_pass and not unfetched and not too_deep

    def would_have_met(self, url: str) -> bool:
        """Tell whether its crawl would have fetched a URL, had any page linked to it."""
        include, exclude = self.settings.include, self.settings.exclude
        is_included = not include or any(url_test(glob)(url) for glob in include)
        is_wanted = is_included and not any(url_test(glob)(url) for glob in exclude)
        return self.is_whole and url.startswith(self.root) and is_wanted

    @cached_property
    def published(self) -> str | None:
        """The root that most canonical URLs name, if it is not the one that was crawled."""
        roots: Counter[str] = Counter()
        for page in self.pages():
            if page.canonical and urls.is_web(page.canonical) and page.url.startswith(self.root):
                path = stem(page.url)[len(unquote(self.root)) - 1 :]
                named = stem(page.canonical)
                roots[f"{named.removesuffix(path)}/" if named.endswith(path) else ""] += 1
        root, count = next(iter(roots.most_common(1)), ("", 0))
        is_usual = root and 2 * count > roots.total()
        return found if is_usual and (found := urls.resolve(root)) != self.root else None

    def why_not(self, page: Answer) -> str | None:
        """Return the verdict. A canonical that is the page's own address, however spelt, passes."""
        if page.why_not != WhyNot.CANONICAL or not page.canonical:
            return page.why_not
        own = (page.url, Move(self.root, self.published or self.root)(page.url))
        is_own = any(
            is_canonical(x, page.canonical) or stem(x) == stem(page.canonical) for x in own
        )
        return None if is_own else page.why_not

    def follow(self, url: str, homes: Iterable[Move] = ()) -> Route:
        """Follow redirects and stubs. `homes` bring back a target that names the published site."""
        hops: list[Answer] = []
        seen = {url}
        while (answer := self.answers.get(url)) and answer.leads_to:
            if answer.state != State.SKIPPED:
                hops.append(answer)
            url = answer.leads_to
            if url not in self.answers and not url.startswith(self.root):
                url = next((x for home in homes if (x := home(url)) not in {url, *seen}), url)
            if url in seen or len(seen) > MAX_REDIRECTS:
                return Route(tuple(hops), url, None, is_loop=True)
            seen.add(url)
        is_known = answer is not None and answer.state not in (State.QUEUED, State.SKIPPED)
        return Route(tuple(hops), url, answer if is_known else None)


def translation(old: Version, new: Version) -> Move:
    """Return the map from the old version's addresses to the new one's.

    Either the host alone differs, or one root stands for the other. Where both are possible, the
    one that finds more of the old pages wins.
    """
    by_host = Move(f"{urls.origin(old.root)}/", f"{urls.origin(new.root)}/")
    by_root = Move(old.root, new.root)
    if by_host.old == by_host.new and old.root.startswith(new.root):
        return by_host  # Outside links will ask this very server for these very addresses.
    known = {stem(page.url) for page in new.pages()}
    inner = [url for url in old.answers if stem(url) != stem(old.root)]

    def fit(move: Move) -> tuple[int, int]:
        moved = list(map(move, inner))
        return sum(stem(x) in known for x in moved), sum(x.startswith(new.root) for x in moved)

    return max((by_root, by_host), key=fit)
