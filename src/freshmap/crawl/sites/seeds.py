"""Choosing a run's sites from its start URLs, and merging sites that lie within one another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from freshmap import urls
from freshmap.crawl.controls import Seeds
from freshmap.crawl.sites.aliases import mappings_of, public_url
from freshmap.crawl.sites.registry import SiteRegistry, outside_site
from freshmap.crawl.sites.scope import Site, is_under
from freshmap.errors import UsageError
from freshmap.fetch.auth.credentials import Credentials
from freshmap.index import frontier, sites
from freshmap.index.engine.database import Database
from freshmap.index.sites import SiteRecord
from freshmap.settings import Settings, Sources, after_run
from freshmap.settings.headers import starts_afresh


def add_seeds(db: Database, registry: SiteRegistry, starts: Seeds, sources: Sources) -> None:
    """Make active the sites of the starts, or with none, every site."""
    if starts.sitemaps:
        named = tuple(dict.fromkeys([*sources.settings().sitemap, *starts.sitemaps]))
        sources = replace(sources, given=sources.given | {"sitemap": named})
    if starts.listed is None:
        typed_urls = [_as_public(typed, sources.settings()) for typed in starts.urls]
        _add_start_urls(db, registry, typed_urls, starts.directory, sources)
    else:
        typed_urls, registry.follows_redirects = [], starts.follows_redirects
        _add_listed_urls(db, registry, starts.listed, sources)
    _bind_credentials(registry, typed_urls, sources)
    registry.outside = outside_site(sources)
    registry.reindex()
    for record in (registry.sites[site].record for site in registry.active):
        if record.directory and not Path(record.directory).is_dir():
            raise UsageError(f"The folder {record.directory} is gone. Build the site again.")


def _add_start_urls(
    db: Database,
    registry: SiteRegistry,
    typed: Sequence[str],
    directory: str | None,
    sources: Sources,
) -> None:
    named = list(dict.fromkeys(map(urls.identity, typed)))
    _forget_failed(db, registry, named)
    for url in named:
        site = _site_for(db, registry, url)
        if directory and site.record.folder != url:
            raise UsageError(
                f"{url} lies within {site.record.folder} in this index, so a folder cannot"
                " stand for it. Name another index with --index."
            )
        site.record.directory, site.record.is_list = directory, False
        is_meant = "scope" in sources.given or _is_in_reach(sources, url)
        _activate(registry, site, sources if is_meant else sources.without("scope"))
    if not named:
        activate_all(registry, sources)
    registry.starts = named or [site.record.starts[0] for site in registry.sites.values()]
    if not registry.starts:
        raise UsageError("The index holds no site yet. Name one: freshmap crawl URL")


def _add_listed_urls(
    db: Database, registry: SiteRegistry, listed: Iterable[str], sources: Sources
) -> None:
    """A URL that no site holds founds one for its whole origin."""
    registry.only_listed, founded = True, set()
    for url in listed:
        if (site := registry.site_of(url)) is None and urls.origin(url) not in founded:
            founded.add(urls.origin(url))
            record = SiteRecord([url], f"{urls.origin(url)}/", "landed", is_list=True)
            site = Site(sites.add(db, record), record, Settings())
        if site and site.id not in registry.active:
            _activate(registry, site, sources.without("scope"))


def activate_all(registry: SiteRegistry, sources: Sources) -> None:
    for site in list(registry.sites.values()):
        is_meant = _is_in_reach(sources, site.record.folder)
        _activate(registry, site, sources if is_meant else sources.without("scope"))
    registry.reindex()


def _site_for(db: Database, registry: SiteRegistry, url: str) -> Site:
    if (site := registry.site_of(url)) is None:
        record = SiteRecord([url], urls.folder(url))
        return Site(sites.add(db, record), record, Sources({}).settings())
    if url not in site.record.all_starts:
        site.record.later_starts.append(url)
        registry.added_starts.add(url)
    return site


def _activate(registry: SiteRegistry, site: Site, sources: Sources) -> None:
    record = site.record
    if record.phase == "failed":
        record.phase = "new"
    record.memory = after_run(record.memory)
    settings = sources.settings(record.memory)
    record.memory = sources.remember(record.memory)
    registry.put(Site(site.id, record, settings))


def _forget_failed(db: Database, registry: SiteRegistry, named: Sequence[str]) -> None:
    failed = [site for site in registry.sites.values() if site.record.phase == "failed"]
    if named or len(failed) < len(registry.sites):
        for site in failed:
            if site.record.starts[0] not in named:
                sites.remove(db, site.id)
                registry.drop(site)
                registry.notices.append(f"Forgot {site.record.starts[0]}, which never answered.")


def _bind_credentials(registry: SiteRegistry, typed_urls: Sequence[str], sources: Sources) -> None:
    active = [registry.sites[site] for site in registry.active]
    guarded = [site for site in active if site.record.needs_credentials] or active
    origins = {f"{site.origin}/" for site in guarded}
    mappings = mappings_of(site.settings for site in active)
    registry.credentials = Credentials.of(typed_urls or origins, sources.settings(), mappings)
    is_waived = starts_afresh(sources.given.get("header"))
    if (
        not typed_urls
        and len(origins) > 1
        and any(registry.credentials.exist_for(site.origin) for site in guarded)
    ):
        raise UsageError(
            "The index holds several origins, and a credential goes only to the one that it is"
            " for. Name it: freshmap crawl URL --header ..."
        )
    for site in active:
        has_credentials = registry.credentials.exist_for(site.origin)
        is_known = site.record.phase == "landed" and not is_waived
        if is_known and site.record.needs_credentials and not has_credentials:
            raise UsageError(
                f"{site.prefixes[0]} was crawled with credentials, which are never stored."
                " Give them again, or go on without: --header default"
            )
        site.record.needs_credentials = has_credentials


def merge_nested(db: Database, registry: SiteRegistry) -> None:
    """Let each active site take in the sites that lie within its scope."""
    scopes = registry.scopes  # As they were: each merger would build them anew.
    for outer in [registry.sites[site] for site in sorted(registry.active)]:
        origins = dict.fromkeys(map(urls.origin, outer.prefixes))
        for near in [site for origin in origins for site in scopes.sites_on(origin)]:
            inner = registry.sites.get(near.id)  # Either may have been taken in meanwhile.
            if inner and outer.id in registry.sites and _can_absorb(outer, inner):
                outer = _absorb(db, registry, outer, inner)


def _absorb(db: Database, registry: SiteRegistry, outer: Site, inner: Site) -> Site:
    """The inner site's exclusions and politeness were asked for, so they carry over."""
    wide, narrow = outer.settings, inner.settings
    carried: dict[str, Any] = {}
    if extra := [glob for glob in narrow.exclude if glob not in wide.exclude]:
        carried["exclude"] = (*wide.exclude, *extra)
    for key in ("delay", "per_host"):
        if getattr(wide, key) is None and getattr(narrow, key) is not None:
            carried[key] = getattr(narrow, key)
    outer.record.memory["given"] |= carried
    starts = [*outer.record.later_starts, *inner.record.all_starts]
    outer.record.later_starts = list(dict.fromkeys(starts))
    if inner.id not in registry.active:
        frontier.open_pass(db, [inner.id])
        kept = f", and keeps its {' and '.join(carried)}" if carried else ""
        registry.notices.append(f"{outer.prefixes[0]} takes in {inner.prefixes[0]}{kept}.")
    sites.remove(db, inner.id, heir=outer.id)
    registry.put(Site(outer.id, outer.record, replace(wide, **carried)))
    registry.drop(inner)
    return registry.sites[outer.id]


def _can_absorb(outer: Site, inner: Site) -> bool:
    return (
        inner.id != outer.id
        and outer.record.phase == inner.record.phase == "landed"
        and not (outer.record.is_list or outer.record.directory or inner.record.directory)
        and inner.record.needs_credentials <= outer.record.needs_credentials
        and all(any(is_under(p, wide) for wide in outer.prefixes) for p in inner.prefixes)
    )


def _as_public(typed: str, settings: Settings) -> str:
    """Return the production URL of a start on a mapped server, with any password kept."""
    url = urls.identity(typed)
    if (public := public_url(url, settings)) == url:
        return typed
    login = typed[: len(typed) - len(typed.partition("@")[2])] if urls.login(typed) else ""
    return public.replace("://", f"://{login.partition('://')[2]}", 1)


def _is_in_reach(sources: Sources, url: str) -> bool:
    """A scope among the settings is meant for the sites on its host, and not for the rest."""
    scope = sources.settings().scope
    return not scope or any(x.startswith("/") or urls.same_site(x, url) for x in scope)
