"""Telling a site's bad day from its edits, by the shape of its answers and never by their words.

It is an incident when most pages of a fair sample, and at least five, fail in the same way or
collapse into the same answer. The sample grows only until the outcome is clear.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

from freshmap import urls
from freshmap.parse.actions.signin import leads_to_sign_in

LEAST_PAGES = 5
LARGEST_SAMPLE = 60
SURE = 8  # The lead of sick pages over well ones that opens an incident at once.
CALM = 3  # Well answers in a row that vouch for the doubtful ones before them.
_PUNCTUATION = ".,:;!?()[]\"'"
_DIGIT = re.compile(r"\d")
_UNSPACED = r"\u3001-\u9fff\uff00-\uffef"  # Chinese and Japanese, which go by character.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


class Symptom(StrEnum):
    """The way in which pages are sick. The values are stored."""

    GONE = "gone"
    REFUSED = "refused"
    FAILING = "failing"
    BLOCKED = "blocked"
    REDIRECT = "redirect"
    SAME_ANSWER = "same-answer"
    UNREACHABLE = "unreachable"  # So there are no answers to hold, or to believe.


class Sign(NamedTuple):
    """What is wrong with one answer. Two are alike if their `likeness` is equal."""

    symptom: Symptom | None  # None for an oddity that is worth a look, but no evidence.
    wording: str = ""  # What follows "8 of 8 pages tried".
    key: str = ""

    @property
    def likeness(self) -> tuple[Symptom | None, str]:
        return self.symptom, self.key


class Rewrite(NamedTuple):
    """A page that may have been replaced: the words of its content, before and now."""

    old: frozenset[str]
    new: frozenset[str]
    title: str | None
    prose: tuple[int, int]  # Hashes of the old and new text, without times and request ids.

    @classmethod
    def of(cls, url: str, old: str, new: str, title: str | None) -> "Rewrite":
        """A placeholder page may repeat the address that was asked for, so that is left out."""
        path = urls.path_and_query(url)
        for echo in (url, unquote(url), path, unquote(path)):
            new = new.replace(echo, " ")
        return cls(_words(old), _words(new), title, (_prose(old), _prose(new)))

    @property
    def is_drastic(self) -> bool:
        return 2 * len(self.old & self.new) < len(self.old)


Finding = Sign | Rewrite | None
"""What one answer shows. None stands for a page that is well."""

ODD = Sign(None)


class Diagnosis(NamedTuple):
    """The commonest sign in a sample, and how many pages are sick of it."""

    sign: Sign
    sick: int
    tried: int

    @property
    def lead(self) -> int:
        """By how many the pages with the sign outnumber all the others."""
        return 2 * self.sick - self.tried

    @property
    def is_majority(self) -> bool:
        return self.lead > 0 and self.sick >= LEAST_PAGES

    def __str__(self) -> str:
        return f"{self.sick} of {self.tried} pages tried {self.sign.wording}"


def failure_sign(status: int | None, error: str) -> Sign:
    """A gateway's 502s, 504s and timeouts are one outage, so they are alike."""
    if status is None or status // 100 != 4:
        return Sign(Symptom.FAILING, f"fail with {error}")
    return Sign(Symptom.GONE if status in (404, 410) else Symptom.REFUSED, f"answer {error}")


def redirect_sign(url: str, target: str, *, is_permanent: bool) -> Sign:
    """Redirects are alike if they lead to one page, whatever they tell it of the way back.

    A login wall may tell it in the path, as in `/login/docs/`, where only its name shows that the
    site has not moved.
    """
    if target == url:
        return Sign(Symptom.REDIRECT, "redirect to themselves")
    page, _, query = target.partition("?")
    if not is_permanent and urls.is_web(target) and _enters_a_wall(url, target):
        return Sign(Symptom.REDIRECT, f"redirect to {page}", urls.origin(target))
    is_way_back = not is_permanent or urls.path_and_query(url) in unquote(query)
    key = page if is_way_back and query != url.partition("?")[2] else target
    return Sign(Symptom.REDIRECT, f"redirect to {page}", key)


def _enters_a_wall(url: str, target: str) -> bool:
    return leads_to_sign_in(target) and not leads_to_sign_in(url)


def diagnose(findings: Sequence[Finding]) -> Diagnosis:
    """Server errors count with the commonest other sign: they hide what a page would answer."""
    alike: dict[object, list[Sign]] = defaultdict(list)
    for sign in _signs(findings):
        if sign and sign.symptom:
            alike[sign.likeness].append(sign)
    failing = alike.pop((Symptom.FAILING, ""), [])
    others = max(alike.values(), key=len, default=[])
    groups = sorted(filter(None, [others, failing]), key=len, reverse=True)
    if not groups:
        return Diagnosis(ODD, 0, len(findings))
    sign = groups[0][0]._replace(wording=", or ".join(group[0].wording for group in groups))
    return Diagnosis(sign, len(others) + len(failing), len(findings))


def doubts(findings: Sequence[Finding]) -> list[bool]:
    """Tell of each answer whether it casts doubt on its site.

    Rewrites and redirects do not, once a few of them differ: that is a redesign, or a move.
    """
    signs = _signs(findings)
    alike = Counter(sign.likeness for sign in signs if sign)
    is_unique = [
        isinstance(finding, Rewrite)
        if sign is None
        else sign.symptom is Symptom.REDIRECT and alike[sign.likeness] == 1
        for finding, sign in zip(findings, signs, strict=True)
    ]
    are_excused = sum(is_unique) >= CALM
    return [
        finding is not None and not (unique and are_excused)
        for finding, unique in zip(findings, is_unique, strict=True)
    ]


def _signs(findings: Sequence[Finding]) -> list[Sign | None]:
    """Make a sign of each rewrite that says only what most of the others do."""
    rewrites = [x for x in findings if isinstance(x, Rewrite)]
    counts = Counter(word for rewrite in rewrites for word in rewrite.new)
    shared = {word for word, count in counts.items() if 2 * count > len(rewrites)}
    same = [x for x in rewrites if _says_nothing_else(x, shared)]
    collapsed = set(same) if len(same) > 1 else set()
    title = Counter(x.title for x in same).most_common(1)[0] if same else (None, 0)
    named = f' ("{title[0][:80]}")' if title[0] and title[1] > 1 else ""
    sign = Sign(Symptom.SAME_ANSWER, f"give one and the same page{named}")
    return [(sign if x in collapsed else None) if isinstance(x, Rewrite) else x for x in findings]


def _says_nothing_else(rewrite: Rewrite, shared: set[str]) -> bool:
    """Times and request ids may vary. But a page that keeps a word of its own is itself."""
    own = rewrite.new - shared
    prose = [word for word in own if not _DIGIT.search(word)]
    is_slight = 2 * len(own) <= len(rewrite.new) and 10 * len(prose) <= len(rewrite.new)
    return is_slight and own.isdisjoint(rewrite.old)


def _prose(text: str) -> int:
    return hash(tuple(word for word in _WORD.findall(text) if not _DIGIT.search(word)))


def _words(text: str) -> frozenset[str]:
    return frozenset(filter(None, (word.strip(_PUNCTUATION) for word in _WORD.findall(text))))
