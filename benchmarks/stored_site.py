"""Serve stored pages on loopback as a site, and on request edit every one of them.

A source is one of:
- a folder of a built site;
- an archive of a site's versions (see changes.py), of which the last is served;
- a .jsonl.zst file of pages from anywhere, each with its `url` and `html`;
- such a file and a number, as in `pages.jsonl.zst#3`: 400 pages in the theme of that one;
- `menu`: 2,000 generated pages, each with a menu that links to them all.
"""

import asyncio
import io
import json
import mimetypes
import re
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from urllib.parse import unquote
from urllib.request import ProxyHandler, build_opener
from zlib import crc32

from generated_site import PARAGRAPH, Connection
from themed_site import themed_pages

MENU = "menu"
MENU_LINKS = 2000
MOST_COLLECTED = 400
EDIT = "/_edit/"

Pages = Callable[[str], bytes | None]  # By path, without its first slash.


def with_new_template(page: bytes) -> bytes:
    """As a deploy does: a new script in the head, and a new release in a footer."""
    page = page.replace(b"</title>", b'</title><script src="/app.5f2c81d9.js"></script>', 1)
    before, end, after = page.rpartition(b"</body>")
    footer = b"<footer>Release 2.1</footer>"
    return before + footer + end + after if end else page + footer


def with_new_sentence(page: bytes) -> bytes:
    """Add a sentence, which no other page has, to the paragraph in the middle."""
    sentence = b" Since this morning, case %d is handled in another way." % crc32(page)
    if not (ends := [found.start() for found in re.finditer(b"</p>", page)]):
        return page + b"<p>" + sentence
    middle = ends[len(ends) // 2]
    return page[:middle] + sentence + page[middle:]


EDITS = {"template": with_new_template, "text": with_new_sentence}


@contextmanager
def served(source: str) -> Iterator[str]:
    """Yield the site's start URL. The server is a process of its own."""
    command = [sys.executable, __file__, source]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (url := server.stdout.readline().strip()):
                sys.exit(f"{source} could not be served.")
            yield url
        finally:
            server.terminate()


@contextmanager
def edited(url: str, name: str) -> Iterator[None]:
    """For a while, serve every page with one of `EDITS`."""
    ask = build_opener(ProxyHandler({})).open
    ask(f"{url[:-1]}{EDIT}{name}").close()
    yield
    ask(f"{url[:-1]}{EDIT}").close()


def read_source(source: str) -> Pages:
    if source == MENU:
        return menu_pages()
    if found := re.fullmatch(r"(.*\.jsonl\.zst)#(\d+)", source):
        page = next(islice(read_collected(found[1]), int(found[2]), None))
        return themed_pages(page["url"], page["html"]).get
    if source.endswith(".jsonl.zst"):
        return collected_pages(source).get
    if not Path(source).is_dir():
        return last_version(source).get
    files = {x.relative_to(source).as_posix(): x for x in Path(source).rglob("*") if x.is_file()}
    return lambda path: files[path].read_bytes() if path in files else None


def menu_pages() -> Pages:
    paths = ["", *(f"{n}/" for n in range(1, MENU_LINKS))]
    menu = "".join(f'<li><a href="/{path}">Page {n}</a></li>\n' for n, path in enumerate(paths))
    numbers = {f"{path}index.html": n for n, path in enumerate(paths)}

    def page(path: str) -> bytes | None:
        if (n := numbers.get(path)) is None:
            return None
        own = menu.replace(f'<a href="/{paths[n]}"', f'<a class="active" href="/{paths[n]}"')
        return (
            f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Page {n}</title>\n'
            f"<nav><ul>{own}</ul></nav>\n<main><h1>Page {n}</h1>\n{PARAGRAPH.format(n) * 40}</main>"
        ).encode()

    return page


def read_collected(source: str) -> Iterator[dict[str, str]]:
    import zstandard

    with zstandard.open(source, "rb") as file:
        yield from map(json.loads, io.BufferedReader(file))


def collected_pages(source: str) -> dict[str, bytes]:
    """Each page gets its own address as a base, so that its links lead out of the site."""
    pages = {}
    for n, page in enumerate(islice(read_collected(source), MOST_COLLECTED)):
        head = re.search(r"<head\b[^>]*>", page["html"], re.IGNORECASE)
        at = head.end() if head else 0
        html = f'{page["html"][:at]}<base href="{page["url"]}">{page["html"][at:]}'
        pages[f"{n}.html"] = html.encode(errors="replace")
    links = "".join(f'<a href="{path}">{path}</a>\n' for path in pages)
    return pages | {"index.html": f"<title>Pages</title><main>{links}</main>".encode()}


def last_version(source: str) -> dict[str, bytes]:
    versions: dict[int, dict[str, bytes]] = {}
    with tarfile.open(source) as archive:
        for member in archive:
            if member.isfile() and (named := re.search(r"/v(\d+)/(.*)", member.name)):
                version = versions.setdefault(int(named[1]), {})
                version[named[2]] = archive.extractfile(member).read()
    return versions[max(versions)]


class StoredSite:
    latency = 0.0

    def __init__(self, pages: Pages) -> None:
        self._pages, self._edit = pages, ""

    def answer(self, target: bytes, head: bytes) -> bytes:
        path = unquote(target.partition(b"?")[0])
        if path.startswith(EDIT):
            self._edit = path.removeprefix(EDIT)
            return b"HTTP/1.1 204 No Content\r\n\r\n"
        path += "index.html" if path.endswith("/") else ""
        if (body := self._pages(path[1:])) is None:
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        change = EDITS.get(self._edit) if kind == "text/html" else None
        tag = f'"{self._edit if change else "stored"}"'.encode()
        if tag in head:
            return b"HTTP/1.1 304 Not Modified\r\nETag: %b\r\n\r\n" % tag
        body = change(body) if change else body
        fields = b"Content-Type: %b\r\nETag: %b\r\n" % (kind.encode(), tag)
        return b"HTTP/1.1 200 OK\r\n%bContent-Length: %d\r\n\r\n%b" % (fields, len(body), body)


async def serve(site: StoredSite) -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Connection(site, None), "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(StoredSite(read_source(sys.argv[1]))))
