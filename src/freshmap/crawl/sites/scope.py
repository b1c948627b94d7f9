"""Which site a URL belongs to, and whether to fetch it. All of it is pure."""

from collections import defaultdict
from collections.abc import Iterable

from freshmap import urls
from freshmap.crawl.sites import aliases, traps
from freshmap.index.sites import SiteRecord
from freshmap.models import MAX_REDIRECTS, OUT_OF_SCOPE, UNLINKED, Admission, Provenance, Role
from freshmap.parse.actions.addresses import back_office, command_in, token_in
from freshmap.settings import Settings, url_test


class Site:
    """A remembered site under this run's settings."""

    def __init__(self, site_id: int, record: SiteRecord, settings: Settings) -> None:
        self.id, self.record, self.settings = site_id, record, settings
        self._included = [url_test(glob) for glob in settings.include]
        self._excluded = [(glob, url_test(glob)) for glob in settings.exclude]
        self.dropped_parameters = aliases.dropped_parameters(settings)
        pairs = record.starts[0].partition("?")[2].split("&") if record.starts else ()
        self.start_keys = [pair for pair in pairs if token_in(f"{self.origin}/?{pair}")]

    @property
    def typed_starts(self) -> list[str]:
        """The start URLs that the user named, as opposed to those that they redirect to."""
        return [] if self.record.is_list else [*self.record.starts[:1], *self.record.later_starts]

    @property
    def origin(self) -> str:
        return urls.origin(self.record.folder)

    @property
    def prefixes(self) -> list[str]:
        """Its scope. A prefix on the typed origin moves with a start that gains https or www."""
        if not self.settings.scope and not self.record.former_origins:
            return [self.record.folder]
        typed = urls.origin(self.record.starts[0])
        paths = (
            prefix.removeprefix(typed) if prefix.startswith(f"{typed}/") else prefix
            for prefix in self.settings.scope
        )
        current = [urls.resolve(path, self.origin) or path for path in paths]
        current = current or [self.record.folder]
        ours = [prefix for prefix in current if prefix.startswith(f"{self.origin}/")]
        former = [old + urls.path_and_query(x) for old in self.record.former_origins for x in ours]
        return current + former

    def may_start_at(self, url: str) -> bool:
        """A start URL's redirect may change the scheme and `www.`, or enter a named scope."""
        return urls.is_web(url) and (
            urls.same_site(self.record.starts[0], url)
            or any(is_under(url, prefix) for prefix in self.prefixes)
        )

    def refusal(self, url: str, role: int, depth: int, this_year: int) -> str | None:
        """Return why the site's patterns or limits refuse a URL in its scope."""
        settings = self.settings
        if role == Role.MENTION:
            return "not followed: only a <link> of another kind names it"
        if role == Role.ASSET and not settings.assets:
            return "an asset (--assets)"
        if "/cdn-cgi/" in url and urls.path_and_query(url).startswith("/cdn-cgi/"):
            return "Cloudflare's own path, which works only with its scripts"
        for glob, matches in self._excluded:
            if matches(url):
                return f"excluded by {glob} (--exclude)"
        if len(url) > settings.max_url_length:
            return f"too long: over {settings.max_url_length:,} characters (--max-url-length)"
        if role == Role.ASSET:  # It is part of its page, wherever it lies.
            return None
        if self.record.is_list and depth:
            return "not followed (--list)"
        if self._included and not any(matches(url) for matches in self._included):
            return "not included (--include)"
        # Under a limit of the user's own, a page must be shown to lie within it.
        is_unproved = depth == UNLINKED and settings.max_depth < Settings.max_depth
        if depth > settings.max_depth or is_unproved:
            return f"too deep: past depth {settings.max_depth:,} (--max-depth)"
        if not settings.allow_traps and (
            kind := traps.trap(urls.path_and_query(url), depth, this_year)
        ):
            return traps.trap_reason(kind)
        return None


def action_reason(evidence: str) -> str:
    return f"action: {evidence} (--allow-actions)"


def is_under(url: str, prefix: str) -> bool:
    """`/docs` holds `/docs/a` and `/docs?a`, but not `/docs-old`."""
    return url.startswith(prefix) and (
        prefix.endswith("/") or "?" in prefix or url[len(prefix) :][:1] in ("", "/", "?")
    )


def landing_folder(start: str, landing: str) -> str:
    """Return the scope of a site whose start URL redirected to `landing`, or is it."""
    moved = urls.origin(landing) + urls.path_and_query(start).partition("?")[0]
    for folder in (f"{moved}/", urls.folder(moved)):
        if landing.startswith(folder):
            return folder
    # A site that has moved is followed, but a login page must not open up the whole origin.
    return folder if folder.startswith(urls.folder(landing)) else urls.folder(landing)


