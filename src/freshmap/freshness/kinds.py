"""The kinds of block that change detection tells apart: prose, headings, downloads and links."""

import re
from collections.abc import Sequence

from freshmap.models import Block
from freshmap.parse.text import HEADING_LEVELS

MOST_IN_A_ROW = 30  # Blocks. A table row with more lays out the page.
_PROSE_WORDS, _SENTENCE_WORDS = 9, 4
_ALIKE = 0.6
_MOSTLY_LINKS = 0.3
_IMAGE_WIDTH = 20  # Characters of link text that a linked image counts as.
_SENTENCE_END = re.compile(r"[.!?。！？।؟][\"'”’»)]?$")
_DOWNLOAD = re.compile(
    r"\.(?:pdf|epub|docx?|xlsx?|pptx?|od[tsp]|csv|zip|7z|tar|t?gz|bz2|xz|zst|jar|whl|deb|rpm|apk"
    r"|exe|msi|dmg|pkg|iso|bin|mp[34])(?:$|[?&#])|\bdownloads?\b",
    re.IGNORECASE,
)
_DOWNLOAD_WORD = re.compile(
    r"\b(?:download|herunterladen|télécharger|descargar?|scarica|baixar|pobierz|скачать)\b"
    r"|下[载載]|ダウンロード|다운로드",
    re.IGNORECASE,
)
_CURRENCY = (
    r"[$¢-¥֏؋৳฿៛\u20a0-\u20c0﷼円元원]|(?<![^\W\d])(?:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK"
    r"|PLN|CZK|HUF|INR|BRL|MXN|ZAR|R[sp]|kr|zł|Kč|Ft|lei|TL|руб|грн|[Ee]uros?)(?![^\W\d])"
)
_PRICE = re.compile(rf"(?:{_CURRENCY})\.? ?\d|\d ?(?:{_CURRENCY})|\d[.,][-–]")

# A token is a word, or one character of a script that is written without spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff00-\uffef"
TOKEN = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")


def count_words(text: str) -> int:
    """Count words. In scripts that are written without spaces, two characters make one."""
    if text.isascii():
        return len(text.split())
    return len(TOKEN.findall(text)) - len(_UNSPACED_CHARACTER.findall(text)) // 2


def is_prose(block: Block) -> bool:
    """Tell whether a block is a sentence or more of running text."""
    least = _SENTENCE_WORDS if ends_a_sentence(block) else _PROSE_WORDS
    return count_words(block.text[:500]) >= least and not are_links([block])


def ends_a_sentence(block: Block) -> bool:
    return bool(_SENTENCE_END.search(block.text[-2:]))


def has_number(block: Block) -> bool:
    return any(map(str.isdigit, block.text))


def has_price(text: str) -> bool:
    return bool(_PRICE.search(text))


def is_heading(block: Block) -> bool:
    return block.tag in HEADING_LEVELS


def is_caption(block: Block) -> bool:
    """Tell whether a block is a few plain words, such as a theme may write."""
    is_plain = not (block.links or block.embeds or block.tag == "pre")
    is_slight = not (is_heading(block) or has_number(block) or is_prose(block))
    return is_plain and is_slight and count_words(block.text) <= _SENTENCE_WORDS


def is_download(block: Block) -> bool:
    """Tell whether a block links to a file, by the address or by the link's words."""
    is_named = are_links([block]) and bool(_DOWNLOAD_WORD.search(block.text))
    return is_named or any(map(_DOWNLOAD.search, block.links))


def are_alike(one: Block, other: Block) -> bool:
    """Tell whether two blocks have much the same text, or one extends the other's sentences."""
    from rapidfuzz.distance import Indel

    short, long = sorted((one, other), key=lambda block: len(block.text))
    is_extended = is_prose(short) and short.text in long.text
    return is_extended or Indel.normalized_similarity(short.text, long.text) > _ALIKE


def are_links(blocks: Sequence[Block]) -> bool:
    """Tell whether a good part of the blocks' text is links."""
    linked = sum(b.linked + _IMAGE_WIDTH * bool(b.links and b.embeds) for b in blocks)
    return linked > 0 and linked >= _MOSTLY_LINKS * sum(len(block.text) for block in blocks)
