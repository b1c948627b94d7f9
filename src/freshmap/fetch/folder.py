"""A built site in a folder, answering as static hosts do.

Letter case counts on every file system, and nothing outside the folder is ever read.
"""

import mimetypes
import os
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from xxhash import xxh3_64

from freshmap.fetch.answers import whole_lines
from freshmap.fetch.host_rules import HeaderRules, RedirectRules
from freshmap.fetch.protocol import (
    PAGE_TYPES,
    Callback,
    Fault,
    Fetcher,
    Request,
    Response,
    log_request,
    looks_like_html,
    too_large,
)

_INDEX_FILES = ("index.html", "index.htm")
_MOST_RULE_BYTES = 2_000_000
_CHUNK = 2**20


class Folder:
    """`base_url` ends in a slash. The folder is taken to stay as it is while this lives."""

    def __init__(self, path: str | Path, base_url: str) -> None:
        self.path, self.base_url = Path(path).resolve(), base_url
        self._names = lru_cache(maxsize=4096)(self._list)

    def file_of(self, url: str) -> Path | None:
        """Return the file that a URL serves: itself, its folder's index, or with `.html` added."""
        if (path := self._path_of(url)) is None:
            return None
        *folders, name = (_normal(unquote(part)) for part in path.split("/"))
        folder = self.path
        for part in filter(None, folders):
            if (entry := self._names(folder).get(part)) is None or not entry.is_dir():
                return None
            folder /= entry.name
        names = self._names(folder)
        found = (names.get(x) for x in ((name, f"{name}.html") if name else _INDEX_FILES))
        return next((folder / entry.name for entry in found if entry and entry.is_file()), None)

    def pages(self) -> Iterator[tuple[str, Path]]:
        """Yield each HTML file's URL and path."""
        for folder, inner, names in os.walk(self.path):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            served = self._names(Path(folder))
            for name in sorted(x for x in names if x.endswith((".html", ".htm"))):
                if (entry := served.get(_normal(name))) and entry.is_file():
                    file = Path(folder, name)
                    path = os.fsencode(file.relative_to(self.path).as_posix())
                    yield self.base_url + quote(path, "/,;=@+&!$'()*:"), file

    def answer(self, request: Request) -> Response:
        url, file = request.url, self.file_of(request.url)
        if file and file.parent == self.path and file.name in ("_redirects", "_headers"):
            file = None
        slashed = None if file else self._with_other_slash(url)
        status, target = self._redirects.apply(url, is_shadowed=bool(file or slashed)) or (0, None)
        if status == 200 and target and self._path_of(target) is not None:
            file = self.file_of(target)
        elif target and status < 400:  # What a host would fetch from elsewhere is not here.
            return Response(302 if status == 200 else status, [("location", target)])
        elif status:
            return Response(status)
        elif slashed:
            return Response(301, [("location", slashed)])
        if file is None:
            return Response(404, error=self._why_missing(url))
        try:
            return _serve(file, request, self._headers.apply(url))
        except OSError as error:
            return Response(403, error=f"cannot read {file}: {error.strerror}")

    def _why_missing(self, url: str) -> str | None:
        """Name the symbolic link that hides a file which the user can see is there."""
        *folders, name = unquote(self._path_of(url) or "").split("/")
        place = self.path
        for part in filter(None, folders):
            if (entry := self._names(place).get(_normal(part))) is None:
                return self._bad_link(place, [part])
            place /= entry.name
        return self._bad_link(place, (name, f"{name}.html") if name else _INDEX_FILES)

    def _bad_link(self, folder: Path, names: Iterable[str]) -> str | None:
        for link in (folder / name for name in names):
            if os.path.islink(link) and link.name not in self._names(folder):  # noqa: PTH114 (never raises)
                shown = link.relative_to(self.path).as_posix()
                return f"{shown} is a symbolic link that leads to no file within the folder"
        return None

    def _with_other_slash(self, url: str) -> str | None:
        path, mark, query = url.partition("?")
        other = path[:-1] if path.endswith("/") else f"{path}/"
        file = self.file_of(other)
        is_same_page = file and (other.endswith("/") or not other.endswith(quote(file.name)))
        return other + mark + query if is_same_page else None

    def _path_of(self, url: str) -> str | None:
        is_inside = url.startswith(self.base_url)
        return url[len(self.base_url) :].partition("?")[0] if is_inside else None

    def _list(self, folder: Path) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return {_normal(x.name): x for x in entries if self._is_inside(x)}
        except OSError:
            return {}

    def _is_inside(self, entry: os.DirEntry[str]) -> bool:
        if not entry.is_symlink():
            return True
        target = Path(os.path.realpath(entry.path))
        return target.is_relative_to(self.path) and os.path.exists(target)  # noqa: PTH110

    @cached_property
    def _redirects(self) -> RedirectRules:
        return RedirectRules(self._rules_in("_redirects"), self.base_url)

    @cached_property
    def _headers(self) -> HeaderRules:
        return HeaderRules(self._rules_in("_headers"), self.base_url)

    def _rules_in(self, name: str) -> bytes:
        file = self.file_of(self.base_url + name)
        if file is None or file.name != name or not os.access(file, os.R_OK):
            return b""
        with file.open("rb") as stream:
            return whole_lines(stream.read(_MOST_RULE_BYTES), is_cut=bool(stream.read(1)))


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores accents apart from their letters.


def _serve(file: Path, request: Request, added: list[tuple[str, str]]) -> Response:
    """Answer with a file. Its ETag is a hash of what is sent, as each build changes its time."""
    digest, size = xxh3_64(ascii(added).encode() if added else b""), file.stat().st_size
    with file.open("rb") as stream:
        start = stream.read(512)
        kind = mimetypes.types_map.get(file.suffix.lower())
        if file.suffix.lower() == ".xhtml" or (not kind and looks_like_html(start)):
            kind = PAGE_TYPES[file.suffix.lower() == ".xhtml"]
        kind = dict(added).get("content-type") or kind or "application/octet-stream"
        headers = [("content-type", kind), ("content-length", str(size))]
        headers += (header for header in added if header[0] != "content-type")
        body = None
        if request.wanted.takes(kind.partition(";")[0].strip().lower()):
            body = start + stream.read(max(min(size, request.max_bytes) - len(start), 0))
            if size > request.max_bytes:
                return Response(200, headers, body, Fault.TOO_LARGE, too_large(request))
        digest.update(start if body is None else body)
        while chunk := stream.read(_CHUNK):
            digest.update(chunk)
    etag = f'"{digest.hexdigest()}"'
    if f"If-None-Match: {etag}" in request.headers:
        return Response(304)
    return Response(200, [*headers, ("etag", etag)], body)


class FolderFetcher:
    """Answers the requests that name a folder, and hands the rest to the network's fetcher."""

    def __init__(self, network: Fetcher) -> None:
        self._network = network
        self._folders: dict[tuple[str, str], Folder] = {}
        self._finished: list[tuple[Callback, Response]] = []

    def start(self, request: Request, done: Callback) -> None:
        if request.folder is None:
            self._network.start(request, done)
            return
        if request.folder not in self._folders:
            self._folders[request.folder] = Folder(*request.folder)
        response = self._folders[request.folder].answer(request)
        log_request(request, response)
        self._finished.append((done, response))

    def advance(self, timeout: float) -> None:
        finished, self._finished = self._finished, []
        if not finished:
            self._folders.clear()  # While the crawl rests, the site may be built again.
        self._network.advance(0 if finished else timeout)
        for done, response in finished:
            done(response)
