"""A site in the theme of one real page, such as a blog's, a shop's or a forum's.

Each page keeps the theme's markup, scripts and menus, and has its own title, prose and a few links.
"""

import re
from collections import defaultdict
from itertools import count
from random import Random

PAGES = 400
_PROSE = re.compile(r"(<p\b[^>]*>)([^<]{80,})")
_OWN_ADDRESS = re.compile(r"<base\b[^>]*>|<link\b[^>]*\bcanonical\b[^>]*>")


def themed_pages(url: str, html: str) -> dict[str, bytes]:
    theme = _with_own_links(url, _OWN_ADDRESS.sub("", html))
    return {_path(n): _page(theme, n).encode(errors="replace") for n in range(PAGES)}


def _path(n: int) -> str:
    return f"story-{n % PAGES}/index.html" if n % PAGES else "index.html"


def _href(n: int) -> str:
    return "/" + _path(n).removesuffix("index.html")


def _with_own_links(url: str, html: str) -> str:
    """Lead each link within the page's own site to one of the new pages."""
    host, numbers = re.escape(url.split("/")[2]), defaultdict(count().__next__)
    own = rf'(<a\b[^>]*?\shref=")((?:https?:)?//{host}[^"]*|(?!//|#)[^":]*)"'
    return re.sub(own, lambda link: f'{link[1]}{_href(numbers[link[2]])}"', html)


def _page(theme: str, n: int) -> str:
    random = Random(n)

    def shuffled(paragraph: re.Match[str]) -> str:
        words = paragraph[2].split()
        return f"{paragraph[1]}{' '.join(random.sample(words, len(words)))} "

    related = [n + 1, *random.sample(range(PAGES), 5)]
    links = " ".join(f'<a href="{_href(x)}">Story {x}</a>' for x in related)
    page = _PROSE.sub(shuffled, theme).replace("<title>", f"<title>Story {n}: ", 1)
    return page.replace("</body>", f"<div>{links}</div></body>")
