"""The checks of a comparison. Each finding's URL is the old address."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from freshmap import urls
from freshmap.audit.check import Check, Fault
from freshmap.audit.compare.comparison import Comparison, Kept
from freshmap.audit.compare.fates import Fate, Pair
from freshmap.audit.compare.queries import Answer
from freshmap.audit.compare.successors import SURE
from freshmap.audit.compare.versions import Version, stem
from freshmap.audit.subject import Subject
from freshmap.common.formatting import counted
from freshmap.records import Severity, State, WhyNot
from freshmap.sitemaps.protocol import Move

Finder = Callable[[Comparison], Iterable[Fault]]

_PAGES_OF_A_THEME = 5  # What so many pages share is the theme's: an id, or a title.
_FEWEST_WORDS = 50
_WORDS_OF_A_NOTICE = 20  # Such as "Redirected from".
_WORDS_WORTH_READING = 0.75  # Of its stored count, which may take in some of the template.
_MANY_INLINKS, _SHARE_OF_INLINKS = 10, 0.2


@dataclass(frozen=True)
class ComparisonCheck:
    code: str
    severity: Severity
    title: str
    fix: str
    find: Finder

    def on(self, comparison: Comparison) -> Check:
        """Return a check for the audit's runner, whose subject is the new version."""

        def find(subject: Subject) -> Iterator[Fault]:
            for fault in self.find(comparison):
                # A baseline must hold wherever the old version is served.
                place = (fault.anchored_url or fault.url or "").removeprefix(comparison.old.root)
                yield fault._replace(identity=f"./{place}")
            subject.notes += comparison.notes

        return Check(self.code, self.severity, self.title, self.fix, find)


CHECKS: list[ComparisonCheck] = []


def _check(code: str, severity: Severity, title: str, fix: str) -> Callable[[Finder], None]:
    return lambda find: CHECKS.append(ComparisonCheck(code, severity, title, fix, find))


def _fault(pages: Kept, message: str, cause: str = "") -> Fault:
    """Return a fault that is mended in the new page."""
    return Fault(pages.old.url, message, pages.new.url, cause=cause, status=pages.new.status)


def _advice(comparison: Comparison, pair: Pair) -> str:
    if (found := comparison.successors.get(pair.url)) is None:
        return " Nothing in the new version is like it." * (pair.page.db is not None)
    verb = "is" if found.confidence >= SURE else "may be"
    return f" Its successor {verb} {found.url} (confidence {found.confidence:.0%})."


@_check(
    "lost-page",
    Severity.ERROR,
    "An old address neither answers nor redirects",
    "Redirect it to its successor (see --write-redirects), or restore it.",
)
def _lost_page(comparison: Comparison) -> Iterator[Fault]:
    for pair in comparison.with_fate(Fate.LOST):
        route, end = pair.route, pair.route.end
        via = f"It redirects to {route.url}, which" if route.hops else "It"
        if route.is_loop:
            message = f"Its redirects never end: {route}."
        elif end is None:
            message = f"{via} is not in the new version's crawl, and could not be asked for."
        elif end.state == State.BROKEN:
            message = f"{via} fails: {end.problem}."
        else:
            message = f"{via} answers with {'an error' if end.is_not_found else 'the start'} page."
        message += " It was noindex." * (pair.page.why_not == WhyNot.NOINDEX)
        message += _advice(comparison, pair) if pair.is_gone else ""
        yield Fault(pair.url, message, cause=pair.url, status=end.status if end else None)


@_check(
    "lost-anchor",
    Severity.WARNING,
    "A page has lost an anchor that outside links may name",
    "Give the old id to the heading that took its place, or to an empty <span> before it.",
)
def _lost_anchor(comparison: Comparison) -> Iterator[Fault]:
    pages = {x.old.url: x for x in comparison.kept}
    lost = list(comparison.reader.lost_anchors(comparison.old, pages.values()))
    spread = Counter(anchor for _, anchors in lost for anchor in anchors)
    for url, anchors in lost:
        for anchor in anchors:
            if anchor.is_heading or spread[anchor] < _PAGES_OF_A_THEME:
                message = f"It no longer has the anchor #{anchor.name}"
                yield _fault(pages[url], message, f"{url}#{anchor.name}")


