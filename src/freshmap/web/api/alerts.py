"""Alerts, incidents among them."""

from dataclasses import dataclass
from typing import Annotated

from freshmap.alerts.queries import store
from freshmap.records import Alert, AlertKind
from freshmap.web.queries.filters import Paging, Site
from freshmap.web.responses import Download
from freshmap.web.view import Paged, View


@dataclass(frozen=True, kw_only=True)
class AlertQuery:
    site: Site = None
    open: Annotated[bool, "Only those that are open."] = False
    kind: Annotated[AlertKind | None, "Only those of this kind."] = None


@dataclass(frozen=True)
class Alerts(Paged):
    items: list[Alert]


def alerts(view: View, query: AlertQuery, paging: Paging) -> Alerts:
    """The open alerts by the rank of their pages, then those that closed within 30 days."""
    found = listed(view, query)
    return Alerts(len(found), paging.offset, paging.limit, found[paging.rows])


def alerts_csv(view: View, query: AlertQuery) -> Download:
    """All the alerts that pass the filters."""
    return Download("alerts", Alert, listed(view, query))


def listed(view: View, query: AlertQuery) -> list[Alert]:
    found = store.listing(view.db, view.now, query.site, only_open=query.open)
    return [alert for alert in found if query.kind in (None, alert.kind)]
