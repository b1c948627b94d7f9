"""The JSON API. Each function's annotations give its parameters, and its docstring goes to OpenAPI.

The screens call these same functions, so a screen never shows what the API lacks.
"""

from collections.abc import Callable

from freshmap.web.api import (
    alerts,
    changes,
    comparison,
    findings,
    links,
    overview,
    pages,
    sitemaps,
    structure,
    urls,
)

ENDPOINTS: dict[str, Callable[..., object]] = {
    "/api/status": overview.status,
    "/api/overview": overview.overview,
    "/api/problems": findings.problems,
    "/api/problems.csv": findings.problems_csv,
    "/api/problems/{id}": findings.problem,
    "/api/findings": findings.findings,
    "/api/findings.csv": findings.findings_csv,
    "/api/urls": urls.urls,
    "/api/urls.csv": urls.urls_csv,
    "/api/page": pages.page,
    "/api/document": pages.document,
    "/api/dom": pages.dom,
    "/api/links": links.links,
    "/api/links.csv": links.links_csv,
    "/api/changes": changes.changes,
    "/api/changes.csv": changes.changes_csv,
    "/api/changes/{id}": changes.change,
    "/api/alerts": alerts.alerts,
    "/api/alerts.csv": alerts.alerts_csv,
    "/api/map": structure.site_map,
    "/api/sitemaps": sitemaps.sitemaps,
    "/api/comparison": comparison.comparison,
    "/api/comparison.csv": comparison.comparison_csv,
    "/api/redirects.csv": comparison.redirects_csv,
}
