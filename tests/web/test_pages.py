"""The web view in real Chromium. On PostgreSQL it is behind a token."""

import re
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from threading import Event, Thread
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

import freshmap
from freshmap.freshness.schedule import format_duration
from freshmap.web.screens import SCREENS
from tests.conftest import Clock
from tests.support.chromium import MARKUP, Tab, chromium
from tests.support.servers import Reply, Site, links
from tests.web.client import call, get, rows_of
from tests.web.shop import MANY, ODD, TOKEN, article

PHONE, DESKTOP = {"width": 360, "height": 700}, {"width": 1200, "height": 700}
SLOW = 60_000  # Milliseconds, for work in the background.
LISTS = [path for path in SCREENS if "{" not in path and path not in ("/page", "/document")]
on_sqlite = pytest.mark.sqlite


@pytest.fixture(scope="module")
def shared_tab():
    with chromium() as browser:
        yield Tab(browser, viewport=DESKTOP)


@pytest.fixture
def tab(shared_tab):
    """A new tab costs more than most tests do."""
    yield shared_tab
    shared_tab.page.goto("about:blank")
    shared_tab.errors.clear()
    shared_tab.requests.clear()


def visit(tab, server, target=""):
    """Open a screen as the printed address does, once nothing on it is awaited."""
    call(server, "overview", wait=True)
    token = f"{'&' if '?' in target else '?'}token={quote(server.token)}" if server.token else ""
    tab.page.goto(f"http://127.0.0.1:{server.port}/{target}{token}")
    expect(tab.page.locator("[data-unsettled]")).to_have_count(0, timeout=SLOW)
    return tab.page


def follow(page, name, **options):
    with page.expect_navigation():
        page.get_by_role("link", name=name, **options).first.press("Enter")


def choose(page, label, value):
    with page.expect_navigation():
        page.get_by_label(label, exact=True).select_option(value)


def search(page, text):
    page.get_by_label("Search").fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def download(page):
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download CSV").press("Enter")
    data = saved.value.path().read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")  # So that Excel reads it as UTF-8.
    return rows_of(data.decode("utf-8-sig"))


def keys(page):
    return page.locator("[data-key]").evaluate_all("rows => rows.map(row => row.dataset.key)")


@on_sqlite
@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("", ["A link is broken", "Fix:", "Marked noindex", "Alert.", "Adaptive TTLs"]),
        ("findings?code=broken-link", ["Visitors who follow it", "/gone", "Not checked"]),
        ("findings/{problem}", ["Why it matters", "<img src%3Dx onerror%3Dalert(5)>"]),
        ("alerts", ["3 pages lost indexability", "still open"]),
        ("urls?q=docs", [MARKUP, "Indexable"]),
        ("links?q=docs", [MARKUP, "javascript:alert(3)"]),
        ("page?url={odd}", [MARKUP, "javascript:alert(3)", "Path from the start"]),
        ("document?url={odd}", [f"Steep for {MARKUP} minutes", "1–"]),
        ("changes?since=1h&group=true", ["<script>alert(2)</script>", "on 3 pages", "heat(95)"]),
        ("map?folder={origin}/docs/", [MARKUP]),
        ("map?by=link&colour=freshness", ["many/", "A thicker line"]),
        ("sitemaps", ["/lonely", "/gone", "/sitemap.xml"]),
        ("compare", ["/kettle", "/copper-kettle", "Redirects to add"]),
    ],
)
def test_every_screen_is_sound_and_shows_crawled_text_as_text(tab, shop, path, shown):
    [problem] = call(shop.server, "problems", code="broken-link", q="/gone", wait=True)["items"]
    odd, origin = quote(shop.site.origin + ODD), shop.site.origin
    page = visit(tab, shop.server, path.format(odd=odd, problem=problem["id"], origin=origin))
    text = page.text_content("main")
    assert [x for x in shown if x not in text] == []
    assert not re.search(r"undefined|null|NaN|False|\[object|<bound|<built-in", text)
    assert page.locator("main :is(script, img)").count() == 0
    assert tab.link_schemes() == {"http:"}
    assert tab.barriers() == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    barriers = tab.barriers("color-contrast", "link-in-text-block", "scrollable-region-focusable")
    overflows = tab.overflows()
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(DESKTOP)
    assert (barriers, overflows, tab.errors) == ([], False, [])
    assert all(url.startswith(shop.server.url) for url in tab.requests)


