"""Finding the words of a query in a script that has no spaces.

Pages are indexed by character, so a word is found wherever a segmenter would have cut the page.
"""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from freshmap.search.languages import function_words

_ONE_HIRAGANA = re.compile("[\u3041-\u3096]")  # A particle or an ending.
_HANGUL = re.compile("[\uac00-\ud7a3]{3,}")
# The endings that Japanese inflects, and the long vowel that it may leave off: サーバ(ー).
_ENDING = re.compile("(?<=[\u3400-\u9fff])[\u3041-\u3096]+$|(?<=...)ー$")


class Segment(NamedTuple):
    text: str
    is_hint: bool = False  # It is a guess, too weak to find a page by.


def is_function_word(word: str) -> bool:
    return word in function_words()["unspaced"] or bool(_ONE_HIRAGANA.fullmatch(word))


def segments(run: str) -> Iterator[Segment]:
    from icu4py.breakers import WordBreaker  # Its dictionaries are large, and seldom needed.

    words = WordBreaker(run, "und")
    for is_unknown, group in groupby(words, lambda x: len(x) == 1 and not is_function_word(x)):
        if is_unknown:  # The dictionary lacks the word, or these are words of one character.
            yield Segment(characters := "".join(group))
            yield from (Segment(x, is_hint=True) for x in characters if len(characters) > 1)
        else:
            for word in group:
                yield from _stems(word)


def _stems(word: str) -> Iterator[Segment]:
    if is_function_word(word):
        yield Segment(word)
    elif _HANGUL.fullmatch(word):  # Korean joins particles to a word, so its start is the stem.
        yield Segment(word[:2])
        yield from (Segment(a + b, is_hint=True) for a, b in pairwise(word[1:]))
    else:
        yield Segment(_ENDING.sub("", word))
