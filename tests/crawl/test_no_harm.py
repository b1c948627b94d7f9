"""A crawl requests no action, and notices when it has been signed out."""

import json

import pytest

from freshmap import CrawlError
from tests.support.servers import Reply, links, redirect, urlset

COOKIE = "Cookie: sid=8f3a9c2d71e5"
FORM = '<form method="post"><input name="user"><input type="password"></form>'
PATHS = [f"/p{number}" for number in range(12)]


def test_actions_are_skipped_however_they_are_reached(serve, index):
    other = serve({"/": ""})
    site = serve(
        {
            "/robots.txt": redirect("/logout"),
            "/sitemap.xml": redirect("/sitemap/7/delete"),
            "/": links("/logout", "/hop", "/help/delete-account", f"{other.url}?add-to-cart=7")
            + '<img src="/track?action=vote"><a href="/s/end">Abmelden</a><a href="/s/end"></a>',
            "/hop": redirect("/posts/7/delete"),
            "/help/delete-account": "An article",
        }
    )
    summary = index.crawl(site.url, assets=True, external=True)
    assert sorted(site.requested) == ["/", "/help/delete-account", "/hop"]
    assert other.log == []
    rows = site.rows(index)
    assert rows["/logout"].reason == 'action: its address says "log out" (--allow-actions)'
    assert rows["/s/end"].reason == 'action: its link says "abmelden" (--allow-actions)'
    assert {rows[x].state for x in ("/posts/7/delete", "/track?action=vote")} == {"skipped"}
    assert any("Skipped 4 URLs that would do something" in x for x in summary.notices)


def test_an_outside_action_is_judged_whenever_it_would_be_checked(serve, index, clock):
    other = serve({}, fallback="Done")
    site = serve({"/": links(f"{other.url}logout", f"{other.url}about")})
    index.crawl(site.url)
    for is_allowed in (False, True, False):
        other.log.clear()
        index.crawl(external=True, allow_actions=is_allowed, initial_ttl="1s", min_ttl="1s")
        assert ("/logout" in other.requested) == is_allowed
        [row] = [x for x in index.urls() if x.url == f"{other.url}logout"]
        assert (row.reason or "").startswith("action:") != is_allowed
        clock.sleep(60)


def test_allow_actions_lasts_for_one_run(serve, index):
    site = serve({"/": links("/logout") + '<a href="/x?id=7">Delete</a>'}, fallback="Done")
    index.crawl(site.url)
    index.crawl(allow_actions=True)
    assert {"/logout", "/x?id=7"} <= set(site.requested)
    site.log.clear()
    index.crawl()
    assert site.requested == ["/"]


def test_a_worker_checks_no_outside_action_that_an_earlier_run_allowed(serve, index):
    other = serve({}, fallback="Done")
    site = serve({"/": f'<a data-method="delete" href="{other.url}z/1">Go</a>' + links(other.url)})
    index.crawl(site.url, allow_actions=True)
    index.work(external=True, idle=0)
    index.crawl(external=True)
    assert other.requested == ["/"]


def test_an_ordinary_link_or_a_sitemap_shows_a_page_to_be_one(serve, index):
    worded = '<a href="/posts/7" data-method="delete">Go</a><a href="/?p=8">Trash</a>'
    site = serve({"/": worded + links("/more"), "/more": links("/posts/7")}, fallback="A page")
    site.pages["/sitemap.xml"] = urlset(site.origin, "/?p=8")
    index.crawl(site.url)
    assert set(site.states(index).values()) == {"ok"}


def test_a_sitemap_vouches_for_a_page_unless_signed_in(serve, index):
    site = serve({"/": links("/films/7/undo")}, fallback="A page")
    site.pages["/sitemap.xml"] = urlset(site.origin, "/films/7/undo")
    index.crawl(site.url)
    assert site.states(index)["/films/7/undo"] == "ok"
    site.log.clear()
    index.crawl(header=COOKIE)
    assert site.requested == ["/"]


def test_a_start_url_and_its_key_are_trusted(serve, index):
    key = "token=8f3a9c2d71"
    site = serve({f"/?{key}": links(f"/a?{key}", "/b?token=1234567890")}, fallback="A page")
    index.crawl(f"{site.url}?{key}")
    assert site.requested == [f"/?{key}", f"/a?{key}"]


@pytest.mark.parametrize("answer", [Reply(status=404), "<form>Create this page</form>"])
def test_a_wikis_red_link_is_broken(serve, index, answer):
    red = "/index.php?title=Yawl&action=edit&redlink=1"
    site = serve({"/": links(red, "/index.php?title=Keel&action=edit"), red: answer})
    index.crawl(site.url)
    assert [x.state for x in index.links()] == ["broken", "unchecked"]


