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
from typing import TypeGuard

from freshmap import urls
from freshmap.api.handle import Handle, identity
from freshmap.api.seeds import DEFAULT_BASE_URL, read_seeds
from freshmap.audit import run
from freshmap.audit.compare import redirects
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
from freshmap.index.sites import SiteRecord
from freshmap.parse.page import parse_page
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
        if path and kind:
            found = comparison.redirects()
            redirects.write_redirects(path, kind, found, comparison.address_in_new)
            comparison.notes.append(f"Wrote {counted(len(found), 'redirect')} to {path}.")
        return run.audit_comparison(comparison, plan, clock())


class _Sides:
    """Opens and crawls. `resources` closes the indexes, and removes the scratch ones."""

    def __init__(
        self, sources: Sources, controls: Callable[[], Controls], resources: ExitStack
    ) -> None:
        # Assets and outside links are not compared, whatever a settings file asks of an audit.
        self._sources = sources.without("assets", "external")
        self._controls, self._resources = controls, resources
        self._scratch = Path(resources.enter_context(TemporaryDirectory(prefix="freshmap-")))

    def open(
        self, old: Side, new: Side, site: str | None, base_url: str | None
    ) -> tuple[Version, Version]:
        """A folder with no base URL takes it from the other side, which is opened first."""
        old_base = self._sources.settings().old_base_url
        if base_url and not _is_folder(new) and not _is_folder(old) and not _is_list(old):
            raise UsageError("--base-url is for a folder or a list, and neither version is one.")
        if _is_list(new):
            raise UsageError("The new version must be a URL, a folder or an index, not a list.")
        is_in_place = _is_folder(old) or _is_list(old)
        if _index_at(old) or (_is_folder(new) and not is_in_place):
            likely = site or (new if _is_url(new) else None)
            before = self._open("old", old, self._for_old(old, None), None, old_base, likely)
            base = base_url or (_base_for(Path(str(new)), before.root) if _is_folder(new) else None)
            return before, self._open("new", new, self._sources, base, site, before.root)
        _check_typed(old)
        after = self._open("new", new, self._sources, base_url, site, old if _is_url(old) else None)
        sources = self._for_old(old, None if _is_folder(new) else after.root)
        return self._open("old", old, sources, old_base or base_url or after.root, old_base), after

    def _for_old(self, old: Side, new_root: str | None) -> Sources:
        """Keep the new version's credentials from the old one's host, unless it is the same."""
        sources = self._sources
        # With no `new_root`, the new version is a folder, which needs none.
        if not new_root or (
            _is_url(old) and urls.origin(urls.identity(old)) == urls.origin(new_root)
        ):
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
        cannot = "The new version could not be asked for pages that its crawl did not meet."
        if new.record.directory and not Path(new.record.directory).is_dir():
            comparison.notes.append(f"{cannot} The folder {new.record.directory} is gone.")
            return
        site, sources = self._found_list_site(location, new, side)
        # The start page shows whether it is still this site that answers.
        witnesses = [new.start.url] if new.start and new.start.state == State.OK else []
        db, asked, wanted = self._read(location), set[str](), [*witnesses, *wanted]
        while wanted:
            try:
                self._crawl(location, Seeds(listed=wanted), sources)
            except CrawlError as error:
                comparison.notes.append(f"{cannot} {error}")
                return
            answers = Version.of_site(db, site)
            for start in (answers.answers[url] for url in witnesses):
                if start.state != State.OK and not start.is_queued:
                    why = start.problem or "it redirects"
                    comparison.notes.append(f"{cannot} {start.url} no longer works: {why}.")
                    return
            comparison.add_answers(answers)
            asked.update(wanted)
            wanted = [url for url in comparison.unasked() if url not in asked]

    def _found_list_site(self, location: Path, new: Version, side: Side) -> tuple[int, Sources]:
        """Make an index for a list, which is fetched as the new version was, on its whole host."""
        sources, record = self._sources.without("scope"), new.record
        if _is_url(side) and (login := urls.login(urls.from_argument(side))):
            sources = replace(sources, given=sources.given | {"user": login})
        root = new.root if record.directory else f"{urls.origin(new.root)}/"
        if record.directory:
            sources = _read_past_robots(location, record.directory, root, sources)
        listing = SiteRecord(
            [root],
            root,
            "landed",
            memory={key: Sources(x).without("scope").given for key, x in record.memory.items()},
            is_public=record.is_public,
            needs_credentials=record.needs_credentials,
            directory=record.directory,
            is_list=True,
        )
        with connect.connected(location, "create") as db, db.transaction():
            return sites.add(db, listing), sources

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


def _is_url(side: Side) -> TypeGuard[str]:
    """Tell whether a side is the address of a site or a sitemap."""
    is_local = not isinstance(side, str) or side == "-" or os.path.exists(side)  # noqa: PTH110
    return not is_local and not _index_at(side)


def _base_for(folder: Path, old_root: str) -> str:
    """Return a folder's base URL: the old version's root, if the folder was built for that."""
    top, home = f"{urls.origin(old_root)}/", folder / "index.html"
    if old_root == top or (folder / old_root.removeprefix(top)).is_dir() or not home.is_file():
        return top
    targets = set(parse_page(old_root, (), home.read_bytes(), Settings()).links.targets) - {top}

    def files_found(base: str) -> int:
        served = Folder(folder, base)
        return sum(served.file_of(url) is not None for url in targets if url)

    # At the top of the old host, it would be expected to serve the old paths as they are.
    return DEFAULT_BASE_URL if files_found(top) > files_found(old_root) else old_root


def _is_list(side: Side) -> bool:
    if not isinstance(side, str):
        return not isinstance(side, Handle)
    is_file = side == "-" or os.path.exists(side)  # noqa: PTH110 (it never raises)
    is_named_so = side.lower().endswith(_LISTS)
    return (is_file or is_named_so) and not _is_folder(side) and not _index_at(side)


def _check_typed(side: Side) -> None:
    """Refuse a mistyped side before the other is crawled."""
    if not _is_url(side):
        return
    if _is_list(side) and "://" not in side:
        raise UsageError(
            f"There is no file {side}. Give --against an index, a folder, a URL or a list."
        )
    urls.from_argument(side)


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
