"""The two screens of one page: its summary, and its document beside its DOM."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from markupsafe import Markup, escape
from starlette.exceptions import HTTPException

from freshmap.records import Element
from freshmap.web.api import changes, findings, links
from freshmap.web.api import pages as api
from freshmap.web.queries.changes import ChangeQuery
from freshmap.web.queries.filters import Paging, Site
from freshmap.web.queries.findings import FindingQuery
from freshmap.web.queries.links import LinkQuery
from freshmap.web.screens import charts
from freshmap.web.view import View

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Offset = Annotated[int, "How many to skip."]
Read = Annotated[bool, "Read the page even if it is large."]
_LARGE_PAGE = 1_000_000  # Bytes. Each million takes about half a second to read.
_FEW = Paging(limit=8)
_ELEMENTS, _CHARACTERS = 2000, 40_000  # On one screen.


class Branch(NamedTuple):
    """An element of the DOM's tree. `ends` counts the branches that end with it."""

    element: Element
    has_children: bool
    is_open: bool
    ends: int


def page(view: View, url: api.Address, site: Site = None, offset: Offset = 0) -> dict[str, Any]:
    known, its_own = api.facts(view, url), FindingQuery(url=url, repeats=True)
    return {
        "page": known,
        "findings": findings.findings(view, its_own, Paging(offset, _FEW.limit)),
        "changes": changes.changes(view, ChangeQuery(url=url), _FEW),
        "links": links.links(view, LinkQuery(source=url, region="content"), _FEW),
        "visits": charts.ttl_steps(known.history) if any(x.ttl for x in known.history) else None,
    }


def document(
    view: View, url: api.Address, site: Site = None, offset: Offset = 0, read: Read = False
) -> dict[str, Any]:
    known = api.facts(view, url)
    if (known.size or 0) > _LARGE_PAGE and not read:
        return {"page": known, "elements": None, "document": None}
    elements = api.dom(view, url, offset, _ELEMENTS)
    branches = _branches(elements.items)
    context: dict[str, Any] = {"page": known, "elements": elements, "branches": branches}
    try:
        text = api.document(view, url)
    except HTTPException as refusal:  # A stub has a DOM, even if it leads to no document.
        return context | {"document": None, "why": refusal.detail}
    shown = text.markdown
    if len(shown) > _CHARACTERS:
        shown = shown[:_CHARACTERS].rsplit("\n", 1)[0]
    prose = Markup(_markdown().render(shown))
    return context | {"document": text, "prose": prose, "shown": len(shown)}


def _branches(elements: Sequence[Element]) -> Iterator[Branch]:
    """Lay a tree out flat, as a page may nest more deeply than a template can recurse."""
    by_id = {x.id: x for x in elements}
    words = (x for x in elements if x.region == "content" and x.text and x.tag != "title")
    opened, step = set(), next(words, elements[0] if elements else None)
    while step:  # The way down to the first words of the content.
        opened.add(step.id)
        step = by_id.get(step.parent or 0)
    above: list[int] = []
    for element, following in zip(elements, [*elements[1:], None], strict=False):
        parent, depth = following and following.parent, len(above)
        if parent == element.id:
            above.append(element.id)
        while above and above[-1] != parent:
            above.pop()
        yield Branch(
            element, parent == element.id, element.id in opened, max(depth - len(above), 0)
        )


@cache
def _markdown() -> "MarkdownIt":
    """A renderer that escapes HTML, and makes no link, image, style or heading of crawled text."""
    from markdown_it import MarkdownIt

    renderer = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    rules = {
        "link_open": lambda _: "<u>",
        "link_close": lambda _: "</u>",
        "image": lambda token: f"<i>[Image: {escape(token.content)}]</i>",
        "heading_open": lambda token: f'<p class="heading {token.tag}">',
        "heading_close": lambda _: "</p>",
        "th_open": lambda _: "<th>",
        "td_open": lambda _: "<td>",
    }
    for name, rule in rules.items():
        renderer.add_render_rule(name, lambda _, tokens, n, *__, rule=rule: rule(tokens[n]))
    return renderer
