"""Writing entries as a sitemap: one file, or parts and their index.

Parts keep within the protocol's original limits, which every reader accepts. Memory holds one
part, and eight bytes for each URL. The same entries always give the same bytes.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

from freshmap.errors import UsageError
from freshmap.records import SitemapEntry
from freshmap.sitemaps import protocol
from freshmap.sitemaps.protocol import NAMESPACE, SeenUrls, as_loc
from freshmap.sitemaps.write.folder import ENTRY_POINT, count_entries, open_folder, signature

_MOST_NOTICES = 10


@dataclass(frozen=True, slots=True)
class WrittenSitemap:
    """What a write left in its folder. `url` is where the first of `files` is to be served."""

    url: str
    urls: int
    files: tuple[str, ...]
    changed: bool
    robots_line: str
    notices: tuple[str, ...]
    held: bool = False  # It is the last good one, since the site has lost indexability.


class Notices:
    """Groups notices by their text, each with a count and an example URL."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, trouble: str, url: str) -> None:
        self._counts[trouble] += 1
        self._examples.setdefault(trouble, url if len(url) < 120 else f"{url[:117]}...")

    @property
    def is_full(self) -> bool:
        return len(self._counts) >= _MOST_NOTICES

    def __iter__(self) -> Iterator[str]:
        for trouble, count in self._counts.items():
            which = "1 URL," if count == 1 else f"{count:,} URLs, such as"
            yield f"{trouble}: {which} {self._examples[trouble]}"


_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_XHTML = ' xmlns:xhtml="http://www.w3.org/1999/xhtml"'
_IMAGE = ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'


def urlset(number: int, elements: bytes | bytearray) -> bytes:
    """Wrap `url` elements as a part, declaring only the extensions that they use."""
    extensions = _XHTML * (b"<xhtml:" in elements) + _IMAGE * (b"<image:" in elements)
    head = f'{_DECLARATION}\n{signature(number)}\n<urlset xmlns="{NAMESPACE}"{extensions}>\n'
    return b"".join((head.encode(), elements, b"</urlset>\n"))


_MOST_WRAPPING = len(urlset(10**6, b"")) + len(_XHTML) + len(_IMAGE)


def url_element(entry: SitemapEntry) -> bytes:
    text = f"<url><loc>{_address(entry.loc)}</loc>{_lastmod(entry.lastmod)}"
    if entry.changefreq:
        text += f"<changefreq>{entry.changefreq}</changefreq>"
    if entry.priority is not None:
        digits = f"{abs(entry.priority):.6f}"  # The schema allows no exponent.
        text += f"<priority>{digits[:3]}{digits[3:].rstrip('0')}</priority>"
    for other in entry.alternates:
        language, href = _escape(other.hreflang), _address(other.href)
        text += f'<xhtml:link rel="alternate" hreflang="{language}" href="{href}"/>'
    for image in entry.images:
        text += f"<image:image><image:loc>{_address(image)}</image:loc></image:image>"
    return f"{text}</url>\n".encode()


def sitemap_index(parts: Iterable[tuple[str, str | None]]) -> bytes:
    """Each part is a URL and its `lastmod`."""
    elements = "".join(
        f"<sitemap><loc>{_address(url)}</loc>{_lastmod(lastmod)}</sitemap>\n"
        for url, lastmod in parts
    )
    head = f'{_DECLARATION}\n<sitemapindex xmlns="{NAMESPACE}">\n'
    return f"{head}{elements}</sitemapindex>\n".encode()


def _lastmod(date: str | None) -> str:
    return f"<lastmod>{date}</lastmod>" if date else ""


def _address(url: str) -> str:
    return _escape(as_loc(url))


def _escape(text: str) -> str:
    return escape(text).replace("&#x27;", "&apos;")  # The spelling that the protocol lists.


_ROOM = protocol.ORIGINAL_MAX_BYTES - _MOST_WRAPPING


@dataclass(slots=True)
class _Part:
    elements: bytearray = field(default_factory=bytearray)
    urls: int = 0
    lastmod: str = ""


def write_entries(
    entries: Iterable[SitemapEntry],
    out: Path,
    base: str,
    notices: Notices,
    *,
    gzip: bool,
    force: bool,
) -> WrittenSitemap:
    """Replace the sitemap in `out`, which is served at `base`. If `entries` raises, it stays."""
    total, parts = 0, {}
    with open_folder(out) as folder:
        names = folder.free_names(".xml.gz" if gzip else ".xml")
        for part in _split(_listable(entries, base, notices), notices):
            number, name = next(names)
            folder.stage(name, urlset(number, part.elements))
            part.elements.clear()
            parts[name] = part.lastmod
            total += part.urls
        if not total and not force:
            why = "".join(f" {notice}." for notice in notices)
            raise UsageError(
                f"The sitemap would be empty, so nothing was written.{why} --force overrides this."
            )
        if len(parts) == 1 and not gzip:
            folder.make_entry_point(parts.popitem()[0])
        else:
            listed = ((base + name, lastmod) for name, lastmod in parts.items())
            folder.stage(ENTRY_POINT, sitemap_index(listed))
        changed = folder.commit(list(parts))
    url = base + ENTRY_POINT
    files = tuple(str(out / name) for name in (ENTRY_POINT, *parts))
    return WrittenSitemap(url, total, files, changed, f"Sitemap: {url}", tuple(notices))


def standing(out: Path, base: str) -> WrittenSitemap:
    """Describe the sitemap that a folder holds, and leave it alone."""
    listed, url = count_entries(out), base + ENTRY_POINT
    files = tuple(str(out / name) for name in listed)
    return WrittenSitemap(url, sum(listed.values()), files, False, f"Sitemap: {url}", ())


def _listable(
    entries: Iterable[SitemapEntry], base: str, notices: Notices
) -> Iterator[SitemapEntry]:
    seen = SeenUrls()
    outside = f"Outside {base}, so ignored unless their own robots.txt names this sitemap"
    for entry in entries:
        loc = as_loc(entry.loc)
        if len(loc) > protocol.MAX_URL_LENGTH:
            notices.add(f"Left out as over {protocol.MAX_URL_LENGTH:,} characters", entry.loc)
        elif seen.repeats(loc):
            notices.add("Left out as repeats", entry.loc)
        else:
            if not entry.loc.startswith(base):
                notices.add(outside, entry.loc)
            yield entry


def _split(entries: Iterable[SitemapEntry], notices: Notices) -> Iterator[_Part]:
    part = _Part()
    for entry in entries:
        element = url_element(entry)
        if len(element) > _ROOM:
            notices.add("Listed without their images and alternates, which fill a file", entry.loc)
            element = url_element(replace(entry, alternates=(), images=()))
        if part.urls == protocol.ORIGINAL_MAX_URLS or len(part.elements) + len(element) > _ROOM:
            yield part
            part = _Part()
        part.elements += element
        part.urls += 1
        part.lastmod = max(part.lastmod, entry.lastmod or "")
    yield part