def _newly_hidden(comparison: Comparison) -> Iterator[tuple[Kept, str]]:
    """Yield the pages that could be indexed and no longer can, each with the reason."""
    old, new = comparison.old, comparison.new
    # On the live host, canonicals that all name another host are a mistake, and no staging copy.
    is_live = comparison.is_same_host and not urls.is_loopback(new.root)
    is_misnamed = is_live and new.published not in (None, old.published, old.root)
    for pages in comparison.kept:
        why = pages.new.why_not if is_misnamed else new.why_not(pages.new)
        if why and not old.why_not(pages.old) and not _has_moved_by_canonical(new, pages.new):
            yield pages, why


def _has_moved_by_canonical(new: Version, page: Answer) -> bool:
    """Tell whether a page's canonical is itself under another name, as when a wiki moves it."""
    if page.why_not != WhyNot.CANONICAL or not page.canonical:
        return False
    other = new.follow(Move(new.published or new.root, new.root)(page.canonical)).end
    if other is None or other.url == page.url or new.why_not(other):
        return False
    is_named_alike = bool(page.h1) and (page.title, page.h1) == (other.title, other.h1)
    is_as_long = abs((page.words or 0) - (other.words or 0)) <= _WORDS_OF_A_NOTICE
    return page.is_copy_of(other) or (is_named_alike and is_as_long)


def _staging_ban(comparison: Comparison) -> str | None:
    """Return why the new version is hidden as a whole, if it is, and lies on another host."""
    new = comparison.new
    why = new.start.why_not if new.start and not comparison.is_same_host else None
    if why not in (WhyNot.NOINDEX, WhyNot.BLOCKED):
        return None
    verdicts = [page.why_not for page in new.pages()]
    return why if 2 * verdicts.count(why) > len(verdicts) else None


def _explained(page: Answer, why: str) -> str:
    if why == WhyNot.BLOCKED:
        return f"is blocked by {page.barred_by or page.problem}."
    return (
        "is marked noindex." if why == WhyNot.NOINDEX else f"names {page.canonical} as canonical."
    )


@_check(
    "lost-indexing",
    Severity.ERROR,
    "A page that search engines could index no longer can be",
    "Remove the noindex or the rule of robots.txt, or make its canonical URL its own.",
)
def _lost_indexing(comparison: Comparison) -> Iterator[Fault]:
    ban = _staging_ban(comparison)
    for pages, why in _newly_hidden(comparison):
        if why != ban:
            is_moved = pages.new.url != comparison.address_in_new(pages.old.url)
            via = f"It redirects to {pages.new.url}, which" if is_moved else "It now"
            message = f"{via} {_explained(pages.new, why)}".replace("now is", "is now", 1)
            yield _fault(pages, message, why)


@_check(
    "hidden-site",
    Severity.WARNING,
    "The new version, on another host, is hidden from search engines as a whole",
    "That is right for staging. Lift it before the site goes live, and compare again.",
)
def _hidden_site(comparison: Comparison) -> Iterator[Fault]:
    ban, start = _staging_ban(comparison), comparison.new.start
    if ban and start and (count := sum(why == ban for _, why in _newly_hidden(comparison))):
        message = (
            f"The new start page {_explained(start, ban)} So are {counted(count, 'old page')}."
        )
        yield Fault(comparison.old.root, message, start.url)


@_check(
    "unrelated-redirect",
    Severity.WARNING,
    "An old address redirects to something unrelated",
    "Redirect it to its successor. Search engines take any other redirect for a 404.",
)
def _unrelated_redirect(comparison: Comparison) -> Iterator[Fault]:
    for pair in comparison.with_fate(Fate.UNRELATED):
        end = pair.route.url
        what = "the start page" if comparison.new.is_start(end) else "which has little of its text"
        message = f"It redirects to {end}, {what}.{_advice(comparison, pair)}"
        yield Fault(pair.url, message, cause=end, status=pair.route.hops[0].status)


