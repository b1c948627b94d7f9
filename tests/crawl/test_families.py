"""Crawls of shops and wikis end, and lose no real page."""

import random
import re
from itertools import permutations

import pytest

from tests.support.servers import Reply, links

FACETS = ("brand", "color", "fit", "size", "stuff")
_chance = random.Random(5)
PRODUCTS = [{name: str(_chance.randrange(6)) for name in FACETS} for _ in range(60)]
NOINDEX = '<meta name="robots" content="noindex">'
CANONICAL = '<link rel="canonical" href="/shop">'
PROSE = "Some words that make this a page in its own right, and not a stub. "


def article(name, more=""):
    return f"<title>{name}</title><main><h1>{name}</h1><p>{PROSE}</p>{more}</main>"


def in_query(chosen):
    return "/shop?" + "&".join(f"{name}={value}" for name, value in chosen.items())


def in_path(chosen):
    return "/shop/" + "".join(f"{name}-{value}/" for name, value in sorted(chosen.items()))


def in_one_value(chosen):
    return "/shop?f=" + ",".join(f"{name}-{value}" for name, value in sorted(chosen.items()))


def in_one_segment(chosen):
    return "/shop/" + "+".join(f"{name}-{value}" for name, value in sorted(chosen.items()))


def in_folders(chosen):
    return "/shop" + "".join(f"/{name}/v{value}" for name, value in sorted(chosen.items()))


def shop(serve, head, spell=in_query):
    """Each filter can be added to any other. Product 59 is shown only under its own brand."""

    def answer(request):
        if request.path.startswith("/product/"):
            return article(request.path)
        chosen = dict(re.findall(r"([a-z]+)[-=/]v?(\d)", request.path))
        shown = [n for n, x in enumerate(PRODUCTS) if chosen.items() <= x.items()]
        listed = links(*(f"/product/{n}" for n in shown if n < 59 or "brand" in chosen))
        more = [spell(chosen | {name: str(x)}) for name in FACETS for x in range(6)]
        listed += f"<p>{len(shown)} of our products are {' and '.join(map(str, chosen.items()))}"
        title = f"<title>Shop {' '.join(chosen.values()) if head(chosen) else ''}</title>"
        return f"{title}{head(chosen)}<nav>{links(*more)}</nav><main><h1>Shop</h1>{listed}</main>"

    return serve({"/": links("/shop"), "/robots.txt": ""}, fallback=answer)


SHOPS = {
    "noindex": (lambda chosen: NOINDEX * bool(chosen), in_query),
    "canonical": (lambda _: CANONICAL, in_query),
    "single filters are indexed": (lambda chosen: NOINDEX * (len(chosen) > 1), in_query),
    "filters in the path": (lambda chosen: NOINDEX * bool(chosen), in_path),
    "canonical filters in the path": (lambda _: CANONICAL, in_path),
    "no signal at all": (lambda _: "", in_query),
    "no signal in folders": (lambda _: "", in_folders),
    "filters in one value": (lambda chosen: NOINDEX * (len(chosen) > 1), in_one_value),
    "canonical filters in one segment": (lambda _: CANONICAL, in_one_segment),
}


@pytest.mark.parametrize(("head", "spell"), SHOPS.values(), ids=SHOPS)
@pytest.mark.same_sql
def test_a_shop_ends_with_every_product(serve, index, head, spell):
    site = shop(serve, head, spell)
    site.pages |= dict.fromkeys(("/sitemap.xml", "/sitemap_index.xml"), Reply(status=404))
    summary = index.crawl(site.url, max_pages=600)
    assert summary.complete
    assert {f"/product/{n}" for n in range(60)} <= set(site.requested)
    [notice] = [x for x in summary.notices if "families" in x]
    assert "/shop" in notice
    assert "--allow-traps" in notice
    assert index.crawl().fetched == summary.fetched


def printable(serve, count=100):
    pages = {f"/a/{n}": article(n, links(f"/a/{n}?print=1")) for n in range(count)}
    copies = {f"{path}?print=1": html for path, html in pages.items()}
    return serve({"/": links(*pages), **pages, **copies})


def test_copies_are_sampled_unless_all_is_asked_for(serve, index):
    site = printable(serve)
    index.crawl(site.url)
    reasons = [row.reason for row in index.urls(state="skipped")]
    assert len(reasons) >= 50
    assert set(reasons) == {
        f"family: {site.origin}/a/*?print=* gives only pages that are duplicates (--allow-traps)"
    }
    assert index.crawl(allow_traps=True).skipped == 0


def test_a_long_noindex_list_is_followed_to_its_end(serve, index):
    pages = {
        f"/list?page={n}": NOINDEX + links(f"/post/{n}", f"/list?page={n + 1}") for n in range(120)
    }
    posts = {f"/post/{n}": article(n) for n in range(120)}
    site = serve({"/": links("/list?page=0"), **pages, **posts})
    index.crawl(site.url)
    assert posts.keys() <= set(site.requested)


@pytest.mark.parametrize("pattern", ["/item/x{}", "/item?id={}"])
def test_real_pages_after_a_run_of_junk_are_found(serve, index, pattern):
    pages = {pattern.format(n): NOINDEX * (n < 70) + article(n) for n in range(100)}
    site = serve({"/": f"<nav>{links(*pages)}</nav>", **pages})
    index.crawl(site.url, per_host=1)
    assert set(site.states(index).values()) == {"ok"}


@pytest.mark.parametrize("head", [NOINDEX, '<link rel="canonical" href="/">'])
def test_a_signal_on_every_page_cuts_nothing(serve, index, head):
    pages = {f"/page.php?id={n}": head + article(n) for n in range(100)}
    site = serve({"/": head + article("Home", links(*pages)), **pages})
    assert index.crawl(site.url).ok == 101


def test_translations_under_one_heading_are_no_filters(serve, index):
    queries = ["lang=de", *(f"id={n}{more}" for more in ("", "&lang=de") for n in range(60))]
    pages = {f"/index.php?{x}": article("Our firm", f"<p>The text of {x}") for x in queries}
    site = serve({"/": links(*pages), **pages})
    assert index.crawl(site.url).ok == 122


def test_names_of_several_words_are_no_filters(serve, index):
    names = [*"abcdefgh", *map("_".join, permutations("abcdefgh", 2))]
    pages = {f"/wiki/{name}": article(name) for name in names}
    site = serve({"/": f"<nav>{links(*pages)}</nav>", **pages})
    assert index.crawl(site.url).ok == 65


def test_every_broken_link_of_a_real_page_is_found(serve, index):
    dead = [f"/old.php?id={n}" for n in range(100)]
    site = serve({"/": f"<nav>{links(*dead)}</nav>{article('Home')}"})
    assert index.crawl(site.url).broken == 100
