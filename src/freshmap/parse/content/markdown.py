"""Rendering a page's main content as Markdown."""

import re
import secrets
from collections.abc import Iterable

from turbohtml import Element, Markdown, Text

_STYLE = Markdown(inline=Markdown.Inline(sup="^"))
# The renderer escapes more than it must, which would hide `sort_keys` from a search.
_NEEDLESS_MARKUP = re.compile(
    r"""
    (?=[\\&<`]) (?:  # A first look makes the scan several times faster.
      (?<=[^\W_]) \\ (?=_[^\W_])
    | (?<=\d) \\ (?=\.\d)
    | (?P<space> &\#160; )
    | (?<![\w*]) <(?P<tag>em|strong)> (?P<words>\w(?:[\w -]*\w)?) </(?P=tag)> (?![\w*])
    | (?P<table> <table>.*</table> )
    | (?P<literal> \\. | (?P<ticks>`++) (?:[^`]++|(?!(?P=ticks)(?!`))`++)*+ (?P=ticks) )
    )
    """,
    re.VERBOSE,
)
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def render(root: Element, cuts: Iterable[Element]) -> list[str]:
    """Return the Markdown of a tidied tree, in pieces: a new one starts at each of `cuts`."""
    # Render the page once, with a random marker before each cut to split at.
    cut = f"cut{secrets.token_hex(16)}"
    for element in cuts:
        element.insert_before(Element("p", children=[Text(cut)]))
    # The renderer would escape TeX, so a marker stands for each formula too.
    mark, formulas = f"tex{secrets.token_hex(16)}", []
    for place, formula in enumerate(root.select("math:not(pre *, code *)")):
        formulas.append(_inert(formula))
        formula.replace_with(Text(f"{mark}{place}x"))
    pieces = re.split(f"^.*{cut}.*$", root.to_markdown(_STYLE), flags=re.MULTILINE)
    return [re.sub(rf"{mark}(\d+)x", lambda x: formulas[int(x[1])], _clean(y)) for y in pieces]


def _inert(formula: Element) -> str:
    """Return a formula's TeX, spaced so that Markdown finds no tag, link or cell in it."""
    tex = re.sub(r"<(?=\S)|\](?=[(\[:])", r"\g<0> ", _CONTROLS.sub("", formula.text))
    if formula.closest("table") is not None:
        tex = tex.replace("\\|", "\\Vert ").replace("|", "\\vert ")
    return tex.replace("`", "'")


def _clean(markdown: str) -> str:
    return _NEEDLESS_MARKUP.sub(_plain, _CONTROLS.sub("", markdown)).strip()


def _plain(found: re.Match[str]) -> str:
    if found["tag"]:
        stars = "*" if found["tag"] == "em" else "**"
        return stars + found["words"] + stars
    if found["table"]:
        return re.sub("(?:&#10;| )+", " ", found["table"])
    return " " if found["space"] else found["literal"] or ""
