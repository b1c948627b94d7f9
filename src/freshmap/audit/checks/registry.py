"""Every built-in check, by the heading that the docs list it under.

To add a check, put a function with the `@check` decorator in one of these modules.
"""

from types import ModuleType

from freshmap.audit.check import Check
from freshmap.audit.checks import (
    anchors,
    duplicates,
    indexing,
    links,
    misplaced,
    pages,
    sitemaps,
    structure,
)


def _checks_in(*modules: ModuleType) -> list[Check]:
    return [x for module in modules for x in vars(module).values() if isinstance(x, Check)]


GROUPS = {
    "Links": _checks_in(links, anchors, misplaced, structure),
    "Indexing": _checks_in(indexing),
    "Duplicates": _checks_in(duplicates),
    "Pages": _checks_in(pages),
    "Sitemaps": _checks_in(sitemaps),
}
CHECKS = [check for group in GROUPS.values() for check in group]
