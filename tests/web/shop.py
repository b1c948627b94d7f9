"""A varied site, crawled before and after edits. Some of its texts try to be markup."""

from html import escape
from typing import NamedTuple

import freshmap
from tests.conftest import Clock
from tests.support.chromium import MARKUP
from tests.support.servers import Site, links, redirect, urlset

DAY = 86400
TOKEN = "0123456789abc/e="  # A cookie has to quote it.
ODD = "/docs/%3Cimg%20src%3Dx%20onerror%3Dalert(5)%3E"
MANY = [f"/many/{number:02}" for number in range(55)]
SHELVES = [f"/shelf{number}/" for number in range(7)]
FOOTER = '<footer><img src="/x.png"></footer>'
STORY = "Our kettle is made by hand in a small workshop, from copper that was once a roof."


class Shop(NamedTuple):
    site: Site
    index: freshmap.Index
    old: freshmap.Index  # As it was before the edits.
    server: freshmap.Server

    def paths(self, rows, field="url"):
        return [row[field].removeprefix(self.site.origin) for row in rows]


def article(title, body="", head=""):
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>{head}'
        f'<nav><a href="/">Home</a></nav>\n<main><h1>{title}</h1>\n{body}</main>'
    )


def _odd(words):
    markup = escape(MARKUP)
    anchors = f'<a href="/gone">{markup}</a>\n<a href="javascript:alert(3)">run</a>'
    image = f'<img src="/x.png" alt="{markup}"><table><tr><th align="right">{markup}</table>'
    return article(markup, f'<p class="{markup}">Steep for {words} minutes.</p>\n{anchors}{image}')


def _item(path, price="ten", head=""):
    return article(path, f"<p>The price is {price} pounds.</p>{links('/sold-out')}", head)


def _code(value):
    return article("Code", f"<pre>def brew():\n    heat({value})\n    pour()\n</pre>")


def _home(*more):
    tiny = "/tiny/1", "/tiny/2", "/tiny/3"
    odd = ODD, "http://[x", "mailto:a@b.test", "/über"
    return article(
        "Home", links(*odd, "/guide", "/copy", "/stub", "/code", *more, *SHELVES, *tiny, *MANY)
    )


def crawl_shop(site, location, old_location):
    site.pages |= {path: _item(path) for path in MANY}
    site.pages |= {path: article(path, links("lost")) + FOOTER for path in SHELVES}
    site.pages |= {
        "/": _home("/kettle"),
        ODD: _odd("two"),
        "/%C3%BCber": article("=SUM(1) 100%", links("/uns", "/uns#team")),
        "/uns": article("Über uns", '<a href="/">Zurück zur ÜBERSICHT</a>'),
        "/guide": redirect("/guide/"),
        "/guide/": article("Guide", f"<p>{STORY[:40]}</p>"),
        "/copy": article("Guide", f"<p>{STORY[:40]}</p>", '<link rel="canonical" href="/guide/">'),
        "/code": _code(80),
        "/kettle": article("The copper kettle", f"<p>{STORY}</p>"),
        "/lonely": article("Lonely"),
        "/stub": '<meta http-equiv="refresh" content="0; url=/gone">',
        "/sitemap.xml": urlset(site.origin, "/", "/guide/", "/lonely", "/gone", *MANY, *SHELVES),
    }
    index = freshmap.open(location, clock=(clock := Clock()))
    index.crawl(site.url)
    freshmap.copy(location, old_location)
    clock.sleep(DAY)
    site.pages |= {path: _item(path, "nine") for path in MANY[:3]}
    site.pages |= {x: _item(x, head='<meta name="robots" content="noindex">') for x in MANY[-3:]}
    site.pages |= {"/": _home("/copper-kettle"), ODD: _odd(escape(MARKUP)), "/code": _code(95)}
    site.pages["/copper-kettle"] = site.pages.pop("/kettle")
    index.crawl()
    return index