def _moved(comparison: Comparison) -> Iterator[Pair]:
    """Yield the pages that redirect, and did not before."""
    pairs = (x for x in comparison.pairs if x.fate in (Fate.KEPT, Fate.ELSEWHERE))
    return (pair for pair in pairs if pair.route.hops and not pair.is_alias)


@_check(
    "temporary-redirect",
    Severity.WARNING,
    "An old address redirects only for now",
    "Use the status 301 or 308, so that search engines move its rank to the new address.",
)
def _temporary_redirect(comparison: Comparison) -> Iterator[Fault]:
    for pair in _moved(comparison):
        if hop := pair.route.temporary_hop:
            message = f"It redirects with the status {hop.status}: {pair.route}"
            yield Fault(pair.url, message, status=hop.status)


@_check(
    "redirect-chain",
    Severity.WARNING,
    "An old address passes through several redirects",
    "Make the first redirect lead straight to the last URL.",
)
def _redirect_chain(comparison: Comparison) -> Iterator[Fault]:
    for pair in _moved(comparison):
        if len(hops := pair.route.hops) > 1:
            message = f"It takes {len(hops)} redirects: {pair.route}"
            yield Fault(pair.url, message, status=hops[0].status)


def _kept_pages(comparison: Comparison) -> list[Kept]:
    return [x for x in comparison.kept if x.old.digest is not None and x.new.digest is not None]


@_check(
    "lost-title",
    Severity.WARNING,
    "A page has lost its title, or now has one that many share",
    "Give it its own title again.",
)
def _lost_title(comparison: Comparison) -> Iterator[Fault]:
    kept = _kept_pages(comparison)
    before = Counter(x.old.title for x in kept)
    after = Counter({x.new.url: x.new.title for x in kept}.values())
    for pages in kept:
        was, now = pages.old.title, pages.new.title
        if was and not now:
            yield _fault(pages, f'It has no title. It was "{was}".')
        elif was and was != now and before[was] == 1 and after[now] >= _PAGES_OF_A_THEME:
            yield _fault(
                pages, f'Its title was "{was}". It is now "{now}", as on {after[now]:,} pages.'
            )


@_check(
    "lost-text",
    Severity.WARNING,
    "A page has lost most of its text",
    "Restore the text. If scripts now write it, compare with --render.",
)
def _lost_text(comparison: Comparison) -> Iterator[Fault]:
    shrunk = [
        x
        for x in _kept_pages(comparison)
        if x.new.words is not None and x.new.words < _WORDS_WORTH_READING * (x.old.words or 0)
    ]
    befores = comparison.reader.texts(comparison.old, [x.old for x in shrunk])
    afters = comparison.reader.texts(comparison.new, [x.new for x in shrunk])
    for pages, before, after in zip(shrunk, befores, afters, strict=True):
        if before.words >= _FEWEST_WORDS and 2 * after.words < before.words:
            yield _fault(pages, f"It had {before.words:,} words, and now has {after.words:,}.")


@_check(
    "lost-inlinks",
    Severity.WARNING,
    "A page has lost all or nearly all of the links to it",
    "Link to it again from the menu or from related pages.",
)
def _lost_inlinks(comparison: Comparison) -> Iterator[Fault]:
    old, new = comparison.old, comparison.new
    if not new.is_whole:
        comparison.notes.append(
            "The crawl of the new version is partial, so inlinks were not compared."
        )
        return
    before, after = comparison.inlinks()
    for pages in _kept_pages(comparison):
        was, now = before[stem(pages.old.url)], after[stem(pages.new.url)]
        has_fallen = (was and not now) or (was >= _MANY_INLINKS and now < _SHARE_OF_INLINKS * was)
        if has_fallen and not old.why_not(pages.old) and not new.is_start(pages.new.url):
            yield _fault(pages, f"It had {counted(was, 'inlink')}, and now has {now or 'none'}.")
