"""What counts as a word, in pages and queries alike, and the keys under which it is indexed.

| Key | Stands for |
| --- | --- |
| `en run` | A word with that stem, on a page in that language |
| `~en map` | A part of a longer word, such as `HashMap` |
| `=--dry-run` | An identifier, as it is written |
| `¶hashmap` | The whole of a short title, heading or link: `HashMap` or `Hash map` |
| `@add.list.util.` | What an address names, backwards: `/util/List.html#add(E)` is `List.add` |
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import urlsplit

from freshmap.search import languages

# Raise this when the same page would give other keys: caches are then built again.
VERSION = f"5, Unicode {unicodedata.unidata_version}, {languages.STEMMER}"
PART = "~"
_Keys = tuple[int, tuple[tuple[int, str], ...]]

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul do not set their words apart. Each character
# is indexed as a word, and so a run of them is found as a phrase, wherever its words may end.
UNSPACED = (
    r"\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
    r"\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
_OPTIONAL = r"\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u200d\u2060"  # Accents.
_INDIC = r"\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs.
_LETTER = rf"[^\W_{UNSPACED}]"
_SIGNED = r"[A-Za-z](?:\+\+|#(?!\w))"  # C++ and C# are not C.
WORD = re.compile(rf"{_SIGNED}|{_LETTER}+(?:[{_OPTIONAL}{_INDIC}]+{_LETTER}*)*|[{UNSPACED}]")
_IDENTIFIER = re.compile(r"(?:(?<!\w)(?:--?|[$@%\\.]))?\w+(?:(?:[-.]|::)\w+)*", re.ASCII)
_QUALIFIER = re.compile(r"\.|::")
_PAGE_ENDING = re.compile(r"(?:/index)?\.html?$|/$")
_MEMBER = re.compile(r"[\w.]+(?=\(|$)")
_HUMP = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]{2,}|\d{2,}")
_NUMBERING = re.compile(r"\d+(?:\.\d+)*\.?\s+(?=\D)")
_DROPPED = re.compile(f"[{_OPTIONAL}]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i", "æ": "ae", "œ": "oe"}
)
_LONGEST_WORD = 64  # Characters. Past that it is data, and is not stemmed or taken apart.
_LONGEST_NAME = 60
_LONGEST_CACHED = 32
SHORTEST_PART = 4  # Of a compound.


def normal(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text.replace("™", " "))


def words_of(text: str) -> list[str]:
    return WORD.findall(normal(text))


def fold(word: str) -> str:
    """Drop case and accents."""
    if word.isascii():
        return word.lower()
    bare = _DROPPED.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


@lru_cache(maxsize=50_000)
def stem_keys(word: str, language: str) -> tuple[str, ...]:
    """Return the keys of a word's stem.

    A stemmer needs the accents, and people leave them out, so such a word may have two.
    """
    stems = {fold(word)}
    if len(word) <= _LONGEST_WORD:
        stems = {fold(languages.stem(form, language)) for form in {*stems, word.casefold()}}
    return tuple(f"{language} {stem}" for stem in sorted(stems))


def _part_keys(word: str, language: str) -> set[str]:
    """Return the keys of the words within `HashMap`, or of the endings of a compound."""
    if len(word) > _LONGEST_WORD:
        return set()
    parts = _HUMP.findall(word) if word.isascii() else []
    if len(parts) < 2:
        starts = range(SHORTEST_PART - 1, len(word) - SHORTEST_PART + 1)
        parts = [word[start:] for start in starts] if language in languages.COMPOUNDING else []
    return {PART + key for part in parts for key in stem_keys(part, language)}


@lru_cache(maxsize=50_000)
def word_keys(word: str, language: str) -> tuple[str, ...]:
    return (*stem_keys(word, language), *_part_keys(word, language))


def identifier_keys(text: str) -> Iterator[str]:
    """List the keys of the names in a text whose punctuation matters, such as `os.path`."""
    return (f"={name.lower()}" for name in _IDENTIFIER.findall(text) if not name.isalnum())


def address_key(url: str, anchor: str | None = None) -> str | None:
    """Return the key of the qualified name that an API manual spells in an address."""
    names = re.split("[/.]", _PAGE_ENDING.sub("", urlsplit(url).path))
    if anchor is None:
        return _backwards(names)
    if not (member := _MEMBER.match(anchor)):
        return None
    return _backwards(member[0].split(".") if "." in member[0] else [*names, member[0]])


def address_prefix(identifier: str) -> str | None:
    """Return how the keys of the addresses start that an identifier's key may name."""
    names = _QUALIFIER.split(identifier.removeprefix("="))
    return _backwards(names) if len(names) > 1 and all(names) else None


def _backwards(names: list[str]) -> str:
    return f"@{'.'.join(reversed(names)).lower()}."


def name_key(words: Sequence[str]) -> str:
    return "¶" + fold("".join(words))


@lru_cache(maxsize=10_000)
def whole_name_key(text: str) -> str | None:
    """Return the key of a title, a heading or a link as a whole, unless it is long."""
    if numbering := _NUMBERING.match(text):
        text = text[numbering.end() :]
    name = text.partition("(")[0]  # A signature is named without its arguments.
    return name_key(words_of(name)) if 0 < len(name) <= _LONGEST_NAME else None


def keys_of(token: str, language: str) -> _Keys:
    """Return how many words a run of text without spaces has, and its keys, each by word."""
    # A long one, such as a sentence of Chinese, would fill the cache and never recur.
    return (_cached_keys if len(token) <= _LONGEST_CACHED else _keys)(token, language)


def _keys(token: str, language: str) -> _Keys:
    words = WORD.findall(token := normal(token))
    keys = [(0, key) for key in set(identifier_keys(token))] if words else []
    keys += [(place, key) for place, word in enumerate(words) for key in word_keys(word, language)]
    return len(words), tuple(keys)


_cached_keys = lru_cache(maxsize=50_000)(_keys)