def test_the_first_screen_leads_to_the_cause_behind_the_most_findings(tab, shop):
    page = visit(tab, shop.server)
    first = [x["title"] for x in call(shop.server, "problems")["priorities"][:5]]
    assert page.locator(".priorities h3 a").all_inner_texts() == first
    follow(page, "All findings")
    expect(page.locator("tbody tr").first).to_contain_text("/sold-out")
    for order in "descending", "ascending":
        follow(page, re.compile("^Pages"))
        expect(page.locator(f"[aria-sort={order}]")).to_have_text("Pages")
        counts = list(map(int, page.locator("tbody td:nth-child(3)").all_inner_texts()))
        assert counts == sorted(counts, reverse=order == "descending") != counts[::-1]
    search(page, "broken")
    assert [row["id"] for row in download(page)] == keys(page) != []
    assert tab.errors == []


def test_links_are_the_same_on_each_load_with_a_total_and_a_way_back(tab, shop):
    page = visit(tab, shop.server, "links?state=broken")
    total, first = len(list(shop.index.links(state="broken"))), page.text_content("tbody")
    expect(page.locator(".pager")).to_contain_text(f"1–50 of {total} links")
    follow(page, "Next")
    second = page.text_content("tbody")
    page.reload()
    assert page.text_content("tbody") == second != first
    expect(page.locator(".pager")).to_contain_text(f"51–{total} of {total} links")
    follow(page, "Previous")
    assert page.text_content("tbody") == first


@on_sqlite
def test_back_and_reload_restore_every_control(tab, shop):
    page = visit(tab, shop.server)
    follow(page, "Marked noindex", exact=True)
    expect(page.get_by_label("Why not")).to_have_value("noindex")
    assert (noindex := keys(page)) == [x.url for x in shop.index.urls(why_not="noindex")]
    choose(page, "Why not", "")
    search(page, "über")
    expect(page).to_have_url(re.compile(r"/urls\?q=%C3%BCber$"))
    saved = download(page)
    assert [row["url"] for row in saved] == keys(page)
    assert "Über uns" in [row["title"] for row in saved]
    page.get_by_label("Search").fill("never sent")
    page.reload()
    expect(page.get_by_label("Search")).to_have_value("über")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("")
    page.go_back()
    expect(page.get_by_label("Why not")).to_have_value("noindex")
    assert keys(page) == noindex


@on_sqlite
def test_a_page_that_the_browser_kept_gets_its_controls_back(tab, shop):
    page = visit(tab, shop.server, "changes?since=3d")  # No such choice is on the menu.
    page.get_by_label("When").press("Home")  # By keyboard, a choice waits for Apply.
    expect(page.get_by_label("When")).to_have_value("")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    expect(page.get_by_label("When")).to_have_value("3d")


@on_sqlite
def test_every_dead_end_has_a_way_out(tab, shop):
    page = visit(tab, shop.server, "urls?q=many&offset=500")
    follow(page, "Go to the first page")
    expect(page.locator(".pager")).to_contain_text(f"1–50 of {len(MANY)}")
    choose(page, "State", "blocked")
    follow(page, "Clear the filters")
    expect(page.get_by_label("Search")).to_have_value("")
    expect(visit(tab, shop.server, "urls?state=lost").locator("main")).to_contain_text("one of")
    follow(page, "Start this screen afresh")
    expect(page.locator("h1")).to_have_text("URLs")


