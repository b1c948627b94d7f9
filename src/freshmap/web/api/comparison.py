"""The index set against an old version. Only whoever starts the server can name that version."""

from dataclasses import dataclass

from freshmap.records import Redirect
from freshmap.web.api.findings import Current, Outcome, outcome, some_findings, to_download
from freshmap.web.queries import findings as queries
from freshmap.web.queries.filters import Paging
from freshmap.web.queries.findings import FindingQuery, FindingRow
from freshmap.web.responses import Download, columns
from freshmap.web.view import Paged, View, Wait, not_found


@dataclass(frozen=True)
class Comparison(Outcome, Paged):
    """`against` is the old version's address. `redirects` would mend what was lost."""

    items: list[FindingRow]
    against: str | None
    redirects: list[Redirect]


def comparison(view: View, query: FindingQuery, paging: Paging, wait: Wait = False) -> Comparison:
    """What the site has lost since the version that `serve --against` names."""
    _require_old_version(view)
    report, age = view.comparison(wait)
    return Comparison(
        against=queries.against(report) if report else None,
        redirects=queries.redirects(report) if report else [],
        **columns(some_findings(report, age, query, paging)) | columns(outcome(report, age, None)),
    )


def comparison_csv(view: View, query: FindingQuery, wait: Current = True) -> Download:
    """All the comparison's findings that pass the filters."""
    _require_old_version(view)
    found = queries.findings(to_download(view.comparison, wait), query)
    return Download("comparison", FindingRow, found)


def redirects_csv(view: View, wait: Current = True) -> Download:
    """The redirects that would mend what the comparison found lost."""
    _require_old_version(view)
    return Download("redirects", Redirect, queries.redirects(to_download(view.comparison, wait)))


def _require_old_version(view: View) -> None:
    if not view.has_old_version:
        raise not_found("There is no old version to compare with. Serve again with --against OLD.")
