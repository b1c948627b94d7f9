"""The calls that audit an index."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from freshmap.api.crawling import Crawling
from freshmap.api.handle import Handle, identity, several
from freshmap.errors import UsageError
from freshmap.index import listings
from freshmap.settings import Sources

if TYPE_CHECKING:
    from freshmap.audit.custom.definition import Check
    from freshmap.audit.report import Report
    from freshmap.audit.run import Plan
    from freshmap.records import Progress

Location = str | os.PathLike[str]
UrlList = Location | Iterable[str] | None
Sites = str | Iterable[str] | None


class Auditing(Handle):
    def audit(
        self,
        *targets: Location,
        site: Sites = None,
        crawl: bool = False,
        base_url: str | None = None,
        url_list: UrlList = None,
        checks: Iterable[Check] = (),
        baseline: Location | None = None,
        against: Location | Handle | Iterable[str] | None = None,
        progress: Callable[[Progress], None] | None = None,
        **settings: Any,
    ) -> Report:
        """Run every check, and your own `checks`, over the index as it is.

        Given `targets` (URLs or a folder), crawl them first, assets included, and audit only them.
        With `url_list`, first fetch only its URLs; with `crawl`, the known sites again.
        What is in `baseline`, an earlier report in JSON, is left out. Settings are named as the
        flags are: `ignore=["deep-page"]`.

        With `against`, an old version (an index, a folder, a URL or a list of URLs), report only
        what the target, or else this index, has lost since. No index is changed.
        """
        from freshmap.audit.run import plan_audit

        sources = Sources.gather(settings)
        custom = checks if isinstance(checks, Iterable) else [checks]
        plan = plan_audit(sources, baseline, custom, partial(self._connected, "read"))
        if old := sources.settings().against if against is None else against:
            from freshmap.api.comparing.run import compare

            if url_list is not None or len(targets) > 1 or len(several(site)) > 1:
                raise UsageError(
                    "--against compares one URL, folder or index, and takes no --list."
                )
            new, named = next(iter(targets), self), next(iter(several(site)), None)
            return compare(old, new, plan, named, base_url, self._clock, progress)
        if against not in (None, ""):
            raise UsageError("The list of old URLs is empty.")
        if settings.get("write_redirects"):
            raise UsageError("--write-redirects needs an old version. Name it with --against.")
        if targets and "assets" not in sources.given | (sources.file or {}):
            settings["assets"] = True
        return self._audit(plan, targets, site, crawl, base_url, url_list, progress, settings)

    def audit_sitemaps(
        self,
        *targets: Location,
        site: Sites = None,
        crawl: bool = False,
        base_url: str | None = None,
        url_list: UrlList = None,
        baseline: Location | None = None,
        progress: Callable[[Progress], None] | None = None,
        **settings: Any,
    ) -> Report:
        """Compare the sitemaps with the crawl. It is `audit` with the sitemap checks alone."""
        from freshmap.audit.run import plan_sitemap_audit

        plan = plan_sitemap_audit(Sources.gather(settings), baseline)
        settings.setdefault("sitemaps", True)
        return self._audit(plan, targets, site, crawl, base_url, url_list, progress, settings)

    def _audit(
        self,
        plan: Plan,
        targets: Sequence[Location],
        site: Sites,
        crawl: bool,
        base_url: str | None,
        url_list: UrlList,
        progress: Callable[[Progress], None] | None,
        settings: dict[str, Any],
    ) -> Report:
        from freshmap.audit import run

        named = several(site)
        notices: Sequence[str] = ()
        if targets or crawl or base_url or url_list is not None:
            crawler = Crawling(self.path, self._clock)
            settings = settings | {"notify": ()}  # An audit tells whoever runs it.
            summary = crawler.crawl(
                *targets,
                base_url=base_url,
                url_list=url_list,
                follow_redirects=True,
                progress=progress,
                **settings,
            )
            named, notices = named or list(summary.sites), summary.notices
        with self._connected("read") as db:
            chosen = {listings.site_id(db, identity(url)) or 0 for url in named}
            return run.audit(db, chosen, plan, self._clock(), notices)
