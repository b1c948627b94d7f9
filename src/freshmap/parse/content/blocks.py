"""A page's text as blocks, with their links and images, for diffs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from turbohtml import Document, Element, Node, Text

from freshmap.models import Block, Reading
from freshmap.parse.content.document import Content
from freshmap.parse.links.resolve import Targets, as_stored
from freshmap.parse.text import HEADING_LEVELS, INLINE_TAGS, title_of

_NUMBER = re.compile(r"[-+−]?\d")
EMBEDS = {"img", "iframe", "video", "audio", "embed", "source"}
_WITH_ADDRESSES = {"a", "area", *EMBEDS}
_STYLES = INLINE_TAGS - _WITH_ADDRESSES
_ABOUT_TAGS = {"footer", "address"}
_ABOUT_CLASS = re.compile(r"meta|byline|author|post-info|posted|tags|categor|reading-?time", re.I)


@dataclass(slots=True, eq=False)
class _Context:
    """The state that an open element passes on to its children."""

    slot: str
    tag: str  # Of the nearest block.
    is_content: bool
    is_about: bool = False
    is_link: bool = False
    is_pre: bool = False
    ends_block: bool = False


_OUTERMOST = _Context("", "", is_content=False)


class _Run:
    """What has been read since the last break between blocks."""

    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self.texts: list[str] = []
        self.linked = 0
        self.links: list[str] = []
        self.embeds: list[str] = []

    def note_address(self, element: Element) -> None:
        targets = self._targets
        if element.tag in EMBEDS:
            if src := element.attr("src"):
                is_inline = src.startswith("data:")
                self.embeds.append(src if is_inline else targets.of(as_stored(src)) or src)
        elif href := element.attr("href"):
            target = targets.of(as_stored(href)) or href
            if target != targets.url:  # Anchors within a page are often generated afresh.
                self.links.append(target + "".join(href.strip().partition("#")[1:]))

    def finish(self, here: _Context, blocks: list[Block]) -> None:
        """Add the run to `blocks`, unless it is blank, and begin the next."""
        raw = "".join(self.texts)
        text = re.sub(r"[ \t]+\n", "\n", raw).strip() if here.is_pre else " ".join(raw.split())
        if text or self.embeds:
            links, embeds = tuple(self.links), tuple(self.embeds)
            kind = here.slot, here.tag, self.linked, here.is_content, here.is_about
            blocks.append(Block(text, links, embeds, *kind))
        self.texts, self.linked, self.links, self.embeds = [], 0, [], []


def read_blocks(content: Content) -> Reading:
    """Return the title and every block, of content and of template, in document order."""
    url, document, (marks, _) = content
    mark_exponents(document)
    blocks: list[Block] = []
    run = _Run(Targets(document, url))
    # Of each open element: the children to come, their context, and whether it ends a block.
    stack: list[tuple[Iterator[Node], _Context, bool]] = [(iter(document), _OUTERMOST, False)]
    while stack:
        nodes, here, ends_block = stack[-1]
        for node in nodes:
            if type(node) is Text:
                run.texts.append(text := node.data)
                if here.is_link:
                    run.linked += len(text.strip())
            elif type(node) is Element and (tag := node.tag) != "head":
                if tag in _STYLES and node not in marks:
                    stack.append((iter(node), here, False))
                    break
                is_link = tag == "a" and node.attr("href") is not None
                inner = _enter(here, tag, node.attr("class"), marks.get(node), is_link=is_link)
                if inner.ends_block and (run.texts or run.links or run.embeds):
                    run.finish(here, blocks)
                if tag in _WITH_ADDRESSES:
                    run.note_address(node)
                stack.append((iter(node), inner, inner.ends_block))
                break
        else:
            stack.pop()
            if ends_block and (run.texts or run.links or run.embeds):
                run.finish(here, blocks)
    return Reading(title_of(document) or "", blocks)


def mark_exponents(document: Document) -> None:
    """Write ten squared as `10^2`, and a number's base as `10_2`. Both would read as 102."""
    for raised in document.select("sup, sub"):
        before, is_power = raised.previous_sibling, raised.tag == "sup"
        last = before.text[-1:] if isinstance(before, Text | Element) else ""
        if _NUMBER.match(raised.text) and (last.isalnum() if is_power else last.isdigit()):
            raised.insert(0, Text("^" if is_power else "_"))


@lru_cache(maxsize=4096)  # A site's pages nest the same few elements in the same few ways.
def _enter(
    outer: _Context, tag: str, classes: str | None, mark: bool | None, *, is_link: bool
) -> _Context:
    is_content = outer.is_content if mark is None else mark
    step, is_about = _step(tag, "" if tag in ("html", "body") else classes or "")
    is_block = tag not in INLINE_TAGS or is_content != outer.is_content
    if outer.is_pre and tag != "br":
        is_block = False
    return _Context(
        outer.slot[-300:] + step if is_block else outer.slot,
        tag if is_block and outer.tag not in HEADING_LEVELS else outer.tag,
        is_content,
        is_about=is_content == outer.is_content and (outer.is_about or (is_about and is_block)),
        is_link=outer.is_link or is_link,
        is_pre=outer.is_pre or tag == "pre",
        ends_block=is_block,
    )


@lru_cache(maxsize=4096)
def _step(tag: str, classes: str) -> tuple[str, bool]:
    """Return an element's step in a slot's path, and whether it holds a byline or the like."""
    name = re.sub(r"\d\d+", "", next(iter(classes.split()), ""))[:40]
    return f"/{tag}.{name}", tag in _ABOUT_TAGS or bool(_ABOUT_CLASS.search(name))
