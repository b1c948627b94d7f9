"""The screens. Each is a function from the API's answers to the context of the template that has
its name. A screen is decided by its address alone, and changed only by links and GET forms.
"""

from collections.abc import Callable
from typing import Any

from freshmap.web.screens import audit, lists, pages, structure, summary

SCREENS: dict[str, Callable[..., dict[str, Any]]] = {
    "/": summary.overview,
    "/findings": audit.findings,
    "/findings/{id}": audit.problem,
    "/alerts": lists.alerts,
    "/changes": lists.changes,
    "/changes/{id}": lists.change,
    "/urls": lists.urls,
    "/page": pages.page,
    "/document": pages.document,
    "/links": lists.links,
    "/map": structure.site_map,
    "/sitemaps": structure.sitemaps,
    "/compare": audit.compare,
}
