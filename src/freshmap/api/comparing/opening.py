"""Opening the two sides of a comparison as versions, each with its address and its credentials."""

from pathlib import Path

from freshmap import urls
from freshmap.api.comparing.scratch import Scratch, for_a_folder, with_settings
from freshmap.api.comparing.sides import FolderSide, IndexSide, ListSide, Side, UrlSide
from freshmap.api.handle import identity
from freshmap.api.seeds import DEFAULT_BASE_URL, read_seeds
from freshmap.audit.compare import queries
from freshmap.audit.compare.versions import Version
from freshmap.crawl.controls import Seeds
from freshmap.errors import UsageError
from freshmap.fetch.folder import Folder
from freshmap.index import listings, sites
from freshmap.index.engine.database import Database
from freshmap.parse.page import parse_page
from freshmap.records import State
from freshmap.settings import CRAWL_OPTIONS, Settings, Sources
from freshmap.settings.headers import harmless
from freshmap.sitemaps.write.queries import site_names

_FOR_THE_NEW_HOST = ("user", "bearer", "cookies", "map", "sitemap")


def open_versions(
    scratch: Scratch, old: Side, new: Side, sources: Sources, site: str | None, base_url: str | None
) -> tuple[Version, Version]:
    """A folder with no base URL takes it from the other side, which is opened first."""
    if isinstance(new, ListSide):
        raise UsageError("The new version must be a URL, a folder or an index, not a list.")
    needs_an_address = isinstance(old, FolderSide | ListSide)
    if base_url and not needs_an_address and not isinstance(new, FolderSide):
        raise UsageError("--base-url is for a folder or a list, and neither version is one.")
    old_base = sources.settings().old_base_url
    if isinstance(old, IndexSide) or (isinstance(new, FolderSide) and not needs_an_address):
        likely = site or (new.url if isinstance(new, UrlSide) else None)
        before = _open(scratch, "old", old, sources.without("map"), None, old_base, likely)
        if isinstance(new, FolderSide):
            base_url = base_url or _base_for(new.path, before.root)
        return before, _open(scratch, "new", new, sources, base_url, site, before.root)
    old_url = old.url if isinstance(old, UrlSide) else None
    after = _open(scratch, "new", new, sources, base_url, site, old_url)
    is_on_its_host = old_url and urls.origin(urls.identity(old_url)) == urls.origin(after.root)
    if isinstance(new, FolderSide) or is_on_its_host:
        sources = sources.without("map")
    else:
        sources = _without_credentials(sources)
    base = old_base or base_url or after.root
    return _open(scratch, "old", old, sources, base, old_base), after


def _without_credentials(sources: Sources) -> Sources:
    cleared = {key: getattr(Settings, key) for key in _FOR_THE_NEW_HOST}
    return with_settings(sources, **cleared, header=harmless(sources.settings().header))


def _open(
    scratch: Scratch,
    name: str,
    side: Side,
    sources: Sources,
    base: str | None,
    site: str | None,
    likely: str | None = None,
) -> Version:
    """`site` picks among the sites of an index. Failing that, the `likely` one is taken."""
    match side:
        case IndexSide(location):
            db = scratch.read(location)
            chosen = _site_of(db, "--site" if name == "new" else "--old-base-url", site, likely)
            if queries.lacks_facts(db, chosen):
                db = scratch.reparsed(name, location)
            return Version.of_site(db, chosen)
        case ListSide(source):
            # For a sitemap's fetch. Only "default" overrules a variable or the settings file.
            given = {
                key: "default" if value is None else value
                for key, value in sources.given.items()
                if key in CRAWL_OPTIONS
            }
            with read_seeds((), base, source, given) as seeds:
                return Version.of_list(seeds.listed or (), identity(site))
        case UrlSide(url):
            with read_seeds([url], None, None, {}) as seeds:
                return scratch.crawl(name, seeds, with_login(sources, side))
        case FolderSide(path):
            with read_seeds([path], base, None, {}) as seeds:
                version = scratch.crawl(name, seeds, for_a_folder(sources))
            if unlinked := _unlinked_files(Folder(path, version.root), version):
                version = scratch.crawl(name, Seeds(listed=unlinked), for_a_folder(sources))
                version.is_whole = True  # What is left in its queue is no file.
            return version


def with_login(sources: Sources, side: Side) -> Sources:
    """Give the password in a side's URL to the other requests that its host gets."""
    login = urls.login(side.url) if isinstance(side, UrlSide) else None
    return with_settings(sources, user=login, bearer=None) if login else sources


def _site_of(db: Database, flag: str, chosen: str | None, likely: str | None) -> int:
    if chosen:
        return listings.site_id(db, identity(chosen)) or 0
    records = sites.load(db)
    names = {n: x for n, x in site_names(db).items() if records[n].phase == "landed"}
    # A list that was added to a crawl founds a site for each URL outside it.
    names = {n: x for n, x in names.items() if not records[n].is_list} or names
    if len(names) > 1 and likely:
        names = {n: x for n, x in names.items() if urls.identity(likely).startswith(x)} or names
    if len(names) == 1:
        return min(names)
    if not names:
        raise UsageError(f"No crawl into {db.location} has worked, so it holds nothing to compare.")
    raise UsageError(
        f"{db.location} holds several sites. Name one with {flag}: {', '.join(names.values())}"
    )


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


def _unlinked_files(folder: Folder, version: Version) -> list[str]:
    """List the pages of a folder that its crawl did not meet. They are published all the same."""
    files = {urls.identity(url): file for url, file in folder.pages()}
    met = {x.url for x in version.answers.values() if x.state != State.QUEUED}
    if not (rest := files.keys() - met):
        return []
    read = {files.get(url) or folder.file_of(url) for url in met}
    return [urls.without_index_file(url) for url in sorted(rest) if files[url] not in read]
