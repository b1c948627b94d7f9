"""Choosing the passages of a page that make its document.

The first of these that applies to a passage wins:
1. the user's selectors;
2. furniture, such as an edit link, is left out;
3. what the markup is sure of is kept, since a missed edit costs more than a false alarm;
4. the scorer decides.

Of what is kept, a second copy is then left out, except in a manual.
"""

from turbohtml import Document, Element

from freshmap.parse.content.copies import find_copies
from freshmap.parse.content.furniture import find_furniture, is_step
from freshmap.parse.content.outline import Page, Part
from freshmap.parse.content.passages import Box, read_boxes
from freshmap.parse.content.regions import Regions, find_regions, select_all
from freshmap.parse.content.shown import keep_shown, show_streamed
from freshmap.parse.content.sure import sure_passages
from freshmap.parse.text import spaced
from freshmap.settings import Settings

# On a plain page, the least chance for what is outside the content regions, and for links round an
# article that no `main` marks.
_TO_JOIN, _FOR_A_MENU = 0.4, 0.6
_LITTLE = 500  # Bytes. A region so small does not hold the article.
_LONGEST_NOTICE = 300  # Characters.
_IN_A_SIDEBAR = "nav, ul, ol, form, button, iframe, h1, h2, h3, h4"
_NO_NOTICES = (
    "[class*='side' i], [id*='side' i], [class*='widget' i], [class~='ad'], [class*='advert' i]"
)
_NAVIGATION = "nav, [role='navigation']"
_CONTENTS = ":is([class*='toc' i], [id*='toc' i], [role='doc-toc'], [aria-label*='contents' i])"


def select_document(document: Document, settings: Settings) -> Regions:
    """Edit the tree to what a reader sees, and mark its document. `settings` are the URL's own."""
    regions, page = read_page(document, settings)
    if page is None:
        return regions
    kept = sure_passages(page)
    if doubtful := [box for box in page.passages if box not in kept and may_be_kept(box, page)]:
        kept.update(_likely(page, kept, doubtful))
    if not page.is_manual:
        kept.difference_update(find_copies([box for box in page.passages if box in kept]))
    return regions._replace(marks=_marks(page, kept) | regions.marks)


def read_page(document: Document, settings: Settings) -> tuple[Regions, Page | None]:
    """Return the marks that are settled, and the passages to choose among, if there is a choice."""
    show_streamed(document)
    regions = find_regions(document, settings, (), nested=True)  # A document may reach in there.
    is_chosen = bool(select_all(document, settings.content_selector))
    left_out = set(select_all(document, settings.template_selector))
    body, marks = document.select_one("body"), regions.marks
    left_out.update(() if body is None else find_furniture(body))
    keep_shown(document)
    if body is None or is_chosen or not any(marks.values()):
        return regions, None
    for menu in body.select(_NAVIGATION):
        if marks.get(menu) is False and menu not in left_out:
            if _is_the_page(menu):
                del marks[menu]
            else:
                left_out.add(menu)
    for aside in body.select("aside"):
        if not marks.get(aside) and aside not in left_out and _is_a_notice(aside):
            marks.pop(aside, None)
            aside.attrs["role"] = "note"
    page = Page(document, read_boxes(body, marks, left_out), is_marked=regions.is_marked)
    return regions._replace(marks=dict.fromkeys(left_out, False)), page


def _is_the_page(menu: Element) -> bool:
    """Tell whether a `nav` is a table of contents that is nearly all of `main`."""
    main = menu.closest("main, [role='main']") if menu.matches(_CONTENTS) else None
    return main is not None and len(spaced(menu)) * 3 > len(spaced(main)) * 2


def _is_a_notice(aside: Element) -> bool:
    """Tell whether an `aside` is a few words for the reader, and no sidebar."""
    if aside.select_one(_IN_A_SIDEBAR) is not None or aside.matches(_NO_NOTICES):
        return False
    size = len(spaced(aside))
    return 2 * sum(len(spaced(link)) for link in aside.select("a")) < size < _LONGEST_NOTICE


def may_be_kept(box: Box, page: Page) -> bool:
    """Tell whether a passage is worth scoring."""
    if box.own_linked and is_step(box.text):
        return False
    if box.is_content or (page.is_manual and page.is_marked):
        return box.is_content
    is_much_outside = page.body.size - page.body.content > max(_LITTLE, page.body.content / 2)
    return is_much_outside and box.element.closest("footer") is None


def _likely(page: Page, sure: set[Box], doubtful: list[Box]) -> list[Box]:
    # These bring numpy, which many pages have no use for.
    from freshmap.parse.content.features import measure
    from freshmap.parse.content.scorer import best_cut, shipped_scorer

    chances = shipped_scorer().chances(measure(page, sure, doubtful))
    cut = best_cut(chances, [box.own_size for box in doubtful], sum(box.own_size for box in sure))
    pairs = zip(doubtful, chances.tolist(), strict=True)
    return [box for box, chance in pairs if chance > max(cut, _least_chance(box, page))]


def _least_chance(box: Box, page: Page) -> float:
    if not page.is_plain:
        return 0
    if not box.is_content:
        return 1 if page.parts.get(box) is Part.ASIDE else _TO_JOIN
    is_menu = not page.is_marked and box.own_linked * 2 > box.own_size
    return _FOR_A_MENU if is_menu and page.body.prose * 3 > page.body.size else 0


def _marks(page: Page, kept: set[Box]) -> dict[Element, bool]:
    """Mark the fewest elements that tell the kept passages, and the images among them."""
    holders: set[Box] = set()
    for box in reversed(page.boxes):
        if box.parent and (box in kept or box in holders):
            holders.add(box.parent)
    marks: dict[Element, bool] = {}
    is_kept: dict[Box | None, bool] = {None: False}
    for box in page.boxes:
        if box.text or box in kept:
            is_kept[box] = box in kept
        elif box in holders:
            is_kept[box] = box.is_content or not box.own_images
        elif box.size:
            is_kept[box] = False
        else:
            is_kept[box] = box.is_content and (not box.parent or is_kept[box.parent])
        if is_kept[box] != is_kept[box.parent]:
            marks[box.element] = is_kept[box]
    return marks