def members_site(serve, turned_away, *, menu="", open_paths=(), ends_after=None):
    """Its session ends when `site.is_in` is cleared, or after so many pages."""

    def answer(request):
        if ends_after is not None and len(site.visits) > ends_after:
            site.is_in = False
        if site.is_in or request.path in open_paths:
            return f"{menu}<p>For members: {request.path}</p>{links(*PATHS)}"
        return turned_away

    site = serve(dict.fromkeys(["/", *PATHS], answer) | {"/door": FORM})
    site.is_in = True
    return site


SIGN_OUT = '<a href="/logout">Leave</a>'
WALLS = {
    "a redirect to a form": (redirect("/door", 302), "", ()),
    "a redirect to a provider": (redirect("http://127.0.0.1:1/oauth/authorize", 302), "", ()),
    "a form in place": (FORM, "", ()),
    "a refusal": (Reply(status=401), "", ()),
    "a public start page": (redirect("/door", 302), "", ("/",)),
    "a page that forwards": ('<script>location="/login"</script>', "", ()),
    "a home with no way out": (f'<a href="/login">Join or log in</a>{links(*PATHS)}', SIGN_OUT, ()),
    "hidden pages": (Reply(status=404), SIGN_OUT, ()),
    "the public version": (f'<a href="/door">Anmelden</a>{links(*PATHS)}', SIGN_OUT, ()),
}


@pytest.mark.parametrize(("wall", "menu", "open_paths"), WALLS.values(), ids=WALLS)
@pytest.mark.same_sql
def test_a_recrawl_that_is_signed_out_keeps_its_pages(serve, index, cli, wall, menu, open_paths):
    site = members_site(serve, wall, menu=menu, open_paths=open_paths)
    index.crawl(site.url, header=COOKIE)
    before, site.is_in = (site.states(index), list(index.changes()), list(index.links())), False
    result = cli("crawl", "--header", COOKIE, "--format", "json")
    assert (result.code, json.loads(result.out)["stopped_because"]) == (1, "signed-out")
    assert "Sign in again" in result.err
    assert (site.states(index), list(index.changes()), list(index.links())) == before

    site.is_in = True
    assert index.crawl(header=COOKIE).complete
    assert [row.url for row in index.urls() if row.error] == []


@pytest.mark.parametrize("name", ["a redirect to a form", "the public version"])
def test_a_session_that_ends_in_a_first_crawl(serve, index, name):
    wall, menu, _ = WALLS[name]
    site = members_site(serve, wall, menu=menu, ends_after=5)
    with pytest.raises(CrawlError) as caught:
        index.crawl(site.url, header=COOKIE, per_host=1)
    summary = caught.value.summary
    assert (summary.stopped_because, summary.ok, summary.queued) == ("signed-out", 5, 8)


def test_watch_ends_when_it_is_signed_out(serve, index):
    site = members_site(serve, redirect("/door", 302), ends_after=13)
    with pytest.raises(CrawlError, match="signed out"):
        index.watch(site.url, header=COOKIE, duration="30d")
    assert set(site.states(index).values()) == {"ok"}


@pytest.mark.parametrize("menu", ["", SIGN_OUT])
def test_a_closed_door_is_no_lost_session(serve, index, menu):
    site = members_site(serve, None, menu=menu)
    site.pages |= {"/p1": redirect("/door", 302), "/p2": FORM, "/p3": Reply(status=403)}
    for _ in range(2):
        assert index.crawl(site.url, header=COOKIE).complete
    states = site.states(index)
    assert [states[x] for x in ("/p1", "/p2", "/p3", "/p4")] == ["redirect", "ok", "broken", "ok"]


def test_a_witness_that_closes_is_replaced(serve, index):
    site = members_site(serve, None, menu=SIGN_OUT)
    site.pages["/"] = links(*PATHS)
    index.crawl(site.url, header=COOKIE, per_host=1)
    site.pages["/p0"] = Reply(status=403)
    assert index.crawl(header=COOKIE).complete


@pytest.mark.postgresql
def test_advice_hides_the_password_of_the_index(serve, cli, location):
    address = location.replace("freshmap@", "freshmap:hunter2@")
    result = cli("crawl", serve({"/": ""}).url, "--index", address)
    assert "Next: freshmap urls --index" in result.err
    assert "hunter2" not in result.out + result.err
