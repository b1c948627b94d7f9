"""Editing a page's tree down to what a reader can see or open, without running its scripts."""

import re
from collections.abc import Iterator

from turbohtml import Comment, Document, Element, Node, Text

from freshmap.parse.text import HEADINGS, NEVER_CONTENT, is_permalink, spaced

# The one list of what text, Markdown and blocks all skip.
_SKIPPED = (
    f"{', '.join(sorted(NEVER_CONTENT))}, noscript, noembed, noframes, svg, canvas, input, select,"
    " datalist, textarea, col, colgroup, td.linenos, span.linenos, [hidden],"
    " :is(video, audio, object) > :not(source, embed)"
)
_PERMALINKS = "a.headerlink, a.hash-link, a.header-anchor, a.anchor-link"
_SEGMENT_ID = re.compile(r"(.*)S:([0-9a-f]+)")
_OPENS = re.compile(r"(?<![a-z])tabs?(?!le)|accordion|collaps|panel|faq|answer|spoiler", re.I)
_CONTROLS = ("aria-controls", "data-target", "data-bs-target")
_SHORTEST_FALLBACK = 400  # Characters. A shorter `noscript` only asks for scripts.
_LONGEST_PLACEHOLDER = 100
_LAZY = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_ANY_LAZY = re.compile(r"data-[\w-]*src")
_PRICE = re.compile(r"[$£€¥₹] ?\d|\d ?(?:[$£€¥₹円元]|kr\b|zł)|[.,]\d\d [A-Z]{3}\b(?<!LTS)")
_FORMULA_BOXES = ".katex-display, .katex, mjx-container, .mwe-math-element"
_MATHJAX_OUTPUT = "[class^='MathJax'], .mjx-chtml"
_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$")
_MAY_BE_CUSTOM = ":not(a, span, div, li, p, code, em, td, tr, ul)"  # No selector names them all.
_INPUT_BUTTONS = "input[value]:is([type='submit' i], [type='button' i]):not([role='search'] *)"
_LAID_APART = ":is(span, a, label, time, small)"


def show_streamed(document: Document) -> None:
    """Put what React streams into hidden boxes in place of its fallback, as its script would."""
    segments = document.select("[id*='S:']:is([hidden], table[hidden] *)")
    if not segments:
        return
    slots = {slot.attr("id"): slot for slot in document.select("template[id]")}
    for segment in segments:
        if not (named := _SEGMENT_ID.fullmatch(segment.attr("id") or "")):
            continue
        found = (slots.pop(f"{named[1]}{kind}:{named[2]}", None) for kind in "BP")
        slot = next((x for x in found if x is not None and segment not in x.ancestors), None)
        if slot is not None and slot.parent is None:
            segment.extract()  # Its slot was part of a fallback.
        elif slot is not None:
            if "B:" in (slot.attr("id") or ""):
                _remove_fallback(slot)
            slot.replace_with(*segment.children)
        else:
            segment.attrs.pop("hidden", None)
            main = document.select_one("main")
            if main is not None and segment not in (main, *main.ancestors):
                main.append(segment)


def _remove_fallback(slot: Element) -> None:
    """Remove all up to the comment that closes a boundary. Boundaries nest."""
    depth, after = 0, list(slot.next_siblings)
    for place, node in enumerate(after):
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
            if depth < 0:
                fallback = after[:place]
                break
    else:  # A minifier has taken the comments, so what follows may be the page's own.
        first = [node for node in after if isinstance(node, Element)][:1]
        fallback = [x for x in first if _may_be_a_fallback(x)]
    for node in fallback:
        node.extract()


def _may_be_a_fallback(element: Element) -> bool:
    holds_a_slot = element.tag == "template" or element.select_one("template") is not None
    return not holds_a_slot and len(spaced(element)) < _LONGEST_PLACEHOLDER


