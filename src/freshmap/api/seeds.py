"""Reading a crawl's seeds from its arguments: URLs, a folder, or a list."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from freshmap import urls
from freshmap.api.sitemaps import read_sitemap
from freshmap.crawl.controls import Seeds
from freshmap.errors import UsageError
from freshmap.records import SitemapEntry

Target = str | os.PathLike[str]
DEFAULT_BASE_URL = "http://localhost/"


@contextmanager
def read_seeds(
    targets: Iterable[Target | Iterable[Target]],
    base_url: str | None,
    url_list: Target | Iterable[str] | None,
    settings: Mapping[str, Any],
) -> Iterator[Seeds]:
    """Yield the seeds. They are checked, and a list is read whole, before the index is opened."""
    groups = ([x] if isinstance(x, str | os.PathLike) else x for x in targets)
    typed = [os.fspath(target) for group in groups for target in group]
    paths = [x for x in typed if "://" not in x and os.path.exists(x)]  # noqa: PTH110 (never raises)
    if url_list is not None:
        if typed:
            raise UsageError("--list names all that is fetched. Leave out the URL.")
        from tempfile import TemporaryFile

        base = urls.identity(base_url) if base_url else None
        with TemporaryFile("w+", encoding="utf-8") as spool:
            spool.writelines(f"{url}\n" for url in _read_list(url_list, base, settings))
            if not spool.tell():
                raise UsageError("The list holds no URL.")
            yield Seeds(listed=_Lines(spool))
    elif paths:
        yield _folder(paths[0], base_url, is_alone=len(typed) == 1)
    elif base_url:
        raise UsageError(
            f"--base-url is for a folder, and {urls.without_secrets(typed[0])} is not one."
            if typed
            else "--base-url is for a folder. Name it: freshmap crawl DIR --base-url URL"
        )
    else:
        named = list(map(urls.from_argument, typed))
        sitemaps = [url for url in named if url.endswith((".xml", ".xml.gz"))]
        starts = [_site_of_sitemap(url) if url in sitemaps else url for url in named]
        yield Seeds(starts, sitemaps=list(map(urls.identity, sitemaps)))


def _site_of_sitemap(url: str) -> str:
    """Return the seed for a sitemap: the folder of a sitemap.xml, else the origin."""
    is_usual = url.removesuffix(".gz").endswith("/sitemap.xml")
    return urls.folder(url) if is_usual else f"{urls.origin(url)}/"


def _folder(typed: str, base_url: str | None, *, is_alone: bool) -> Seeds:
    path = Path(typed).resolve()
    if not path.is_dir():
        raise UsageError(f"{typed} is a file. Name its folder or, if it lists URLs, use --list.")
    if not is_alone:
        raise UsageError(f"{typed} is a folder, which is crawled on its own. Leave out the rest.")
    if not any((path / name).exists() for name in ("index.html", "index.htm", "_redirects")):
        raise UsageError(f"{typed} holds no index.html. Name the folder that the site is built in.")
    if base_url and base_url.startswith("/"):
        base_url = DEFAULT_BASE_URL + base_url.lstrip("/")
    base = urls.without_index_file(urls.identity(base_url or DEFAULT_BASE_URL).partition("?")[0])
    return Seeds([f"{base.rstrip('/')}/"], str(path))


def _read_list(
    source: Target | Iterable[str], base: str | None, settings: Mapping[str, Any]
) -> Iterator[str]:
    """Yield a list's URLs. Bare paths, as in an analytics export, are resolved against `base`."""
    if not isinstance(source, str | os.PathLike):
        return (urls.identity(urls.resolve(x, base) or x if x[:1] == "/" else x) for x in source)
    if _is_plain_list(source):
        from freshmap.sitemaps.lists.reader import read_file

        entries: Iterable[SitemapEntry] = read_file(Path(source), base, only_urls=True)
    else:
        entries = read_sitemap(source, **settings)
    return (url for entry in entries if (url := urls.resolve(entry.loc, base)) and urls.is_web(url))


def _is_plain_list(source: Target) -> bool:
    """Tell a local list or CSV file from a sitemap or an address."""
    if source == "-":
        start = sys.stdin.buffer.peek(512)  # type: ignore[union-attr]
    elif os.path.isfile(source):  # noqa: PTH113 (it never raises)
        with Path(source).open("rb") as file:
            start = file.read(512)
    else:
        return os.path.exists(source) and not os.path.isdir(source)  # noqa: PTH110, PTH112 (a pipe)
    return not start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"<", b"\x1f\x8b"))


class _Lines:
    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def __iter__(self) -> Iterator[str]:
        self._file.seek(0)
        return (line.rstrip("\n") for line in self._file)
