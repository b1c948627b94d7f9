import pytest

from tests.support.servers import Reply, in_turn, links, redirect

DAY = 86400


def states(index):
    return [link.state for link in index.links()]


@pytest.mark.parametrize(
    ("reply", "at_first", "days_later"),
    [
        (Reply(links("/further")), "ok", "ok"),
        (redirect("/fine"), "ok", "ok"),
        (redirect("/missing"), "broken", "broken"),
        (Reply(status=404), "broken", "broken"),
        (Reply(status=403), "unchecked", "unchecked"),
        (Reply(status=999), "unchecked", "unchecked"),
        (Reply(status=500), "unchecked", "broken"),
        ("down", "unchecked", "broken"),
        ("robots", "unchecked", "unchecked"),
    ],
)
def test_could_not_check_is_kept_apart_from_broken(
    serve, index, clock, reply, at_first, days_later
):
    other = serve({"/x": reply, "/fine": "fine"})
    if reply == "down":
        other.close()
    elif reply == "robots":
        other.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    site = serve({"/": links(f"{other.url}x")})
    for expected in (at_first, days_later):
        summary = index.crawl(site.url, external=True, retries=0, ignore_robots=True)
        assert (states(index), summary.complete) == ([expected], True)
        assert all("1 link broke" in notice for notice in summary.notices)
        clock.now += 4 * DAY
    assert "/further" not in other.requested


def test_each_url_is_asked_for_once_and_only_successes_are_cached(serve, index, clock):
    other = serve({"/good": "fine", "/flaky": in_turn(Reply(status=404), "fine")})
    both = links(f"{other.url}good", f"{other.url}flaky#part", f"{other.url}left-out")
    site = serve({"/": both + links("/a"), "/a": both})
    options = dict(external=True, exclude=f"{other.url}left*", bearer="secret")
    index.crawl(site.url, **options)
    assert sorted(other.requested) == ["/flaky", "/good"]
    assert not any(seen.headers["Authorization"] for seen in other.log)
    index.crawl(**options)
    index.crawl(bearer="secret")
    assert other.requested[2:] == ["/flaky"]
    assert states(index)[:3] == ["ok", "ok", "unchecked"]
    clock.now += DAY
    index.crawl(**options)
    assert sorted(other.requested[3:]) == ["/flaky", "/good"]


def test_a_checked_url_is_read_in_full_once_the_scope_holds_it(serve, index):
    site = serve({"/docs/": links("/blog/"), "/blog/": links("post"), "/blog/post": "post"})
    index.crawl(f"{site.url}docs/", external=True)
    assert site.states(index) == {"/docs/": "ok", "/blog/": "ok"}
    index.crawl(scope="/")
    assert site.states(index)["/blog/post"] == "ok"


def test_watch_checks_outside_links_again_in_time(serve, index):
    other = serve({"/": in_turn("fine", Reply(status=404))})
    index.watch(serve({"/": links(other.url)}).url, external=True, duration="10d", check_every=0)
    assert states(index) == ["broken"]
