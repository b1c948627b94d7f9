"""A page's text as blocks, with their links and images, for diffs."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from turbohtml import Document, Element, Text

from freshmap.models import Block, Reading
from freshmap.parse.content.document import Content
from freshmap.parse.content.regions import Regions
from freshmap.parse.links.resolve import Targets, as_stored
from freshmap.parse.text import (
    HEADING_LEVELS,
    INLINE_TAGS,
    title_of,
)
from freshmap.parse.tree import walk

_NUMBER = re.compile(r"[-+−]?\d")
_EMBEDS = {"img", "iframe", "video", "audio", "embed", "source"}
_ABOUT_TAGS = {"footer", "address"}
_ABOUT_CLASS = re.compile(r"meta|byline|author|post-info|posted|tags|categor|reading-?time", re.I)


@dataclass(slots=True)
class _Context:
    """The state that an open element passes on to its children."""

    slot: str
    tag: str  # Of the nearest block.
    is_content: bool
    is_about: bool = False
    is_link: bool = False
    is_pre: bool = False
    is_read: bool = True
    ends_block: bool = False


@dataclass(slots=True)
class _Run:
    texts: list[str] = field(default_factory=list)
    linked: int = 0
    links: list[str] = field(default_factory=list)
    embeds: list[str] = field(default_factory=list)


def read_blocks(content: Content) -> Reading:
    """Return the title and every block, of content and of template, in document order."""
    url, document, regions = content
    mark_exponents(document)
    targets, blocks = Targets(document, url), []
    stack, run = [_Context("", "", is_content=False)], _Run()
    for node in walk(document):
        here = stack[-1]
        if isinstance(node, Text) and here.is_read:
            run.texts.append(node.text)
            run.linked += len(node.text.strip()) if here.is_link else 0
            continue
        if isinstance(node, Element):
            stack.append(_enter(node, here, regions))
            is_boundary = stack[-1].ends_block
        elif node is None:
            is_boundary = stack.pop().ends_block
        else:
            continue
        if is_boundary and (run.texts or run.links or run.embeds):
            blocks += _finish(run, here)
            run = _Run()
        if node is not None and stack[-1].is_read:
            _note_addresses(node, run, url, targets)
    return Reading(title_of(document) or "", blocks)


def mark_exponents(document: Document) -> None:
    """Write ten squared as `10^2`, and a number's base as `10_2`. Both would read as 102."""
    for raised in document.select("sup, sub"):
        before, is_power = raised.previous_sibling, raised.tag == "sup"
        last = before.text[-1:] if isinstance(before, Text | Element) else ""
        if _NUMBER.match(raised.text) and (last.isalnum() if is_power else last.isdigit()):
            raised.insert(0, Text("^" if is_power else "_"))


def _enter(element: Element, outer: _Context, regions: Regions) -> _Context:
    tag = element.tag
    if not outer.is_read or tag == "head":
        return _Context(outer.slot, outer.tag, outer.is_content, is_read=False)
    is_content = regions.marks.get(element, outer.is_content)
    classes = "" if tag in ("html", "body") else element.attr("class") or ""
    step, is_about = _step(tag, classes)
    is_block = tag not in INLINE_TAGS or is_content != outer.is_content
    if outer.is_pre and tag != "br":
        is_block = False
    return _Context(
        outer.slot[-300:] + step if is_block else outer.slot,
        tag if is_block and outer.tag not in HEADING_LEVELS else outer.tag,
        is_content,
        is_about=is_content == outer.is_content and (outer.is_about or (is_about and is_block)),
        is_link=outer.is_link or (tag == "a" and element.attr("href") is not None),
        is_pre=outer.is_pre or tag == "pre",
        ends_block=is_block,
    )


@lru_cache(maxsize=4096)
def _step(tag: str, classes: str) -> tuple[str, bool]:
    """Return an element's step in a slot's path, and whether it holds a byline or the like."""
    name = re.sub(r"\d\d+", "", next(iter(classes.split()), ""))[:40]
    return f"/{tag}.{name}", tag in _ABOUT_TAGS or bool(_ABOUT_CLASS.search(name))


def _note_addresses(element: Element, run: _Run, url: str, targets: Targets) -> None:
    if element.tag in ("a", "area") and (href := element.attr("href")):
        target = targets.of(as_stored(href)) or href
        if target != url:  # Anchors within a page are often generated afresh.
            run.links.append(target + "".join(href.strip().partition("#")[1:]))
    elif element.tag in _EMBEDS and (src := element.attr("src")):
        run.embeds.append(src if src.startswith("data:") else targets.of(as_stored(src)) or src)


def _finish(run: _Run, context: _Context) -> list[Block]:
    raw = "".join(run.texts)
    text = re.sub(r"[ \t]+\n", "\n", raw).strip() if context.is_pre else " ".join(raw.split())
    if not text and not run.embeds:
        return []
    return [
        Block(
            text,
            tuple(run.links),
            tuple(run.embeds),
            slot=context.slot,
            tag=context.tag,
            linked=run.linked,
            is_content=context.is_content,
            is_about=context.is_about,
        )
    ]
