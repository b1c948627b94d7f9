"""The list of URLs."""

from dataclasses import dataclass

from freshmap.records import Url, moment_at
from freshmap.web.api.findings import Current
from freshmap.web.background import Age
from freshmap.web.queries import figures
from freshmap.web.queries import urls as queries
from freshmap.web.queries.filters import Paging
from freshmap.web.queries.urls import UrlQuery
from freshmap.web.responses import Download
from freshmap.web.view import Paged, View, Wait, finished


@dataclass(frozen=True)
class Urls(Paged):
    """The rows are live. `age` is that of the `coverage` group, if one is asked for."""

    items: list[Url]
    age: Age


def urls(view: View, query: UrlQuery, paging: Paging, wait: Wait = False) -> Urls:
    """URLs, with the verdict on each. `q` looks in addresses and titles."""
    covered, age = _covered(view, query, wait)
    items, total = queries.some(view.db, query, covered, paging, view.now)
    return Urls(total, paging.offset, paging.limit, items, age)


def urls_csv(view: View, query: UrlQuery, wait: Current = True) -> Download:
    """All the URLs that pass the filters."""
    covered, _ = _covered(view, query, wait)
    return Download("urls", Url, queries.every(view.db, query, covered, view.now))


def _covered(view: View, query: UrlQuery, wait: bool) -> tuple[list[int], Age]:
    """Return the ids that `coverage` names. An empty list would mislead, so they are waited for."""
    if query.coverage is None:
        return [], Age(False, moment_at(view.now), False, None)
    counts, age = view.counts(wait)
    if counts is None:
        counts = finished(result := view.counts(wait=True))
        age = result[1]
    return figures.covered(counts, query.coverage), age
