"""Opening the two sides of `audit --against`, and asking the new one for the old one's pages.

A comparison writes to no index of the user's. A URL or a folder is crawled into a scratch index, so
that nothing stored earlier can pass for today's answer.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from freshmap import urls
from freshmap.api.handle import Handle, identity
from freshmap.api.seeds import DEFAULT_BASE_URL, read_seeds
from freshmap.audit import run
from freshmap.audit.compare import redirects
from freshmap.audit.compare.checks import CHECKS
from freshmap.audit.compare.comparison import Comparison
from freshmap.audit.compare.versions import Version
from freshmap.audit.report import Report
from freshmap.common.formatting import counted
from freshmap.crawl import modes
from freshmap.crawl.controls import Controls, Seeds
from freshmap.crawl.crawler import persist
from freshmap.crawl.store import bans
from freshmap.errors import CrawlError, UsageError
from freshmap.fetch.folder import Folder
from freshmap.index import frontier, listings, sites
from freshmap.index.engine import connect
from freshmap.index.engine.database import Database, Location
from freshmap.models import MAX_REDIRECTS
from freshmap.records import Progress, State
from freshmap.settings import CRAWL_OPTIONS, Settings, Sources
from freshmap.settings.headers import harmless
from freshmap.sitemaps.write.queries import site_names

Given = str | os.PathLike[str] | Handle | Iterable[str]
Side = str | Handle | Sequence[str]
"""A URL or a path as typed, an index, or a list of URLs."""

_LISTS = (".xml", ".xml.gz", ".txt", ".csv")
_INDEXES = (".db", ".sqlite", ".sqlite3")
_FOR_THE_NEW_HOST = ("user", "bearer", "cookies", "map", "sitemap")


def compare(
    old_given: Given,
    new_given: Given,
    plan: run.Plan,
    site: str | None,
    base_url: str | None,
    clock: Callable[[], float],
    progress: Callable[[Progress], None] | None,
) -> Report:
    """Run the checks of a comparison. `site` and `base_url` are those of the new version."""
    old, new, settings = _side_of(old_given), _side_of(new_given), plan.sources.settings()
    path = Path(settings.write_redirects).expanduser() if settings.write_redirects else None
    kind = path and redirects.format_of(path, settings.redirects_as)
    with ExitStack() as resources:
        sides = _Sides(plan.sources, partial(Controls, clock, progress=progress), resources)
        comparison = Comparison(*sides.open(old, new, site, base_url), settings.workers)
        sides.ask(comparison, new)
        comparison.notes += sides.notes
        found = comparison.redirects()
        if path and kind:
            redirects.write_redirects(path, kind, found, comparison.address_in_new)
            comparison.notes.append(f"Wrote {counted(len(found), 'redirect')} to {path}.")
        checks = [check.on(comparison) for check in CHECKS]
        plan = replace(plan, checks=checks, rank_of=comparison.rank_of)
        db = comparison.new.db
        assert db
        report = run.audit(db, [comparison.new.site], plan, clock(), comparison.notes)
        report.against, report.redirects = comparison.old.root, tuple(found)
        report.crawls = (comparison.extent(report.crawls[0]),)
        return report


class _Sides:
    def __init__(
        self, sources: Sources, controls: Callable[[], Controls], resources: ExitStack
    ) -> None:
        # Assets and outside links are not compared, whatever a settings file asks of an audit.
        self._sources = sources.without("assets", "external")
        self._controls, self._resources = controls, resources
        self._scratch = Path(resources.enter_context(TemporaryDirectory(prefix="freshmap-")))
        self.notes: list[str] = []

    def open(
        self, old: Side, new: Side, site: str | None, base_url: str | None
    ) -> tuple[Version, Version]:
        """A folder with no base URL takes it from the other side, which is opened first."""
        old_base = self._sources.settings().old_base_url
        if base_url and not _is_folder(new) and not _is_folder(old) and not _is_list(old):
            raise UsageError("--base-url is for a folder or a list, and neither version is one.")
        if _is_list(new):
            raise UsageError("The new version must be a URL, a folder or an index, not a list.")
        if _is_folder(old) or _is_list(old):
            _check_exists(old)
            after = self._open("new", new, self._sources, base_url, site)
            base = old_base or base_url or after.root
            return self._open("old", old, self._for_old(old, after.root), base, old_base), after
        home = new if isinstance(new, str) and not _index_at(new) and not _is_folder(new) else None
        before = self._open("old", old, self._for_old(old, home), None, old_base, site or home)
        is_at_the_top = before.root == f"{urls.origin(before.root)}/"
        base = base_url or (before.root if is_at_the_top else DEFAULT_BASE_URL)
        return before, self._open("new", new, self._sources, base, site, before.root)

    def _for_old(self, old: Side, new_home: str | None) -> Sources:
        """Keep the new version's credentials from the old one's host, unless it is the same."""
        sources = self._sources
        if not isinstance(old, str) or not new_home:  # Nothing else can be meant by them.
            return sources.without("map")
        is_url = not os.path.exists(old) and not _index_at(old)  # noqa: PTH110 (never raises)
        if is_url and urls.origin(urls.identity(old)) == urls.origin(urls.identity(new_home)):
            return sources.without("map")
        cleared = {key: getattr(Settings, key) for key in _FOR_THE_NEW_HOST}
        cleared |= {"header": harmless(sources.settings().header)}
        return replace(sources, given=sources.given | cleared)

    def _open(
        self,
        name: str,
        side: Side,
        sources: Sources,
        base: str | None,
        site: str | None,
        likely: str | None = None,
    ) -> Version:
        """`site` picks among the sites of an index. Failing that, the `likely` one is taken."""
        if location := _index_at(side):
            db = self._read(location)
            return Version.of_site(db, _site_of(db, name, site, likely))
        assert not isinstance(side, Handle)
        if _is_list(side):
            # For a sitemap's fetch. Only "default" overrules a variable or the settings file.
            given = {
                key: "default" if value is None else value
                for key, value in sources.given.items()
                if key in CRAWL_OPTIONS
            }
            with read_seeds((), base, side, given) as seeds:
                return Version.of_list(seeds.listed or (), identity(site))
        location = self._scratch / f"{name}.db"
        with read_seeds([side], base if _is_folder(side) else None, None, {}) as seeds:
            if seeds.directory:
                sources = _read_past_robots(location, seeds.directory, seeds.urls[0], sources)
            self._crawl(location, seeds, sources)
        db = self._read(location)
        version = Version.of_site(db, min(sites.load(db)))
        if version.record.directory and (unlinked := _unlinked_files(version)):
            is_whole = version.is_whole
            self._crawl(location, Seeds(listed=unlinked), sources)
            version = Version.of_site(db, version.site)
            version.is_whole = is_whole  # The links of unlinked files wait in its queue.
        return version

    def ask(self, comparison: Comparison, side: Side) -> None:
        """Fetch the old addresses that the new crawl did not meet, and where they redirect to."""
        new, location = comparison.new, self._scratch / "asked.db"
        if not (wanted := comparison.unasked()):
            return
        sources, record = self._sources.without("scope"), new.record
        is_url = isinstance(side, str) and not _index_at(side) and not record.directory
        if is_url and (login := urls.login(urls.from_argument(str(side)))):
            sources = replace(sources, given=sources.given | {"user": login})
        memory = {key: Sources(x).without("scope").given for key, x in record.memory.items()}
        root = new.root if record.directory else f"{urls.origin(new.root)}/"
        record = replace(record, starts=[root], later_starts=[], former_origins=[], folder=root)
        if record.directory:
            sources = _read_past_robots(location, record.directory, root, sources)
        with connect.connected(location, "create") as db, db.transaction():
            site = sites.add(db, replace(record, memory=memory, is_list=True))
        # The start page shows whether it is still this site that answers.
        witness = [new.start.url] if new.start and new.start.state == State.OK else []
        db, asked = self._read(location), set(witness)
        for _ in range(MAX_REDIRECTS + 1):
            try:
                self._crawl(location, Seeds(listed=[*witness, *wanted]), sources)
                answers = Version.of_site(db, site)
                if (
                    start := witness and answers.answers[witness.pop()]
                ) and start.state != State.OK:
                    raise UsageError(f"{start.url} no longer answers: {start.problem}.")
            except (CrawlError, UsageError) as error:
                self.notes.append(f"The new version could not be asked for unlinked pages. {error}")
                return
            comparison.add_answers(answers)
            asked.update(wanted)
            if not (wanted := [url for url in comparison.unasked() if url not in asked]):
                return

    def _read(self, location: Location) -> Database:
        return self._resources.enter_context(connect.untouched(location))

    def _crawl(self, location: Path, seeds: Seeds, sources: Sources) -> None:
        controls = self._controls()
        work = partial(modes.crawl, seeds=seeds, sources=sources, controls=controls, due=False)
        persist(location, "create", controls, work, 0)


def _side_of(given: Given) -> Side:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    return given if isinstance(given, Handle) else list(given)


def _index_at(side: Side) -> Location | None:
    """Return where a side's index is, if it is one."""
    if not isinstance(side, str):
        return side.path if isinstance(side, Handle) else None
    if side.lower().startswith(("postgresql://", "postgres://")):
        return connect.locate(side)
    if os.path.isfile(path := os.path.expanduser(side)):  # noqa: PTH111, PTH113 (they never raise)
        with Path(path).open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                return Path(path)
    return Path(path) if "://" not in side and side.lower().endswith(_INDEXES) else None


