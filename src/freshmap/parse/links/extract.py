"""Finding a page's links: their targets, their regions, and which of them are actions."""

from itertools import compress, count

from turbohtml import Document

from freshmap.models import Links, Role
from freshmap.parse.actions.links import action_links, doubtful_links
from freshmap.parse.content.regions import Regions
from freshmap.parse.links.columns import (
    LINK_TAGS,
    add_styles,
    link_elements,
    places_of,
    read_columns,
)
from freshmap.parse.links.menus import LEAST_LINKS, read_menu, repeated_menus
from freshmap.parse.links.resolve import Targets
from freshmap.settings import Settings


def find_links(
    document: Document, targets: Targets, regions: Regions, settings: Settings, *, nofollow: bool
) -> tuple[Links, dict[str, str]]:
    """Return a page's links in no order, and the evidence against each target that is an action.

    The first `max_links` and one are sure to be among them.
    """
    found, limit = link_elements(document), settings.max_links
    boxes = repeated_menus(document, regions) if LEAST_LINKS <= len(found) <= limit else []
    menus = [read_menu(box, targets, nofollow=nofollow) for box in boxes]
    menu_lines = []
    for box, menu in zip(boxes, menus, strict=True):
        start = found.index(next(box.iter_elements(LINK_TAGS)))
        menu_lines += menu.lines_of(found[start : start + menu.size])
        del found[start : start + menu.size]

    own = read_columns(document, found, limit, nofollow=nofollow)
    content = regions.content_elements((*LINK_TAGS, *add_styles(document, own)))
    in_content = [1 if element in content else 0 for element in own.elements]
    places, lines, roles, labels = own.places, own.lines + menu_lines, own.roles, own.labels
    urls = targets.of_all(own.hrefs)
    doubtful = {
        places[nth]: (own.elements[nth], own.texts[nth], urls[nth])
        for nth in doubtful_links(document, own.anchors, own.texts, urls)
    }

    for box, menu, place in zip(boxes, menus, places_of(document, boxes), strict=True):
        menu_urls = menu.targets_on(targets)
        places += [place + x for x in menu.places]
        in_content += [0] * len(menu.labels)
        roles += menu.roles
        labels += menu.labels
        urls += menu_urls
        anchors = box.select("a[href]") if menu.doubtful else []
        for nth, text in menu.doubtful.items():
            doubtful[place + menu.places[nth]] = anchors[nth], text, menu_urls[nth]

    suspects = {} if settings.allow_actions else action_links(targets.url, doubtful)
    for nth in compress(count(), map(suspects.__contains__, places)) if suspects else ():
        roles[nth] = Role.MENTION.value
    actions = {doubtful[place][2] or "": evidence for place, evidence in suspects.items()}
    return Links(places, lines, in_content, roles, labels, urls), actions