def keep_shown(document: Document) -> None:
    """Remove what no reader sees, and write formulas, images and labels as they are seen."""
    head, body = document.select_one("head"), document.select_one("body")
    if head is None or body is None:
        return
    head.extend(body.select("title:not(svg *, template *)"))  # A stray tag ends `head` early.
    _write_formulas(body)
    _load_images(body)
    _open_panels(body)
    _list_prices(body)
    for button in body.select(_INPUT_BUTTONS):
        button.tag = "button"
        button.set_text(button.attr("value") or "")
    for element in body.select(_SKIPPED):
        element.extract()
    for player in body.select("iframe, video, audio, object"):
        for fallback in [child for child in player.children if isinstance(child, Text)]:
            fallback.extract()
    for link in body.select(f"a[href^='#'], {_PERMALINKS}"):
        if _is_generated_permalink(link):
            link.extract()
    _part_words(body)


def _write_formulas(body: Element) -> None:
    """Leave one `math` element for each formula, which holds its TeX between dollar signs."""
    for formula in body.select("math, mjx-math[data-latex]"):
        source = formula.select_one("annotation[encoding*='tex' i]")
        tex = formula.attr("alttext") or formula.attr("data-latex") or ""
        box = formula
        for above in list(formula.ancestors)[:4]:
            box = above if isinstance(above, Element) and above.matches(_FORMULA_BOXES) else box
        if tex := tex if source is None else source.text:
            is_display = formula.attr("display") == "block" or box.has_class("katex-display")
            _write_tex(box, tex, is_display=is_display)
        else:  # MathML alone is read as its text.
            formula.remove("annotation, annotation-xml")
            box.replace_with(Text(spaced(formula)))
    if scripts := body.select("script[type^='math/tex']"):
        for output in body.select(_MATHJAX_OUTPUT):
            output.extract()
    for script in scripts:
        _write_tex(script, script.text, is_display="display" in (script.attr("type") or ""))
    for box in body.select(".math:not(:has(*)), .arithmatex:not(:has(*))"):
        if found := _DELIMITED.fullmatch(spaced(box)):
            box.set_text("")
            box.append(place := Element("span"))
            _write_tex(place, found[found.lastindex or 0], is_display=found.lastindex in (2, 3))


def _write_tex(place: Element, tex: str, *, is_display: bool) -> None:
    sign = "$$" if is_display else "$"
    tex = " ".join(re.sub(r"(?<!\\)%.*\n", "\n", tex).split())  # A comment ends with its line.
    if place.parent is not None:
        place.replace_with(Element("math", children=[Text(f"{sign}{tex}{sign}" if tex else "")]))


def _load_images(body: Element) -> None:
    """Put in `src` the address that a script would load."""
    for image in body.select("img:not(noscript *), iframe, video, source"):
        address = next(filter(None, map(image.attr, _LAZY)), None)
        if not address and (image.attr("src") or "data:").startswith("data:"):
            address = next(_other_addresses(image), None)
        if address:
            image.attrs["src"] = address


def _other_addresses(image: Element) -> Iterator[str]:
    """Return where else the address of an image may be, the likeliest first."""
    values = [image.attr(name) for name in _SOURCE_SETS]
    after = next((x for x in image.next_siblings if isinstance(x, Element)), None)
    if after is not None and after.tag == "noscript":
        values += [twin.attr("src") for twin in after.select("img")]
    values += [image.attr(name) for name in image.attrs if _ANY_LAZY.fullmatch(name)]
    if image.tag == "img" and (picture := image.closest("picture")) is not None:
        values += [x.attr(name) for x in picture.select("source") for name in _SOURCE_SETS]
    firsts = (words[0].rstrip(",") for value in values if (words := (value or "").split()))
    return (address for address in firsts if not address.startswith("data:"))


