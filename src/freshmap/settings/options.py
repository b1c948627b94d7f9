"""The table of settings. Flags, variables, TOML keys and their reference all come from it."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from freshmap import urls
from freshmap.common.globs import Glob, comparable
from freshmap.settings import finding_rules, values
from freshmap.settings.finding_rules import FindingRule
from freshmap.version import VERSION

Layer = dict[str, Any]
"""The settings that one source names, already checked."""


@dataclass(frozen=True)
class Option:
    read: Callable[[object], object]
    metavar: str | None  # None for a switch.
    help: str
    remembered: bool = False
    for_one_run: bool = False  # Stored for the run's workers, and dropped by the next run.
    per_url: bool = False
    repeats: bool = False
    secret: bool = False
    for_audit: bool = False

    @property
    def is_stored(self) -> bool:
        return self.remembered or self.for_one_run


def _option(
    default: object, read: Callable[[object], object], metavar: str | None, text: str, **kinds: bool
) -> Any:
    option = Option(read, metavar, text, repeats=default == (), **kinds)
    return field(default=default, repr=not option.secret, metadata={"option": option})


# fmt: off
@dataclass(frozen=True)
class Settings:
    """The settings in force for one site."""

    scope: tuple[str, ...] = _option(
        (), values.prefixes, "URL", "crawl under this URL, not under the start URL's folder",
        remembered=True)
    subdomains: bool = _option(
        False, values.switch, None, "also crawl the site's subdomains", remembered=True)
    include: tuple[str, ...] = _option(
        (), values.globs, "GLOB", "crawl only the paths that match", remembered=True)
    exclude: tuple[str, ...] = _option(
        (), values.globs, "GLOB", "skip the paths that match", remembered=True)
    drop_tracking: bool = _option(
        False, values.switch, None, "drop utm_*, gclid, fbclid and the like from queries",
        remembered=True)
    drop_param: tuple[str, ...] = _option(
        (), values.texts, "NAME", "drop this query parameter; * stands for any text",
        remembered=True)
    map: tuple[str, ...] = _option(
        (), values.mappings, "URL=URL", "fetch what lies under the first URL from the second",
        remembered=True)
    external: bool = _option(
        False, values.switch, None, "also check the links that leave the scope")
    external_grace: float = _option(
        3 * 86400.0, values.duration, "DURATION",
        "how long an outside URL may fail before it counts as broken")
    assets: bool = _option(
        False, values.switch, None, "also check the origin's images, scripts and styles",
        remembered=True)
    sitemaps: bool = _option(
        True, values.switch, None, "read the site's sitemaps", remembered=True)
    sitemap: tuple[str, ...] = _option(
        (), values.prefixes, "URL", "also read this sitemap or feed", remembered=True)
    max_pages: int | None = _option(
        None, values.count(0), "N", "stop this run after N fetches")
    max_depth: int = _option(
        1000, values.count(0), "N", "skip pages more than N clicks from the start",
        remembered=True)
    workers: int | None = _option(
        None, values.count(1, 1000), "N", "cores to use (up to 4, once there is work for them)")
    lease: float = _option(
        15.0, values.positive_duration, "SECONDS",
        "on PostgreSQL, how long a silent worker keeps its hosts")
    concurrency: int | None = _option(
        None, values.count(1, 1000), "N",
        "requests under way, over all hosts (1,000, if enough files may be open)")
    per_host: int | None = _option(
        None, values.count(1, 1000), "N", "requests under way to a host (2; on loopback 8)",
        remembered=True, per_url=True)
    delay: float | None = _option(
        None, values.duration, "SECONDS",
        "time between requests to a host (its latency, at least 0.1; on loopback 0)",
        remembered=True, per_url=True)
    max_wait: float = _option(
        300.0, values.duration, "SECONDS", "leave a host for a later run if it asks to wait longer")
    timeout: float = _option(
        30.0, values.positive_duration, "SECONDS", "time for a whole request", per_url=True)
    retries: int = _option(
        2, values.count(0, 20), "N", "further tries after a failure that may pass", per_url=True)
    max_bytes: int = _option(
        20_000_000, values.size, "N", "size of a page, after decompression", per_url=True)
    max_url_length: int = _option(
        2048, values.count(1, 16_000), "N", "skip longer URLs", remembered=True)
    max_links: int = _option(
        100_000, values.count(1), "N", "links kept of one page", remembered=True)
    allow_traps: bool = _option(
        False, values.switch, None, "also crawl what looks like an endless space of URLs",
        remembered=True)
    judge_as: str = _option(
        "Googlebot", values.line, "AGENT", "the search engine whose rules the verdict follows",
        remembered=True)
    refetch: bool = _option(
        False, values.switch, None, "fetch without validators, so that no answer is a 304")
    allow_actions: bool = _option(
        False, values.switch, None,
        "for this run, also fetch links that do something, such as sign out or delete",
        for_one_run=True)
    content_selector: tuple[str, ...] = _option(
        (), values.selectors, "CSS", "what matches is a page's content, and the rest is template",
        remembered=True, per_url=True)
    template_selector: tuple[str, ...] = _option(
        (), values.selectors, "CSS", "what matches is template, even within the content",
        remembered=True, per_url=True)
    ignore_text: tuple[str, ...] = _option(
        (), values.expressions, "REGEX", "text that matches never counts as a change",
        remembered=True, per_url=True)
    min_ttl: float | None = _option(
        None, values.positive_duration, "DURATION", "the least time between a page's fetches (1h)",
        remembered=True, per_url=True)
    initial_ttl: float | None = _option(
        None, values.positive_duration, "DURATION", "a new page's TTL (1d, within the bounds)",
        remembered=True, per_url=True)
    max_ttl: float | None = _option(
        None, values.positive_duration, "DURATION", "the most time between a page's fetches (14d)",
        remembered=True, per_url=True)
    check_every: float = _option(
        300.0, values.duration, "DURATION",
        "under watch, the time between looks at robots.txt and the start page; 0 for never",
        remembered=True)
    hold: float = _option(
        86400.0, values.duration, "DURATION", "how long an incident is held before it is believed",
        for_one_run=True)
    accept_incident: bool = _option(
        False, values.switch, None, "believe an incident now, and publish what the site answers",
        for_one_run=True)
    user_agent: str = _option(
        f"freshmap/{VERSION}", values.line, "TEXT", "the User-Agent header",
        remembered=True, per_url=True)
    header: tuple[str, ...] = _option(
        (), values.headers, "'NAME: VALUE'",
        "send this header to the start URL's origin; only a harmless one is remembered",
        remembered=True, secret=True)
    user: str | None = _option(
        None, values.login, "NAME:PASSWORD", "log in to the start URL's origin (basic auth)",
        secret=True)
    bearer: str | None = _option(
        None, values.line, "TOKEN", "send this bearer token to the start URL's origin", secret=True)
    cookies: str | None = _option(
        None, values.existing_file, "FILE", "send the origin its cookies from this file")
    ca_file: str | None = _option(
        None, values.existing_file, "FILE", "also trust the certificates in this PEM file")
    insecure: tuple[str, ...] = _option(
        (), values.hosts, "HOST", "accept this host's certificate, however bad")
    proxy: str | None = _option(
        None, values.proxy, "URL", "send every request through this proxy", secret=True)
    notify: tuple[str, ...] = _option(
        (), values.texts, "URL", "send alerts to this Apprise address (crawl and watch)",
        secret=True)
    ignore_robots: bool = _option(
        False, values.switch, None, "do not read robots.txt (for a site that you own)")
    allow_private: bool = _option(
        False, values.switch, None, "let a public site lead to private and loopback addresses")
    render: bool = _option(
        False, values.switch, None, "run each page's scripts in Chromium", remembered=True,
        per_url=True)
    render_host: tuple[str, ...] = _option(
        (), values.hosts, "HOST", "let rendered pages load scripts and data from this host",
        remembered=True)
    chromium: str | None = _option(
        None, values.existing_file, "FILE", "render with this Chromium or Chrome")
    deep_clicks: int = _option(
        5, values.count(1), "N", "a page more clicks than this from the start is deep",
        per_url=True, for_audit=True)
    large_bytes: int = _option(
        2_000_000, values.size, "N", "a page over this size is too large", per_url=True,
        for_audit=True)
    slow_seconds: float = _option(
        3.0, values.positive_duration, "SECONDS", "a page that takes longer is slow", per_url=True,
        for_audit=True)
    fail_on: str = _option(
        "error", finding_rules.threshold, "LEVEL",
        "exit 1 on a finding this severe: error, warning, notice or never", for_audit=True)
    ignore: tuple[FindingRule, ...] = _option(
        (), finding_rules.ignores, "CODE[:GLOB]",
        "leave out these findings, or those whose URL or source matches", per_url=True,
        for_audit=True)
    severity: tuple[FindingRule, ...] = _option(
        (), finding_rules.severities, "CODE[:GLOB]=LEVEL",
        "make these findings errors, warnings or notices", per_url=True, for_audit=True)
    check: tuple[str, ...] = _option(
        (), values.paths, "FILE", "also run your own checks, from this .sql or .py file",
        for_audit=True)
    against: str | None = _option(
        None, values.path, "PATH|URL",
        "report only what is lost since this old version: an index, folder, URL or list of URLs",
        for_audit=True, secret=True)
    old_base_url: str | None = _option(
        None, values.line, "URL", "with --against, where the old version was published",
        for_audit=True)
    write_redirects: str | None = _option(
        None, values.path, "FILE",
        "with --against, write redirects to this .csv, _redirects, .conf (nginx) or .htaccess",
        for_audit=True)
    redirects_as: str | None = _option(
        None, values.one_of("csv", "_redirects", "nginx", "apache"), "FORMAT",
        "write them as csv, _redirects, nginx or apache, whatever the file's name", for_audit=True)
    sources: tuple[str, ...] = _option(
        (), values.paths, "DIR", "place findings on the source files under this folder",
        for_audit=True)
    chunk_size: int = _option(
        2000, values.count(100, 1_000_000), "N", "the most characters in a chunk of a jsonl export")
    rules: tuple[Layer, ...] = ()
    # fmt: on

    def __getstate__(self) -> Layer:
        """Leave out the caches, which hold functions."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def for_url(self, url: str) -> "Settings":
        """Apply the rules that match `url`, later ones over earlier ones."""
        if not self.rules:
            return self
        matched = tuple(number for number, test in enumerate(self._rule_tests) if test(url))
        if matched not in self._variants:
            self._variants[matched] = self.under(*(self.rules[number] for number in matched))
        return self._variants[matched]

    def under(self, *rules: Layer) -> "Settings":
        changes = {key: value for rule in rules for key, value in rule.items() if key != "match"}
        varied = replace(self, rules=(), **changes)
        if varied.min_ttl and varied.max_ttl and varied.min_ttl > varied.max_ttl:
            # The bound that was set last wins.
            last = next((r for r in reversed(rules) if "min_ttl" in r or "max_ttl" in r), {})
            if ("min_ttl" in last) != ("max_ttl" in last):
                bound = last.get("min_ttl") or last["max_ttl"]
                return replace(varied, min_ttl=bound, max_ttl=bound)
        return varied

    def variants(self) -> list["Settings"]:
        """Return these settings, and what each rule makes of them."""
        return [self, *map(self.under, self.rules)]

    @cached_property
    def _rule_tests(self) -> list[Callable[[str], bool]]:
        return [url_test(rule["match"]) for rule in self.rules]

    @cached_property
    def _variants(self) -> dict[tuple[int, ...], "Settings"]:
        return {}


