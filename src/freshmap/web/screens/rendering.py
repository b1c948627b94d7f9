"""Filling in the templates. Jinja escapes all text, so what was crawled is never markup."""

from collections.abc import Mapping
from functools import cache, partial
from http import HTTPStatus
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from freshmap.common.formatting import counted, excerpt, is_code
from freshmap.freshness.schedule import format_duration
from freshmap.records import AlertKind, ChangeKind, LinkState, Severity, State, WhyNot, timestamp
from freshmap.urls import is_web, readable
from freshmap.web.api import alerts
from freshmap.web.queries import activity
from freshmap.web.responses import Error
from freshmap.web.screens import wording
from freshmap.web.screens.address import Address
from freshmap.web.view import View

_FILTERS: tuple[Any, ...] = (
    *(counted, format_duration, timestamp, wording.clip, excerpt, wording.label),
    *(wording.moment, wording.number, wording.percent, readable, wording.relative),
    *(wording.size, wording.status_tone, wording.tone, wording.with_code),
)
_CHOICES = AlertKind, ChangeKind, LinkState, Severity, State, WhyNot


def render_screen(
    name: str, view: View, address: Address, context: Mapping[str, Any]
) -> HTMLResponse:
    site, crawl = address.value("site") or None, activity.crawl(view.db)
    sites = list(dict.fromkeys(view.sites.values()))
    frame = {
        "sites": sites,
        "version": view.version,
        "is_crawling": bool(crawl and crawl.running),
        "open_alerts": len(alerts.listed(view, alerts.AlertQuery(site=site, open=True))),
        "now": view.now,
        "short": partial(wording.shortened, sites=[site] if site else sites),
    }
    return _render(name, {"address": address, **frame, **context})


def render_error(address: Address, error: Error, headers: Mapping[str, str] | None) -> HTMLResponse:
    name = "token" if error.status == HTTPStatus.UNAUTHORIZED else "error"
    if name == "error":  # Its parameters may be at fault, so no link carries them on.
        address = Address(address.path)
    frame = {"sites": [], "version": "", "is_crawling": False, "open_alerts": 0}
    return _render(name, {"address": address, "error": error, **frame}, error.status, headers)


def _render(
    name: str, context: Mapping[str, Any], status: int = 200, headers: Any = None
) -> HTMLResponse:
    text = _environment().get_template(f"{name}.html").render(context)
    return HTMLResponse(text.encode(errors="replace"), status, headers)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("freshmap.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.tests.update(web=is_web, code=is_code)
    environment.globals.update(
        {kind.__name__: list(map(str, kind)) for kind in _CHOICES},
        VERDICTS=wording.VERDICTS,
        COVERAGE=wording.COVERAGE,
    )
    return environment
