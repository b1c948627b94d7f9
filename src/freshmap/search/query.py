"""Parsing a search query. Any text is valid: whatever is not an operator is a search term."""

import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from typing import NamedTuple

from freshmap.errors import UsageError
from freshmap.search import languages
from freshmap.search.segmenting import is_function_word, segments
from freshmap.search.words import UNSPACED, fold, identifier_keys, normal, words_of

_MOST_WORDS = 100
_MOST_KEYWORDS = 4  # A longer query is read as a question.
_TERM = re.compile(r'(-(?=\w\w|"))?(?:"([^"]*)"|([^\s"]+))')
_QUOTES = str.maketrans(dict.fromkeys("“”„«»「」", '"'))
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")


class Role(Enum):
    EXACT = auto()  # It is quoted, or has an operator: a page must have it, or its alternative.
    PLAIN = auto()
    HINT = auto()  # It adds to the score of a page, and finds none.
    FUNCTION = auto()  # Such as "how" and "the".


class Term(NamedTuple):
    """Words that must stand side by side."""

    words: tuple[str, ...]
    role: Role = Role.EXACT
    is_prefix: bool = False
    identifier: str | None = None  # Its key as it is written, if its punctuation may matter.


class Query(NamedTuple):
    """A page matches if it has a term of each `required` group, none that is `unwanted`, and,
    where nothing is required, any plain term."""

    terms: list[Term]
    required: list[list[Term]]
    unwanted: list[Term]
    words: tuple[str, ...]  # The wanted words as they were typed, with any AND and OR.
    is_question: bool

    @property
    def topics(self) -> list[Term]:
        return [term for term in self.terms if term.role is not Role.FUNCTION]


class _Typed(NamedTuple):
    text: str
    is_quoted: bool

    def term(self, role: Role = Role.EXACT) -> Term:
        is_prefix = not self.is_quoted and self.text.endswith("*")
        identifier = next(identifier_keys(self.text), None) if " " not in self.text else None
        return Term(tuple(words_of(self.text)), role, is_prefix, None if is_prefix else identifier)


def check_query(text: str) -> None:
    if not text.strip():
        raise UsageError("There is nothing to search for. Give one word or more.")
    if (count := len(words_of(text))) > _MOST_WORDS:
        raise UsageError(f"A query may have {_MOST_WORDS} words, not {count:,}. Shorten it.")


def read_query(text: str, site_languages: Collection[str]) -> Query:
    text = normal(text.translate(_QUOTES))
    kept: list[_Typed] = []
    unwanted: list[_Typed] = []
    for minus, quoted, bare in _TERM.findall(text):
        if words_of(quoted or bare):
            (unwanted if minus else kept).append(_Typed(quoted or bare, bool(quoted)))
    if not kept:  # Alone, `-jar` is more likely an option that is being looked up.
        kept, unwanted = [x._replace(text=f"-{x.text}") for x in unwanted], []
    terms: list[Term] = []
    required: list[list[Term]] = []
    for group, is_joined in _grouped(kept):
        if is_joined or group[0].is_quoted or group[0].text.endswith("*"):
            required.append([typed.term() for typed in group])
            terms += required[-1]
        else:
            terms += _plain_terms(group[0].text)
    terms = _with_function_words(terms, site_languages)
    plain = [term for term in terms if term.role is Role.PLAIN]
    is_question = (
        len(plain) > _MOST_KEYWORDS
        or any(term.role is Role.FUNCTION for term in terms)
        or text.rstrip().endswith("?")
    )
    if (required or unwanted) and not is_question:  # Who uses an operator means each word.
        required += ([term] for term in plain)
    words = tuple(word for typed in kept for word in words_of(typed.text))
    return Query(terms, required, [typed.term() for typed in unwanted], words, is_question)


def _grouped(terms: list[_Typed]) -> list[tuple[list[_Typed], bool]]:
    """Group the alternatives, and tell of each group whether an AND or an OR touches it."""
    groups: list[tuple[list[_Typed], bool]] = []
    operator = None
    for place, typed in enumerate(terms):
        is_inside = not operator and 0 < place < len(terms) - 1
        if typed.text in ("AND", "OR") and not typed.is_quoted and is_inside:
            operator, groups[-1] = typed.text, (groups[-1][0], True)
            continue
        if operator != "OR":
            groups.append(([], bool(operator)))
        groups[-1][0].append(typed)
        operator = None
    return groups


def _plain_terms(text: str) -> Iterator[Term]:
    for place, run in enumerate(_UNSPACED_RUN.split(text)):
        if place % 2:
            for segment in segments(run):
                role = Role.HINT if segment.is_hint else Role.PLAIN
                yield Term(tuple(segment.text), role)
        else:
            terms = (_Typed(piece, False).term(Role.PLAIN) for piece in _APOSTROPHE.split(run))
            yield from (term for term in terms if term.words)


def _with_function_words(terms: list[Term], site_languages: Collection[str]) -> list[Term]:
    """Mark the function words of the language that has most of them, unless no other is left."""

    def marked(language: str) -> list[Term]:
        known = set(map(fold, languages.function_words().get(language, ())))
        return [
            term._replace(role=Role.FUNCTION) if _is_among(term, known) else term for term in terms
        ]

    def count(terms: list[Term]) -> int:
        return sum(term.role is Role.FUNCTION for term in terms)

    best = max(map(marked, (*site_languages, languages.DEFAULT)), key=count)
    return best if any(term.role in (Role.EXACT, Role.PLAIN) for term in best) else terms


def _is_among(term: Term, function_words: set[str]) -> bool:
    if term.role is Role.EXACT or not re.fullmatch(r"(=[a-z]+(-[a-z]+)+)?", term.identifier or ""):
        return False  # `-i` is an option, and `est-ce` is no identifier.
    is_listed = all(fold(word) in function_words for word in term.words)
    return is_listed or is_function_word("".join(term.words))