OPTIONS: dict[str, Option] = {
    item.name: item.metadata["option"] for item in fields(Settings) if item.metadata
}
CRAWL_OPTIONS = [
    key
    for key, option in OPTIONS.items()
    if not option.for_audit and key not in ("notify", "chunk_size")
]
# Scope and selectors must be the same for all workers, so those come from the index alone.
WORKER_OPTIONS = [
    key
    for key in CRAWL_OPTIONS
    if key in ("delay", "per_host", "user_agent", "header", "render") or not OPTIONS[key].is_stored
]


@dataclass(frozen=True)
class UrlFilter:
    """Admits the URLs that match any of `include`, if there are any, and none of `exclude`."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def admits(self, url: str) -> bool:
        if not urls.is_web(url):  # Such as `mailto:`, which has no path to match.
            return not self.include
        is_included = not self.include or any(test(url) for test in self._included)
        return is_included and not self.excludes(url)

    def excludes(self, url: str) -> bool:
        return any(test(url) for test in self._excluded)

    @cached_property
    def _included(self) -> list[Callable[[str], bool]]:
        return list(map(url_test, self.include))

    @cached_property
    def _excluded(self) -> list[Callable[[str], bool]]:
        return list(map(url_test, self.exclude))


def url_test(pattern: str) -> Callable[[str], bool]:
    """Compile a pattern for a path (`/blog/*`), a URL (`https://a.org/x/*`) or a host."""
    if "/" not in pattern and not pattern.startswith("*"):
        host = Glob(pattern.lower())
        return lambda url: (
            host.matches(urls.hostname(url)) or host.matches(urls.origin(url).partition("://")[2])
        )
    glob = Glob(comparable(pattern))
    if pattern.startswith(("/", "*")):
        return lambda url: glob.matches(comparable(urls.path_and_query(url)))
    if not urls.is_web(pattern):
        return lambda url: glob.matches(comparable(url.partition("://")[2]))
    if "/" not in pattern.partition("://")[2]:
        return lambda url: glob.matches(comparable(urls.origin(url)))
    return lambda url: glob.matches(comparable(url))
