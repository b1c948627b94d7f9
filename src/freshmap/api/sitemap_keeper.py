"""Keeping a written and submitted sitemap current, as `watch` finds changes."""

import os
from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING, Any

from freshmap import urls
from freshmap.api.sitemaps import base_folder
from freshmap.common.formatting import counted
from freshmap.errors import FreshmapError, UsageError
from freshmap.settings import Sources

if TYPE_CHECKING:
    from freshmap.api.index import Index


class SitemapKeeper:
    """Give it to `watch` as `after_changes`. A failure is a notice, and is tried again.

    `sitemap_url` is where it is published: by default, `sitemap.xml` in `base_url` or the site.
    `settings` apply to submitting.
    """

    def __init__(
        self,
        index: "Index",
        *,
        out: str | os.PathLike[str] | None = None,
        base_url: str | None = None,
        gzip: bool = False,
        to: str | None = None,
        sitemap_url: str | None = None,
        endpoint: str | None = None,
        key: str | None = None,
        site: str | None = None,
        on_notice: Callable[[str], None] = lambda _: None,
        stop: Event | None = None,
        **settings: Any,
    ) -> None:
        from freshmap.sitemaps.submit.options import SubmitOptions

        self._index, self._out, self._notice = index, out, on_notice
        base = base_folder(base_url)
        self._writing: dict[str, Any] = dict(base_url=base, gzip=gzip, site=site)
        self._submitting: dict[str, Any] | None = None
        self._is_unsent, self._sends_pages = out is None, False
        self._said: str | None = None  # What keeps the sitemap from being current.
        if to is None:
            return
        self._url = sitemap_url or f"{base or _folder_of(index, site)}sitemap.xml"
        chosen = Sources.gather(settings).settings()
        route = SubmitOptions.checked(self._url, to, chosen, endpoint=endpoint, key=key).route
        self._submitting = dict(to=to, endpoint=endpoint, key=key, stop=stop, **settings)
        self._sends_pages = route == "indexnow"  # Its feed cursor tracks what is unsent.
        if self._sends_pages:
            self._submitting["site"] = site if base else None

    def __call__(self) -> bool:
        hold = None
        try:
            if self._out is not None:
                written = self._index.write_sitemap(self._out, **self._writing)
                self._is_unsent |= written.changed
                hold = written.notices[0] if written.held else None
                if written.changed:
                    self._notice(f"Wrote the sitemap: {counted(written.urls, 'URL')}.")
            if self._submitting and (self._is_unsent or self._sends_pages):
                submitted = self._index.submit_sitemap(self._url, **self._submitting)
                hold = hold or (submitted.notices[0] if submitted.held else None)
                if submitted.requests:
                    self._notice(f"Submitted to {self._submitting['to']}.")
                self._is_unsent = self._out is None
        except FreshmapError as error:
            self._say_once(f"The sitemap is not current, and is tried again later. {error}")
            return False
        self._say_once(hold)
        return True

    def _say_once(self, hindrance: str | None) -> None:
        if hindrance and hindrance != self._said:
            self._notice(hindrance)
        self._said = hindrance


def _folder_of(index: "Index", site: str | None) -> str:
    """Return the folder of `site`, or else of the index's only one."""
    if site is None:
        names = index.status().sites
        if len(names) != 1:
            raise UsageError("Say where the sitemap is published, with --sitemap-url URL.")
        [site] = names
    return urls.folder(urls.identity(site))