def test_the_keyboard_leads_from_the_map_to_a_document_and_its_dom(tab, shop):
    page = visit(tab, shop.server, "map")
    expect(page.locator("svg a[aria-label^='tiny/, 3 broken']")).to_be_visible()
    follow(page, "guide/", exact=True)
    follow(page, "(index), ")
    known = call(shop.server, "page", url=f"{shop.site.url}guide/")
    last, due = (datetime.fromisoformat(known[x]) for x in ("fetched_at", "due_at"))
    wait = (due - last).total_seconds()
    expect(page.locator("main")).to_contain_text(
        f"due {format_duration(wait)} after its last visit, which is"
        f" {format_duration(known['ttl'] - wait)} early: visits are spread"
    )
    inlinks = page.locator(".figures div", has_text="Inlinks")
    expect(inlinks).to_contain_text("2")  # The home page, through /guide, and the copy.
    follow(page, "Document and DOM")
    expect(page.locator(".prose")).to_have_text(re.compile(r"^\s*Guide\s*Our kettle"))
    expect(page.locator(".tree .content", has_text="Our kettle")).to_be_visible()
    page.locator("summary.template", has_text="nav").press("Enter")
    expect(page.locator(".tree .template", has_text="Home")).to_be_visible()


@on_sqlite
def test_a_canonical_copy_is_not_unlisted_and_a_redirect_makes_no_orphan(tab, shop):
    page = visit(tab, shop.server, "sitemaps")
    follow(page, "Listed, but no links lead there")
    assert keys(page) == [f"{shop.site.url}lonely"]  # And not /guide/.
    choose(page, "Sitemaps", "unlisted")
    assert f"{shop.site.url}code" in keys(page)
    assert f"{shop.site.url}copy" not in keys(page)


@on_sqlite
def test_without_its_token_the_view_says_where_that_is(tab, shop):
    with freshmap.serve(shop.index, port=0, token=TOKEN) as server:
        page = tab.page
        assert page.goto(f"http://127.0.0.1:{server.port}/urls?q=code").status == 401
        expect(page.locator("main")).to_contain_text("it printed an address that ends in ?token=")
        assert tab.barriers() == []
        for token, heading in ("wrong", "This view needs its token"), (TOKEN, "URLs"):
            page.get_by_label("Token").fill(token)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            expect(page.locator("h1")).to_have_text(heading)
        expect(page).to_have_url(re.compile(r"/urls\?q=code$"))


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """One index of sites that have no findings, of which only one is known to be clean."""
    index = freshmap.open(tmp_path_factory.mktemp("troubled") / "sites.db", clock=Clock())
    paths = [f"/{n}" for n in range(12)]
    pages = {"/": article("Home", links(*paths))} | {path: article(path) for path in paths}
    with ExitStack() as stack:
        names = "whole", "partial", "held", "empty"
        sites = {name: stack.enter_context(closing(Site(pages))) for name in names}
        index.crawl(sites["whole"].url, sites["held"].url)
        sites["held"].pages.clear()
        sites["empty"].pages["/"] = Reply("No HTML.", type="text/plain")
        with pytest.raises(freshmap.CrawlError, match="incident"):
            index.crawl(sites["held"].url)
        index.crawl(sites["empty"].url)
        index.crawl(sites["partial"].url, max_pages=2)
        yield sites, stack.enter_context(freshmap.serve(index, port=0))


def test_only_a_whole_crawl_reads_as_a_clean_site(tab, troubled, monkeypatch):
    monkeypatch.setenv("FRESHMAP_IGNORE", "*")
    sites, server = troubled
    for name, words in {
        "whole": "No problems found",
        "partial": "Only part of",
        "held": "has not been answering as usual",
        "empty": "could be read, so nothing is known of it",
    }.items():
        text = visit(tab, server, f"?site={sites[name].url}").text_content("main")
        for screen in text, get(server, f"/findings?site={sites[name].url}").text:
            assert (words in screen, "No problems found" in screen) == (True, name == "whole")
    assert "No problems found" not in get(server, "/").text


@on_sqlite
def test_an_index_whose_crawl_fetched_nothing_says_so(tab, index, serve):
    with pytest.raises(freshmap.CrawlError):
        index.crawl(serve({}).url)
    with freshmap.serve(index, port=0) as server:
        main = visit(tab, server).locator("main")
        expect(main).to_contain_text("Nothing was read")
        expect(main).not_to_contain_text(re.compile(r"No problems found|Errors\s*0"))
        assert [path for path in LISTS if get(server, path).status != 200] == []


