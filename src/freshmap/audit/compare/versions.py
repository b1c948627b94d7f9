"""One version of a site: its URLs, their answers, and where its redirects lead."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import unquote

from freshmap import urls
from freshmap.audit.compare import queries
from freshmap.audit.compare.queries import Answer
from freshmap.audit.queries import coverage
from freshmap.fetch.robots import Robots
from freshmap.index import incidents, sites
from freshmap.index.engine.database import Database
from freshmap.index.sites import SiteRecord
from freshmap.models import MAX_REDIRECTS
from freshmap.records import State, WhyNot
from freshmap.settings import Sources, url_test
from freshmap.sitemaps.protocol import Move
from freshmap.sitemaps.write.queries import is_canonical

_TEMPORARY = (302, 303, 307)
_UNFETCHED = (State.QUEUED, State.SKIPPED)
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
        self.site, self.is_held, self.was_asked = 0, False, False
        self.is_root_unknown = record.is_list

    @classmethod
    def of_site(cls, db: Database, site: int, robots_txt: bytes = b"") -> Self:
        """`robots_txt` is one that the crawl ignored, and that the verdicts are to follow."""
        record, answers = sites.load(db)[site], queries.answers(db, site)
        if robots_txt:
            robots = Robots(robots_txt, Sources({}).settings(record.memory).judge_as)
            answers = (_judged(answer, robots) for answer in answers)
        # A migration can look like an outage, and its answers are then held back.
        if is_held := bool(incidents.held(db, [site])):
            answers = (answer._replace(is_queued=True) for answer in answers)
        version = cls(record, answers)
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
        version = cls(record, (Answer(x, (len(given) - n) / total) for n, x in enumerate(given)))
        version.is_root_unknown = root is None
        return version

    def add_answers(self, asked: Self) -> None:
        """Take in what its server or folder answered for URLs that its crawl did not fetch."""
        self.was_asked = True
        for answer in asked.answers.values():
            known = self.answers.get(answer.url)
            is_wanted = not known or known.is_queued or known.state == State.SKIPPED
            if is_wanted and answer.state not in _UNFETCHED:
                self.answers[answer.url] = answer

    @property
    def reach(self) -> str:
        """The prefix of the URLs that it can be asked for: a server answers for its whole host."""
        return self.root if self.record.directory else f"{urls.origin(self.root)}/"

    def pages(self) -> Iterator[Answer]:
        """Yield the HTML pages that are neither stubs nor error pages."""
        found = (x for x in self.answers.values() if x.digest is not None)
        return (x for x in found if not x.leads_to and not x.is_not_found)

    @cached_property
    def start(self) -> Answer | None:
        starts = () if self.record.is_list else self.record.starts
        return next((self.follow(url).end for url in starts), None)

    def is_start(self, url: str) -> bool:
        return stem(url) in (stem(self.root), self.start and stem(self.start.url))

    def is_view(self, page: Answer) -> bool:
        """Tell whether a page is an unindexed view of another, such as a wiki's diff."""
        return "?" in page.url and self.why_not(page) is not None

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
        is_known = answer is not None and answer.state not in _UNFETCHED
        return Route(tuple(hops), url, answer if is_known else None)

    def inlinks(self, homes: Iterable[Move] = ()) -> Counter[str]:
        """Count the pages that link to each, through redirects and by any spelling, by its stem."""
        sources: dict[str, list[str]] = defaultdict(list)
        for url, ids in queries.inlinks(self.db, self.site) if self.db else ():
            sources[stem(self.follow(url, homes).url)].append(ids)
        return Counter({page: len(set(",".join(x).split(","))) for page, x in sources.items()})


def _judged(answer: Answer, robots: Robots) -> Answer:
    rule = robots.refusal(urls.path_and_query(answer.url))
    return answer._replace(why_not=WhyNot.BLOCKED, barred_by=rule) if rule else answer
