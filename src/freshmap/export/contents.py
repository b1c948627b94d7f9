"""A site's table of contents: its name, and its pages by section and rank.

A section is a folder, just below the one that nearly all pages share. The start page comes first,
with the pages that are in no folder or alone in theirs. Sections follow by the sum of their ranks.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple
from urllib.parse import unquote

from freshmap import urls
from freshmap.export.queries import Listed

_FIRST_SECTION = "Pages"
_NEARLY_ALL = 0.9
_SEPARATOR = re.compile(r" (?:[-–—|·•»]|::) ")


class Contents(NamedTuple):
    name: str
    tagline: str  # What the start page's title says beside the name.
    home: Listed | None  # The start page, if it is among the pages.
    sections: dict[str, list[Listed]]


def contents_of(pages: list[Listed], start: str | None) -> Contents:
    """Arrange pages. Their titles lose the site's name, and a description that several share."""
    home = next((page for page in pages if page.url == start), None)
    name, descriptions = _shared_name(pages), Counter(page.description for page in pages)
    ranked = [
        page._replace(
            title=_without(name, page.title) or page.url,
            description=page.description if descriptions[page.description] == 1 else "",
        )
        for page in sorted(pages, key=lambda x: (x is not home, -x.rank, x.depth, x.url))
    ]
    tagline = ranked[0].title if home and ranked[0].title not in (home.title, home.url) else ""
    name = name or (home and home.title) or urls.hostname(pages[0].url)
    return Contents(name, tagline, home, _sections(ranked, start))


def _shared_name(pages: list[Listed]) -> str:
    """Return what most titles end in, or else begin with, beside a separator such as ` | `."""
    parted = [parts for page in pages if len(parts := _SEPARATOR.split(page.title)) > 1]
    for end in (-1, 0):
        for name, count in Counter(parts[end] for parts in parted).most_common(1):
            if count > 1 and count * 2 > len(pages):
                return name
    return ""


def _without(name: str, title: str) -> str:
    shared, mark = re.escape(name), _SEPARATOR.pattern
    return re.sub(f"{mark}{shared}$|^{shared}{mark}", "", title, count=1) if name else title


def _sections(pages: list[Listed], start: str | None) -> dict[str, list[Listed]]:
    folder_of = _folders([page.url for page in pages if page.url != start])
    folders = [folder_of.get(page.url, "") for page in pages]
    sizes = Counter(folders)
    grouped: dict[str, list[Listed]] = defaultdict(list)
    for page, folder in zip(pages, folders, strict=True):
        grouped[folder if sizes[folder] > 1 else ""].append(page)
    sections = {_FIRST_SECTION: grouped.pop("")} if "" in grouped else {}
    for folder, members in sorted(grouped.items(), key=lambda x: -sum(y.rank for y in x[1])):
        own = (x.title for x in members if urls.without_index_file(x.url).rstrip("/") == folder)
        name = next(own, unquote(folder.rpartition("/")[2]))
        sections[folder if name in sections or not name.strip() else name] = members
    return sections


def _folders(addresses: list[str]) -> dict[str, str]:
    root = _shared_folder(addresses)
    folders = {url: _folder(url, root) for url in addresses}
    for largest, size in Counter(folders.values()).most_common(1):
        if largest and size >= _NEARLY_ALL * len(addresses):  # As /wiki/ does, beside a few strays.
            folders |= {x: _folder(x, f"{largest}/") for x in addresses if folders[x] == largest}
    return folders


def _shared_folder(addresses: list[str]) -> str:
    root = urls.folder(min(addresses)) if addresses else ""
    last = max(addresses, default="")
    while not last.startswith(root):
        root = root[: root.rfind("/", 0, -1) + 1]
    return root


def _folder(url: str, root: str) -> str:
    """Return the address of the first folder below `root` that a page is in, or else ''."""
    name, slash, _ = urls.folder(url).removeprefix(root).partition("/")
    return root + name if slash and url.startswith(root) and root else ""
