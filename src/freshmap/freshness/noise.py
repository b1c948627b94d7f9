"""Noise that one page alone reveals: stamps, tokens, source links and labelled adverts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from freshmap.freshness.kinds import count_words, is_download, is_prose
from freshmap.freshness.stamps import MASK, without_stamps
from freshmap.models import Block

_NEVER_CONTENT = re.compile(
    r"utm_\w+|[fg]b?clid|_gl|\w*(?:csrf|xsrf)\w*|\w*(?:nonce|sessid|sessionid|token)|signature"
    r"|expires|x-amz-\w+|x-goog-\w+|cb|cachebust\w*|_",
    re.IGNORECASE,
)
_VERSIONS_AN_IMAGE = re.compile(r"v|ver|version|rev|t|ts|time|timestamp|h|hash|build|sig|itok")
_MAY_HOLD_A_TOKEN = re.compile(r"s|sid|sess|session|t|ts|time|sig|rand|rnd")
_MAY_HOLD_A_VERSION = re.compile(r"v|ver|r|rev|h|hash")  # That of a download is content.
_ADVERT_LABEL = re.compile(
    r"\W*(?:ads?|advert(?:isement|ising)?|sponsored(?: content| links?)?|promoted|anzeige|werbung"
    r"|publicité|publicidade?|pubblicità|advertentie|реклама|広告|广告)\W*",
    re.IGNORECASE,
)
_ENCIPHERED = "/cdn-cgi/l/email-protection"  # Afresh for each request.
_LONGEST_ADVERT = 4  # Blocks.
_TOKEN_VALUE = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}|\d{10,13}")
_IMAGE = re.compile(r"\.(?:a?png|avif|gif|ico|jpe?g|svg|webp)\b|/(?:images?|img|media)\b", re.I)
_STAMP = re.compile(r"v?[0-9a-f.]+")
_ASSET_HASH = re.compile(r"(?<=[^/])[.-](?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}(?=\.\w+$)")
_HEXADECIMAL = re.compile(r"[0-9a-f]{7}")  # Far quicker to look for than a commit.
_COMMIT = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b")
_REVISION = re.compile(r"/(?:blob|tree|edit|blame|src|commits?)/(?:(?:branch|commit|tag)/)?[^/]+")
_SOURCE_WORD = re.compile(
    r"(?<![\w/.-])(?:source|src|edit|improve|defined in|view (?:\w+ )*on|quell\w+|bearbeiten"
    r"|modifi\w+|editar|fuente|fonte|исходн\w+)(?![\w/-])|源|ソース|编辑|編集",
    re.IGNORECASE,
)


def without_noise(blocks: list[Block], ignored: Sequence[re.Pattern[str]]) -> Iterator[Block]:
    """Yield blocks with their stamps masked and their addresses steady, less those left empty."""
    blocks = _without_adverts(blocks)
    if ignored:
        blocks = [_without_ignored(block, ignored) for block in blocks]
    rows = defaultdict(list)
    for block in blocks:
        if block.row:
            rows[block.row].append(block)
    before = ""
    for block in blocks:
        text, links, embeds = (
            without_stamps(block, before, rows[block.row]),
            block.links,
            block.embeds,
        )
        before = block.text
        if links:
            addresses = " ".join(links)
            if "?" in addresses or "%" in addresses or _ENCIPHERED in addresses:
                is_file = "?" in addresses and is_download(block)
                links = tuple(_stable_address(link, is_file=is_file) for link in links)
            if _is_source_link(block):
                text = _COMMIT.sub(MASK, re.sub(r"(?<=\w):\d+$", "", text))
                links = tuple(map(_without_revision, links))
        if embeds:
            embeds = tuple(_stable_address(x, is_image=bool(_IMAGE.search(x))) for x in embeds)
        is_stamp = text != block.text and not any(map(str.isalnum, text))
        if (text or embeds) and not is_stamp:
            is_same = text == block.text and links == block.links and embeds == block.embeds
            yield block if is_same else replace(block, text=text, links=links, embeds=embeds)


def _without_ignored(block: Block, ignored: Sequence[re.Pattern[str]]) -> Block:
    text = block.text
    for pattern in ignored:
        text = pattern.sub("", text)
    return block if text == block.text else replace(block, text=" ".join(text.split()))


def _is_source_link(block: Block) -> bool:
    """Tell whether a block links to its own source code, whose address follows every commit."""
    has_revision = any(map(_REVISION.search, block.links))
    has_commit = any(map(_COMMIT.search, filter(_HEXADECIMAL.search, block.links)))
    if not (has_revision or has_commit) or "://" in block.text or is_download(block):
        return False
    is_bare = has_revision and has_commit and count_words(block.text) <= 2
    is_named = is_bare or _SOURCE_WORD.search(block.text)
    return bool(is_named) and (block.tag == "dt" or not is_prose(block))  # A signature may be long.


def _without_revision(url: str) -> str:
    """Drop the branch or commit, and the line numbers, from the address of source code."""
    return _COMMIT.sub(MASK, _REVISION.sub(f"/{MASK}", re.sub(r"#(?:L|lines-)\d.*", "", url)))


def _without_adverts(blocks: list[Block]) -> list[Block]:
    """Drop the small boxes that are labelled as adverts."""
    dropped: set[Block] = set()
    for place, label in enumerate(blocks):
        if (
            len(label.text) < 25
            and label.tag in ("div", "aside")
            and _ADVERT_LABEL.fullmatch(label.text)
        ):
            following = blocks[place : place + _LONGEST_ADVERT + 1]
            outside = (
                n for n, b in enumerate(following[1:], 1) if not b.slot.startswith(f"{label.slot}/")
            )
            dropped.update(following[: next(outside, 1)])
    return [block for block in blocks if block not in dropped]


def _stable_address(url: str, *, is_image: bool = False, is_file: bool = False) -> str:
    """Drop tokens and cache busters from an address: an image's `?v=`, but never `?file=`."""
    if _ENCIPHERED in url:
        return url.partition("#")[0]
    url, mark, fragment = url.partition("#")
    path, _, query = url.partition("?")
    kept = []
    for pair in filter(None, query.split("&")):
        name, has_value, value = pair.partition("=")
        is_version = is_image and (
            _VERSIONS_AN_IMAGE.fullmatch(name) if has_value else _STAMP.fullmatch(name)
        )
        is_token = _TOKEN_VALUE.fullmatch(value) and (
            _MAY_HOLD_A_TOKEN.fullmatch(name)
            or (_MAY_HOLD_A_VERSION.fullmatch(name) and not is_file)
        )
        if not (is_version or is_token or _NEVER_CONTENT.fullmatch(name)):
            kept.append(pair)
    path = _ASSET_HASH.sub("", path) if is_image else path
    return unquote((f"{path}?{'&'.join(kept)}" if kept else path) + mark + fragment)
