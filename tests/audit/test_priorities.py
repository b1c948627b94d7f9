import re

import pytest

import freshmap
from freshmap.audit.checks.registry import CHECKS
from freshmap.audit.compare.checks import CHECKS as COMPARISON_CHECKS
from freshmap.audit.priorities import Tally, plain_advice, plain_message, prioritize
from freshmap.audit.reasons import WHY_IT_MATTERS
from tests.audit.ci_site import page
from tests.support.living import BAD_DAYS, LivingSite
from tests.support.servers import Reply, links


def tally(code, severity="error", findings=1, pages=1, rank=0.0):
    return Tally(code, severity, "", "", 1, findings, pages, rank)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (tally("z"), tally("a", "warning", 5000, 5000, 1.0)),
        (tally("z", rank=0.3), tally("a", findings=3, pages=3, rank=0.001)),
        (tally("z", findings=3000, pages=3000, rank=0.1), tally("a", rank=0.4)),
        (tally("z", findings=3000, pages=17, rank=0.01), tally("a", rank=0.4)),
        (tally("z", pages=5000, rank=1.0), tally("a", findings=3000, pages=17, rank=0.01)),
        (tally("z", pages=2), tally("a")),  # A crawl that is under way has no ranks.
    ],
)
def test_severity_comes_first_and_then_reach(first, second):
    assert [(x.number, x.code) for x in prioritize([second, first], 5000)] == [(1, "z"), (2, "a")]


def test_every_built_in_check_has_words_for_a_client():
    checks = [*CHECKS, *COMPARISON_CHECKS]
    tallies = (Tally(x.code, x.severity, x.title, x.fix, 1, 1, 1, 0) for x in checks)
    assert {x.code for x in checks} <= WHY_IT_MATTERS.keys()
    for x in prioritize(tallies, 1):
        assert x.fix.endswith(".")
        assert not re.search("--|freshmap", f"{x.title} {x.why} {x.fix}")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Assets were not checked: 4. Use --assets.", "Assets were not checked: 4."),
        ("Link to it, or raise --deep-clicks.", "Link to it."),
        ("Serve it, or drop it; `freshmap sitemap check URL` tells more.", "Serve it, or drop it."),
        ("Redirect it (see --write-redirects), or restore it.", "Redirect it, or restore it."),
        ("None was read, as it was crawled with --no-sitemaps.", "None was read."),
        ("To list them: freshmap urls --state skipped", ""),
        ("Not read: 1, as https://xn--bcher-kva.example/a--b", None),
    ],
)
def test_advice_loses_its_flags(text, plain):
    assert plain_advice(text) == (text if plain is None else plain)


@pytest.mark.parametrize(
    ("code", "message", "plain"),
    [
        ("broken-link", "It fails: timed out (--timeout).", "It fails: timed out."),
        ("canonical-other-host", "All are on X. To check it: freshmap crawl X", "All are on X."),
        ("broken-link", "It fails: TLS. To trust it, name it with --ca-file", "It fails: TLS."),
        ("blocked-link", "Its robots.txt bars freshmap from it.", None),
        ("own-check", "Run make --all (--force).", None),
        ("duplicate-title", 'Its title, "Use --help (--all)", is also that of X', None),
    ],
)
def test_a_message_loses_our_flags_and_keeps_crawled_ones(code, message, plain):
    finding = freshmap.Finding(code, "error", None, message, None, None)
    assert plain_message(finding) == (plain or message)


def test_a_priority_counts_each_page_once(serve, index):
    logos = '<header><img src="/a.png"><img src="/b.png"></header>'
    paths = ["/", "/1", "/2", "/3"]
    dead = links("/gone", "/lost")
    index.crawl(
        serve({x: page(x, f"{logos}<main>{links(*paths)}{dead}</main>") for x in paths}).url
    )
    report = index.audit()
    broken, alt = (x for x in report.priorities() if x.code in ("broken-link", "missing-alt"))
    assert (broken.number, broken.causes, broken.findings, broken.pages) == (1, 2, 8, 4)
    assert (alt.causes, alt.findings, alt.pages, alt.rank) == (2, 2, 4, pytest.approx(1, abs=0.01))
    assert [(x.code, x.pages) for x in report.problems(alt)] == [("missing-alt", 4)] * 2
    assert [(x.state, x.pages) for x in report.crawls] == [("whole", 4)]
    assert report.caveats == []


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("start", "flags", "said"),
    [
        (page("Home", links("/a")), ("--max-pages", 1), "has yet to fetch 1 known URL"),
        (page("Home", links("/a")), ("--max-depth", 0), "depth limit left out 1 known URL"),
        (Reply("Hello", type="text/plain"), (), "No page of"),
    ],
)
def test_an_unfinished_crawl_is_never_called_clean(cli, serve, start, flags, said):
    site = serve({"/": start, "/a": page("A")})
    out = cli("audit", site.url, "--ignore", "*", *flags).out
    assert said in out
    assert "No problems found" not in out


@pytest.mark.sqlite
def test_a_report_says_that_an_incident_is_held(serve, index):
    site = LivingSite(serve, count=12)
    index.crawl(site.url)
    site.bad_day = next(iter(BAD_DAYS))
    with pytest.raises(freshmap.CrawlError):
        index.crawl(retries=0)
    [crawl] = index.audit().crawls
    assert crawl.state == "held"
    assert "as it was before" in crawl.caveat
