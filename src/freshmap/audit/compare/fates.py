"""What becomes of one old address in the new version.

An address is lost only on evidence. Where the new version cannot be asked, one that a whole crawl
did not meet counts as lost, and one that a partial crawl did not meet never does.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from freshmap.audit.compare.likeness import share_kept
from freshmap.audit.compare.queries import Answer
from freshmap.audit.compare.reading import Reader
from freshmap.audit.compare.versions import Route, Version, stem
from freshmap.records import State

_GONE = (404, 410)
_KEPT_IF_RELATED, _KEPT_BY_A_START_PAGE = 0.3, 0.6  # Shares of the old page's text.


class Fate(Enum):
    KEPT = auto()  # It answers, or redirects to its like.
    LOST = auto()
    UNRELATED = auto()  # It redirects to something else.
    ELSEWHERE = auto()  # It redirects out of the site.
    UNKNOWN = auto()


class Pair(NamedTuple):
    """An address of the old version, and where it leads in the new."""

    url: str
    page: Answer  # What it served, itself or through redirects.
    route: Route
    fate: Fate

    @property
    def is_alias(self) -> bool:
        """Whether it was only another way to a page that has a pair of its own."""
        return self.url != self.page.url

    @property
    def is_gone(self) -> bool:
        """Whether it is no longer there. A redirect would not mend a page that only fails."""
        end = self.route.end
        is_failing = end is not None and end.state == State.BROKEN and end.status not in _GONE
        # A server that lists no folders answers 403 for one that has lost its index file.
        is_bare_folder = end is not None and end.status == 403 and end.url.endswith("/")
        return self.fate is Fate.LOST and (not is_failing or is_bare_folder)


def fate_of(old: Version, new: Version, page: Answer, route: Route) -> Fate:
    """Judge an old page by its route in the new version. `unrelated` goes on to read texts."""
    if route.is_loop:
        return Fate.LOST
    if (end := route.end) is None:
        if route.hops and not route.url.startswith(new.reach):
            return Fate.ELSEWHERE
        is_unmet = not new.was_asked and route.url not in new.answers
        return Fate.LOST if is_unmet and new.would_have_met(route.url) else Fate.UNKNOWN
    if end.state == State.BLOCKED and not end.why_not:  # To freshmap alone.
        return Fate.UNKNOWN
    is_dead = end.state == State.BROKEN or end.is_not_found
    return Fate.LOST if is_dead or _is_fallback(old, new, page, route) else Fate.KEPT


def _is_fallback(old: Version, new: Version, page: Answer, route: Route) -> bool:
    """Tell whether the server gives its start page for an address that it does not know."""
    before, start, end = old.start, new.start, route.end
    if route.hops or not (before and start and end and end.fingerprint and page.fingerprint):
        return False
    was_apart = page.fingerprint not in (before.fingerprint, end.fingerprint)
    return was_apart and end.is_copy_of(start) and not new.is_start(end.url)


def unrelated(
    old: Version, new: Version, pairs: Iterable[Pair], moved: Callable[[str], str], reader: Reader
) -> set[str]:
    """Return the old URLs that redirect to a page which lacks their name and their text.

    `moved` translates an old URL to the new version's host and base path.
    """
    found, doubtful = set(), []
    names = Counter(x for page in old.pages() for x in {page.title, page.h1} if x)
    for url, before, route, _ in pairs:
        if not route.hops or not (after := route.end) or new.is_start(moved(before.url)):
            continue
        is_home = new.is_start(after.url)
        shared = {before.title, before.h1} & {after.title, after.h1}
        has_its_name = any(0 < names[x or ""] <= 2 for x in shared)  # It may have a twin.
        has_its_slug = not is_home and _slug(before.url) == _slug(after.url)
        if before.is_copy_of(after) or has_its_name or has_its_slug:
            continue
        if before.digest is not None and after.digest is not None:
            doubtful.append((url, before, after))
        elif is_home:
            found.add(url)
    old_texts = reader.texts(old, [before for _, before, _ in doubtful])
    new_texts = reader.texts(new, [after for _, _, after in doubtful])
    for (url, _, after), was, now in zip(doubtful, old_texts, new_texts, strict=True):
        needed = _KEPT_BY_A_START_PAGE if new.is_start(after.url) else _KEPT_IF_RELATED
        if share_kept(was.phrases, now.phrases) < needed:
            found.add(url)
    return found


def _slug(url: str) -> str:
    return stem(url).rpartition("/")[2].lower()