def _is_folder(side: Side) -> bool:
    return isinstance(side, str) and os.path.isdir(side)  # noqa: PTH112 (it never raises)


def _is_list(side: Side) -> bool:
    if not isinstance(side, str):
        return not isinstance(side, Handle)
    is_file = side == "-" or os.path.exists(side)  # noqa: PTH110 (it never raises)
    is_named_so = side.lower().endswith(_LISTS)
    return (is_file or is_named_so) and not _is_folder(side) and not _index_at(side)


def _check_exists(side: Side) -> None:
    """Refuse a mistyped list before the other side is crawled."""
    is_path = isinstance(side, str) and side != "-" and "://" not in side
    if is_path and not os.path.exists(str(side)):  # noqa: PTH110 (it never raises)
        raise UsageError(
            f"There is no file {side}. Give --against an index, a folder, a URL or a list."
        )


def _site_of(db: Database, name: str, chosen: str | None, likely: str | None) -> int:
    if chosen:
        return listings.site_id(db, identity(chosen)) or 0
    records = sites.load(db)
    names = {n: x for n, x in site_names(db).items() if records[n].phase == "landed"}
    if len(names) > 1 and likely:
        names = {n: x for n, x in names.items() if urls.identity(likely).startswith(x)} or names
    if len(names) == 1:
        return min(names)
    if not names:
        raise UsageError(f"No crawl into {db.location} has worked, so it holds nothing to compare.")
    flag = "--site" if name == "new" else "--old-base-url"
    raise UsageError(
        f"{db.location} holds several sites. Name one with {flag}: {', '.join(names.values())}"
    )


def _read_past_robots(location: Path, directory: str, root: str, sources: Sources) -> Sources:
    """Let a folder's robots.txt bear on the verdicts, and keep no file from being read."""
    file = Folder(directory, root).file_of(f"{urls.origin(root)}/robots.txt")
    if file and not sources.settings().ignore_robots:
        with connect.connected(location, "create") as db, db.transaction():
            frontier.host_id(db, urls.origin(root))
            bans.store_robots(db, urls.origin(root), file.read_bytes())
    return replace(sources, given=sources.given | {"ignore_robots": True})


def _unlinked_files(version: Version) -> list[str]:
    """List the pages of a folder that its crawl did not meet. They are published all the same."""
    folder = Folder(version.record.directory or "", version.root)
    files = {urls.identity(url): file for url, file in folder.pages()}
    met = {x.url for x in version.answers.values() if x.state != State.QUEUED}
    if not (rest := files.keys() - met):
        return []
    read = {files.get(url) or folder.file_of(url) for url in met}
    return [urls.without_index_file(url) for url in sorted(rest) if files[url] not in read]