def test_a_chosen_site_goes_from_screen_to_screen_and_back(tab, troubled, monkeypatch):
    monkeypatch.setenv("FRESHMAP_IGNORE", "*")  # As above, so that nothing is worked out again.
    sites, server = troubled
    assert f"Alert on {sites['held'].url}" in get(server, "/").text
    page = visit(tab, server, "alerts")
    expect(page.locator(".alerts")).to_contain_text(f"Incident on {sites['held'].url}")
    choose(page, "Site", sites["whole"].url)
    expect(page.locator("main")).to_contain_text("No alerts")
    follow(page, "URLs", exact=True)
    choose(page, "Site", sites["partial"].url)
    page.go_back()
    expect(page.get_by_label("Site", exact=True)).to_have_value(sites["whole"].url)
    assert {key.rpartition("/")[0] for key in keys(page)} == {sites["whole"].origin}
    for name in "problems", "urls", "links", "changes", "alerts", "map", "sitemaps":
        assert sites["held"].url not in str(call(server, name, site=f"{sites['whole'].url}3"))


@on_sqlite
def test_screens_follow_a_crawl_and_the_settings_while_they_are_open(tab, index, serve):
    may_answer, paths = Event(), MANY[:25]
    site = serve({path: article(path) for path in paths} | {"/": article("Old", links(*paths))})
    site.pages["/late"] = lambda _: may_answer.wait(60) and article("Late", links(*MANY[25:35]))
    index.crawl(site.url)
    crawl, page = Thread(target=index.crawl, args=(site.url,)), tab.page
    with freshmap.serve(index, port=0) as server:
        page.goto(f"{server.url}urls?state=ok&sort=url")
        (row := page.get_by_role("link", name="/many/20")).focus()
        site.pages["/"] = article("New", links("/late", *paths))
        crawl.start()
        expect(page.get_by_role("status")).to_have_text("Crawling", timeout=SLOW)
        may_answer.set()
        crawl.join()
        expect(page.locator(".pager")).to_contain_text("of 27", timeout=SLOW)
        expect(row).to_be_focused()
        assert page.evaluate("scrollY") > 0

        page.goto(f"{server.url}page?url={site.url}late")
        expect(page.locator(".pager")).to_contain_text("1–8 of", timeout=SLOW)
        follow(page, "Next")
        expect(page.locator(".pager")).to_contain_text("9–")

        page.goto(f"{server.url}findings")
        Path("freshmap.toml").write_text("nonsense = [")
        assert get(server, "/api/findings.csv").status == 503
        expect(page.locator("main")).to_contain_text("freshmap.toml is not valid", timeout=SLOW)
        expect(page.locator("tbody")).to_contain_text("A link is broken")
        Path("freshmap.toml").write_text('ignore = ["broken-link"]\ncontent_selector = "nav"')
        call(server, "problems", wait=True)
        expect(page.locator("main")).not_to_contain_text("A link is broken", timeout=SLOW)

        page.goto(f"{server.url}document?url={site.url}")
        expect(page.locator(".tree .content", has_text="Home")).to_have_count(1)
        site.pages["/"] = article("Newer", links("/late", *paths))
        index.crawl()
        expect(page.locator(".tree")).to_contain_text("Newer", timeout=SLOW)
    expect(page.get_by_role("status")).to_have_text("No connection", timeout=SLOW)
    expect(page.locator("h1")).to_have_text("Newer")


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_the_demo_ends_in_the_web_view(tab):
    command = [sys.executable, "-m", "freshmap", "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(line.split()[1] for line in demo.stdout if line.startswith("Open "))
            tab.page.goto(f"{url}changes")
            expect(tab.page.locator("ins")).to_have_text("three")
        finally:
            demo.send_signal(signal.SIGINT)
        assert "index is gone again" in demo.stdout.read()
    assert demo.returncode == 0
