"""The sitemaps, set against the links."""

from dataclasses import dataclass

from freshmap.web.background import Age
from freshmap.web.queries import activity, figures
from freshmap.web.queries.filters import Site
from freshmap.web.view import View, Wait

_MOST_FILES = 500


@dataclass(frozen=True)
class CoverageCounts:
    """Of the `listed` URLs, `both` are indexable and reachable, and `unfit` are not indexable.

    `orphan` and `unlisted` count the URLs that the audit finds as `sitemap-orphan` and
    `sitemap-missing`.
    """

    listed: int = 0
    both: int = 0
    orphan: int = 0
    unfit: int = 0
    unlisted: int = 0


@dataclass(frozen=True)
class Sitemaps:
    """`files` holds the first 500 of `file_count`. `age` is that of `counts`.

    `unchecked` names the groups that the audit could not check, each with the reason.
    """

    files: list[activity.SitemapFile]
    file_count: int
    counts: CoverageCounts | None
    unchecked: dict[str, str]
    age: Age


def sitemaps(view: View, site: Site = None, wait: Wait = False) -> Sitemaps:
    """Sitemap files, and listed against reachable. /api/urls?coverage= lists each group."""
    chosen = view.site_id(site)
    counts, age = view.counts(wait)
    files, total = activity.sitemap_files(view.db, chosen, _MOST_FILES)
    if counts is None:
        return Sitemaps(files, total, None, {}, age)
    coverage = CoverageCounts(**figures.tally(counts, "coverage", chosen))
    return Sitemaps(files, total, coverage, figures.unchecked(counts, chosen), age)
