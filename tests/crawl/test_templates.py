"""A site that marks no content has its template learnt early, so most pages are parsed once."""

from freshmap.crawl.sites import templates
from freshmap.parse import page
from tests.support.servers import links

PAGES = 150


def test_a_first_crawl_parses_most_pages_once_and_as_a_reparse_would(serve, index, monkeypatch):
    box = f"<div class=k1>{links('/', '/0', '/1')}</div>"
    text = "<div class=k2><h1>Page {0}</h1><p>{0} is what this page is about, and no other.</div>"
    pages = {f"/{n}": box + text.format(chr(97 + n // 26) + chr(97 + n % 26)) for n in range(PAGES)}
    site = serve({"/": links(*pages)} | pages)
    parsed, read = [], page.read_content
    monkeypatch.setattr(page, "read_content", lambda *x: parsed.append(x[0]) or read(*x))
    monkeypatch.setattr(templates, "SAMPLE_PAGES", 8)
    monkeypatch.setattr(templates, "_HURRIED_AT_ONCE", 12)
    index.crawl(site.url, workers=1)
    assert PAGES < len(parsed) < PAGES * 1.5

    def regions():
        return sorted((x.source, x.target, x.region) for x in index.links())

    found = regions()
    assert {region for source, _, region in found if source != site.url} == {"template"}
    index.reparse()
    assert regions() == found