class Scopes:
    """Admits or refuses URLs for a set of sites. Where scopes overlap, the narrowest wins."""

    def __init__(
        self, sites: Iterable[Site], outside: Site, named: Iterable[str], this_year: int
    ) -> None:
        """Start URLs, and the URLs `named` for this run, are fetched whatever the settings."""
        self._outside, self._this_year = outside, this_year
        self._signed_in: set[str] = set()  # Host names.
        self._starts: dict[str, Site] = {}
        self._prefixes: dict[str, list[tuple[str, Site]]] = defaultdict(list)
        self._domains: dict[str, Site] = {}
        self._staged: dict[str, Site] = {}  # By the origin that --map fetches it from.
        for site in sites:
            self._staged |= dict.fromkeys(aliases.staging_origins(site.settings), site)
            if site.record.needs_credentials:
                self._signed_in.add(urls.hostname(site.origin))
            for start in site.record.starts:
                self._starts.setdefault(start, site)
            if site.record.phase == "landed":
                for prefix in site.prefixes:
                    self._prefixes[urls.origin(prefix)].append((prefix, site))
                if site.settings.subdomains:
                    self._domains[urls.hostname(site.origin).removeprefix("www.")] = site
        for candidates in self._prefixes.values():
            candidates.sort(key=lambda candidate: -len(candidate[0]))
        self._starts |= {url: holder for url in named if (holder := self.site_of(url))}

    def site_of(self, url: str) -> Site | None:
        if url in self._starts:
            return self._starts[url]
        for prefix, site in self._prefixes.get(urls.origin(url), ()):
            if is_under(url, prefix):
                return site
        return self._site_of_subdomain(url) if self._domains else None

    def _site_of_subdomain(self, url: str) -> Site | None:
        host = name = urls.hostname(url)
        while name and name not in self._domains:
            name = name.partition(".")[2]
        site = self._domains.get(name)
        return site if site and host != urls.hostname(site.origin) else None

    def sites_on(self, origin: str) -> list[Site]:
        return [site for _, site in self._prefixes.get(origin, ())]

    def action(self, url: str, site: Site | None, found: Provenance | None = None) -> str | None:
        """Return the evidence that fetching a URL for a site would do something."""
        site = site or self._outside
        if site.settings.allow_actions or url in site.typed_starts:
            return None
        linked_as = found.action if found and found.role == Role.MENTION else None
        if site.record.directory and urls.origin(url) == site.origin:
            return linked_as
        is_signed_in = bool(self._signed_in) and urls.hostname(url) in self._signed_in
        office = back_office(url) if is_signed_in else None
        if office and not any(start.startswith(office) for start in site.typed_starts):
            return "it is an administration screen, which may save as it opens"
        # A sitemap vouches for a page, but a sitemap that a crawler made may list anything.
        is_vouched_for = found is not None and found.is_listed and not is_signed_in
        if not is_vouched_for and (command := command_in(url, is_signed_in=is_signed_in)):
            return command
        # A browser that opens a start URL follows its redirects, and passes on a key that it holds.
        if url in site.record.starts or any(key in url for key in site.start_keys):
            return linked_as
        return token_in(url, is_asset=found is not None and found.role == Role.ASSET) or linked_as

    def admit(self, url: str, found: Provenance) -> Admission:
        role, depth, hops = found.role, found.depth, found.hops
        if not urls.is_web(url):
            return Admission(None, "not http or https")
        site = self.site_of(url)
        if site is None and role == Role.ASSET:
            site = next((x for x in self.sites_on(urls.origin(url)) if x.settings.assets), None)
        staged = self._staged.get(urls.origin(url)) if site is None and self._staged else None
        if staged and (public := aliases.public_url(url, staged.settings)) != url:
            return Admission(staged.id, f"it stands for {public} (--map)", public)
        # Few outside URLs are ever asked for, so their addresses are judged as they are queued.
        if (site or found.action) and (action := self.action(url, site, found)):
            return Admission(site.id if site else None, action_reason(action))
        if site is None:
            return Admission(None, OUT_OF_SCOPE)
        if hops > MAX_REDIRECTS:
            return Admission(site.id, f"too many redirects: over {MAX_REDIRECTS} in a row")
        if url in self._starts:
            return Admission(site.id)
        if site.dropped_parameters and "?" in url and not hops:
            bare = aliases.without_parameters(url, site.dropped_parameters)
            if bare != url:
                return Admission(site.id, f"it stands for {bare} (--drop-param)", bare)
        refusal = site.refusal(url, role, depth, self._this_year)
        if not (refusal or site.settings.allow_traps) and (plain := traps.without_session_id(url)):
            # A server may insist on its id by redirecting to it. That one URL is fetched.
            return (
                Admission(site.id)
                if hops
                else Admission(site.id, traps.trap_reason("a session id"), plain)
            )
        return Admission(site.id, refusal)
