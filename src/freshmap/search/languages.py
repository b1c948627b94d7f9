"""What search knows of each language: its stemmer, its function words, and how to tell it."""

import math
import sys
import threading
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import snowballstemmer

DEFAULT = "en"  # Also for the Latin words on a page whose own language has no stemmer.
COMPOUNDING = frozenset({"da", "de", "fi", "nl", "no", "sv"})  # They write compounds as one word.
# snowballstemmer hands over to PyStemmer, the same algorithms in C, where that is installed.
STEMMER = metadata.version("pystemmer" if "Stemmer" in sys.modules else "snowballstemmer")
# fmt: off
_ALGORITHMS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque",
    "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi",
    "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "tr": "turkish", "yi": "yiddish",
}
# fmt: on
_SAME_AS = {"nb": "no", "nn": "no"}
_ENOUGH_WORDS = 3  # Different function words, before they overrule what a page declares.
_stemming = threading.Lock()  # A stemmer keeps its word in itself.


def stem(word: str, language: str) -> str:
    with _stemming:
        return str(_stemmer(language).stemWord(word)) or word


@cache
def _stemmer(language: str) -> Any:
    return snowballstemmer.stemmer(_ALGORITHMS[language])


@cache
def function_words() -> dict[str, frozenset[str]]:
    """Return, by language, the words that make a sentence and do not say what it is about."""
    lists = tomllib.loads(Path(__file__).with_name("function_words.toml").read_text("utf-8"))
    return {language: frozenset(words.split()) for language, words in lists.items()}


def language_of_page(declared: str | None, words: Iterable[str]) -> str:
    """Return the language to stem a page in: the declared one, unless its words say otherwise.

    Many pages declare none, and many others the `en` of their theme.
    """
    code = (declared or "").partition("-")[0].lower()
    code = _SAME_AS.get(code, code)
    code = code if code in _ALGORITHMS else DEFAULT
    if code not in function_words():
        return code
    counts = Counter(word for word in words if len(word) > 1)  # Single letters are often code.
    lists, english = function_words(), function_words()[DEFAULT]
    found = {x: counts.keys() & lists[x] - english for x in lists if x in _ALGORITHMS}

    def evidence(known: Iterable[str]) -> float:
        # Square roots, so that one word which two languages share cannot decide.
        return sum(math.sqrt(counts[word]) for word in known)

    # Pages in other languages often hold some English, so that must outweigh them well.
    scores = {x: 2 * evidence(found[x]) for x in found if len(found[x]) >= _ENOUGH_WORDS}
    scores[DEFAULT] = evidence(counts.keys() & english)
    if code != DEFAULT:
        scores[code] = 4 * evidence(found[code]) + _ENOUGH_WORDS
    return max(sorted(scores), key=scores.__getitem__)
