"""The screens that are one list each."""

from dataclasses import dataclass
from typing import Any

from freshmap.web.api import alerts as alerts_api
from freshmap.web.api import changes as changes_api
from freshmap.web.api import links as links_api
from freshmap.web.api import urls as urls_api
from freshmap.web.queries.changes import ChangeQuery
from freshmap.web.queries.filters import Paging, Site
from freshmap.web.queries.links import LinkQuery
from freshmap.web.queries.urls import Sort, UrlQuery
from freshmap.web.view import View


@dataclass(frozen=True, kw_only=True)
class UrlsByRank(UrlQuery):
    sort: Sort = "-rank"


def urls(view: View, query: UrlsByRank, paging: Paging) -> dict[str, Any]:
    if query.coverage:  # The API would wait for the groups, and a screen says that it is waiting.
        counts, age = view.counts()
        if counts is None:
            return {"query": query, "urls": urls_api.Urls(0, 0, paging.limit, [], age)}
    return {"query": query, "urls": urls_api.urls(view, query, paging)}


def links(view: View, query: LinkQuery, paging: Paging) -> dict[str, Any]:
    return {"query": query, "links": links_api.links(view, query, paging)}


def changes(view: View, query: ChangeQuery, paging: Paging) -> dict[str, Any]:
    return {"query": query, "changes": changes_api.changes(view, query, paging)}


def change(view: View, id: changes_api.ChangeId, site: Site = None) -> dict[str, Any]:  # noqa: A002
    return {"change": changes_api.change(view, id)}


def alerts(view: View, query: alerts_api.AlertQuery, paging: Paging) -> dict[str, Any]:
    answer = alerts_api.alerts(view, query, paging)
    return {"query": query, "alerts": answer, "crawls": view.crawls(query.site)}