def _list_prices(body: Element) -> None:
    """Turn a drop-down that gives prices, such as those of a product's sizes, into a list."""
    for menu in body.select("select"):
        options = [spaced(option) for option in menu.select("option")]
        if any(map(_PRICE.search, options)):
            items = [Element("li", children=[Text(text)]) for text in options if text]
            menu.replace_with(prices := Element("ul", children=items))
            prices.attrs["class"] = "price"


def _open_panels(body: Element) -> None:
    """Show tabs and accordions, and the text that is served to readers without scripts."""
    for fallback in body.select("noscript:has(p, li, td)"):
        fallback.remove("script, style")
        if len(spaced(fallback)) >= _SHORTEST_FALLBACK:
            fallback.tag = "div"
    if not (hidden := body.select("[hidden]")):
        return
    opened = {(link.attr("href") or "")[1:] for link in body.select("a[href^='#']")}
    for name in _CONTROLS:
        for control in body.select(f"[{name}]"):
            opened.update((control.attr(name) or "").replace("#", "").split())
    for panel in hidden:
        if (panel.attr("id") or None) in opened or _is_panel(panel):
            del panel.attrs["hidden"]


def _is_panel(element: Element) -> bool:
    if element.matches("[hidden='until-found' i], [role='tabpanel'], [role='region']"):
        return True
    if element.tag not in ("div", "section", "dd"):
        return False
    before = next((x for x in element.previous_siblings if isinstance(x, Element)), None)
    if before is not None and before.matches(f"button, dt, :is({HEADINGS}):has(button)"):
        return True
    boxes = (x for x in (element, element.parent) if isinstance(x, Element))
    return any(_OPENS.search(box.attr("class") or "") for box in boxes)


def _is_generated_permalink(link: Element) -> bool:
    """Tell whether a link is a generator's permalink, and not a symbol that the author linked."""
    if not is_permalink(link):
        return len(spaced(link)) < 2 and link.matches(_PERMALINKS)
    if link.matches(_PERMALINKS) or spaced(link) in ("¶", "#", "§", "🔗"):
        is_permanent = link.closest("code, pre") is None and link.select_one("code") is None
    else:
        is_beside_a_name = link.closest(f"{HEADINGS}, dt, caption, figcaption") is not None
        is_permanent = is_beside_a_name and link.closest("code") is None
    if is_permanent and (heading := link.closest(HEADINGS)) is not None and not heading.attr("id"):
        heading.attrs["id"] = (link.attr("href") or "")[1:]  # Its anchor outlives the link.
    return is_permanent


def _part_words(body: Element) -> None:
    """Put a space between elements that only a style sheet sets apart."""
    for element in body.select(_MAY_BE_CUSTOM):
        if (element.tag == "button" or "-" in element.tag) and element.closest("pre, code") is None:
            element.insert_before(Text(" "))
            element.insert_after(Text(" "))
    for line_break in body.select("br:not(pre *)"):
        line_break.insert_after(Text(" "))
    for right in body.select(f"{_LAID_APART} + {_LAID_APART}:not(pre *, code *, .sig *)"):
        left = right.previous_sibling
        while isinstance(left, Comment):
            left = left.previous_sibling
        if isinstance(left, Element) and _are_apart(left, right):
            right.insert_before(Text(" "))


def _are_apart(left: Element, right: Element) -> bool:
    before, after = left.text, right.text
    if not re.fullmatch(r"[\w:%)!?][\w$£€¥₹(]", before[-1:] + after[:1]):
        return False
    if (len(before) == 1 and before.isalpha()) or min(before[-1], after[0]) >= "\u2e80":
        return False  # A drop capital, or a script that has no spaces.
    if not (before[-1].isalpha() and after[0].islower()):
        return True
    # Editors split a word where its style changes.
    is_styled = left.attr("style") is not None and right.attr("style") is not None
    return (
        not is_styled and not _is_word(left.previous_sibling) and not _is_word(right.next_sibling)
    )


def _is_word(node: Node | None) -> bool:
    return isinstance(node, Text) and any(map(str.isalpha, node.text))
