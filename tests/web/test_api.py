"""The JSON API, and that each of its numbers is the one that the commands give."""

import json
from collections import Counter
from pathlib import Path
from threading import Event

import jsonschema
import pytest
from openapi_spec_validator import validate

import freshmap
from freshmap.common.formatting import to_json
from freshmap.records import ChangeKind, WhyNot
from freshmap.web import background
from freshmap.web.queries.urls import ORDERS
from tests.web.client import call, get
from tests.web.shop import DAY, MANY, ODD, article


def plain(records):
    return json.loads(to_json(list(records)))


def without(rows, *names):
    return [{name: x for name, x in row.items() if name not in names} for row in rows]


def every_page(server, name, limit, **query):
    first = call(server, name, limit=limit, **query)
    offsets = range(limit, first["total"], limit)
    pages = [first, *(call(server, name, limit=limit, offset=n, **query) for n in offsets)]
    rows = [row for page in pages for row in page["items"]]
    assert {page["total"] for page in pages} == {len(rows)}
    return rows


@pytest.mark.sqlite
def test_every_answer_is_as_openapi_describes_it(shop):
    server = shop.server
    document = call(server, "openapi.json")
    validate(document)
    ids = {
        "/api/problems/{id}": call(server, "problems", wait=True)["items"][0]["id"],
        "/api/changes/{id}": call(server, "changes", kind="content")["items"][0]["id"],
    }
    query = {"url": shop.site.url, "site": shop.site.url, "wait": True, "limit": 5}
    for path, item in document["paths"].items():
        names = {x["name"] for x in item["get"]["parameters"]}
        names -= {"url"} if path.endswith(".csv") else set()
        name = path.format(id=ids.get(path)).removeprefix("/api/")
        answer = call(server, name, **{key: x for key, x in query.items() if key in names})
        [content] = item["get"]["responses"]["200"]["content"].values()
        assert answer, path
        if not path.endswith(".csv"):
            schema = content["schema"] | {"components": document["components"]}
            jsonschema.Draft202012Validator(schema).validate(answer)


def test_the_overview_agrees_with_status_urls_and_alerts(shop):
    overview, status = call(shop.server, "overview", wait=True), shop.index.status()
    figures, urls = overview["figures"], list(shop.index.urls())
    assert overview["states"] == {state: getattr(status, state) for state in overview["states"]}
    assert (figures["links"], figures["due"]) == (status.links, status.due)
    verdicts = Counter(x.why_not or ("indexable" if x.indexable else "unknown") for x in urls)
    assert len(verdicts) == 6
    assert Counter(figures["verdicts"]) == verdicts
    statuses = {x["value"]: x["count"] for x in figures["statuses"]}
    assert statuses == Counter(x.status for x in urls if x.status)
    depths = Counter(x.depth for x in urls if x.status)
    assert {x["value"]: x["count"] for x in figures["depths"]} == depths
    changes = Counter((f"{x.at:%Y-%m-%d}", x.kind) for x in shop.index.changes())
    by_day = {(x["day"], kind): n for x in figures["changes"] for kind, n in x["kinds"].items()}
    assert {key: by_day[key] for key in changes} == changes
    alerts = plain(shop.index.alerts())
    assert overview["alerts"] == call(shop.server, "alerts")["items"] == alerts != []
    assert call(shop.server, "alerts", kind="certificate")["total"] == 0


def test_findings_and_sitemaps_agree_with_the_audit(shop):
    server, report = shop.server, shop.index.audit()
    answer = call(server, "problems", wait=True, limit=1000)
    assert (answer["counts"], answer["notes"]) == (report.counts, list(report.notes))
    assert (answer["priorities"], answer["crawls"]) == (
        plain(report.priorities()),
        plain(report.crawls),
    )
    assert without(answer["items"], "id", "site", "example") == without(
        plain(report.problems()), "id"
    )
    assert without(every_page(server, "findings", 100), "problem") == plain(report)

    def found(*codes):
        return sorted({x.url.removeprefix(shop.site.origin) for x in report if x.code in codes})

    groups = {
        "orphan": found("sitemap-orphan"),
        "unlisted": found("sitemap-missing"),
        "unfit": found("sitemap-broken", "sitemap-noindex"),
    }
    assert all(groups.values())
    counts = call(server, "sitemaps", wait=True)["counts"]
    assert counts["listed"] == counts["both"] + counts["orphan"] + counts["unfit"]
    for name, paths in groups.items():
        assert shop.paths(call(server, "urls", coverage=name)["items"]) == paths
        assert counts[name] == len(paths)


@pytest.mark.sqlite
def test_a_repeated_finding_is_shown_on_each_of_its_pages(shop):
    server, problems = shop.server, call(shop.server, "problems", wait=True, limit=1000)["items"]
    problem = next(x for x in problems if x["findings"] == 1 < x["pages"])
    query = {"problem": problem["id"], "repeats": True}
    pages = [x["source_url"] or x["url"] for x in call(server, "findings.csv", **query)]
    assert len(set(pages)) == len(pages) == problem["pages"]
    screen = get(server, f"/findings/{problem['id']}").text
    assert f"of {len(pages)} places" in screen
    assert "repeats=true" in screen
    for target in "page?url", "findings?q":
        assert problem["id"] in get(server, f"/{target}={pages[-1]}").text


@pytest.mark.sqlite
def test_a_search_of_findings_keeps_to_the_problems_that_it_finds(shop):
    for q in "broken", "SOLD-OUT", "many/07", "über":
        problems = call(shop.server, "problems", q=q, wait=True)["items"]
        findings = call(shop.server, "findings.csv", q=q)
        assert {x["problem"] for x in findings} == {x["id"] for x in problems} != set()
    [problem] = call(shop.server, "problems", q="sold-out")["items"]
    assert call(shop.server, f"problems/{problem['id']}", q="many/07")["total"] == 1


def test_the_comparison_agrees_with_audit_against(shop):
    answer = call(shop.server, "comparison", wait=True)
    report = shop.index.audit(against=shop.old)
    assert without(answer["items"], "problem") == plain(report)
    assert answer["redirects"] == plain(report.redirects)
    assert shop.paths(call(shop.server, "redirects.csv"), "new") == ["/copper-kettle"]
    assert shop.paths(call(shop.server, "comparison.csv", code="lost-page")) == ["/kettle"]


def test_urls_are_filtered_as_the_command_does(shop):
    choices = [{}, dict(indexable=True), dict(indexable=False), dict(state="broken")]
    for query in choices + [dict(why_not=reason.value) for reason in WhyNot]:
        expected = plain(shop.index.urls(**query))
        assert call(shop.server, "urls", limit=1000, **query)["items"] == expected, query
    for query, expected in [
        (dict(q="100%"), ["/%C3%BCber"]),
        (dict(q="_"), []),
        (dict(q="docs/<img"), [ODD]),
        (dict(q="über"), ["/%C3%BCber", "/uns"]),
        (dict(q="U\N{COMBINING DIAERESIS}BER"), ["/%C3%BCber", "/uns"]),
        (dict(q="äber"), []),
        (dict(q="<img src"), [ODD]),
        (dict(state="Redirect", q=""), ["/guide"]),
        (dict(status=301), ["/guide"]),
        (dict(depth=0), ["/"]),
        (dict(folder=f"{shop.site.url}tiny/", sort="-url"), ["/tiny/3", "/tiny/2", "/tiny/1"]),
        (dict(in_sitemap="true", state="broken"), ["/gone"]),
    ]:
        answer = call(shop.server, "urls", **query)
        assert (shop.paths(answer["items"]), answer["total"]) == (expected, len(expected)), query
        assert shop.paths(call(shop.server, "urls.csv", **query)) == expected
    assert call(shop.server, "urls.csv", q="SUM")[0]["title"] == "'=SUM(1) 100%"


def test_each_order_of_urls_is_total_and_is_that_of_the_download(shop):
    for name in ORDERS:
        rows = every_page(shop.server, "urls", 50, sort=f"-{name}")
        assert shop.paths(rows) == shop.paths(call(shop.server, "urls.csv", sort=f"-{name}"))
        values = [row[name] for row in rows]
        known = sorted((x for x in values if x is not None), reverse=True)
        assert values[: len(known)] == known, name


def test_links_are_those_of_the_command_in_either_order(shop):
    server, home, everything = shop.server, shop.site.url, plain(shop.index.links())
    assert every_page(server, "links", 70) == everything
    for query, limit, passes in [
        (dict(site=home), 70, lambda _: True),
        (dict(state="broken"), 30, lambda x: x["state"] == "broken"),
        (dict(state="ok"), 70, lambda x: x["state"] == "ok"),
        (dict(region="template"), 30, lambda x: x["region"] == "template"),
        (dict(target=f"{home}uns"), 1, lambda x: x["target"] == f"{home}uns"),
        (dict(target="mailto:a@b.test"), 1, lambda x: x["href"] == "mailto:a@b.test"),
        (dict(source=home, region="content"), 50, lambda x: x["source"] == home != x["target"]),
        (dict(kind="img"), 1, lambda x: x["kind"] == "img"),
        (dict(q="übersicht"), 1, lambda x: "ÜBERSICHT" in x["text"]),
        (dict(q="/SHELF3"), 2, lambda x: "/shelf3" in f"{x['source']} {x['target']}"),
    ]:
        for sort in "source", "target":
            found = every_page(server, "links", limit, sort=sort, **query)
            assert sorted(found, key=repr) == sorted(filter(passes, everything), key=repr) != []
            assert (ends := [x[sort] or "" for x in found]) == sorted(ends)
            saved = call(server, "links.csv", sort=sort, **query)
            assert [(x["source"], x["href"]) for x in saved] == [
                (x["source"], x["href"]) for x in found
            ]
    first = call(server, "links", limit=len(everything) - 1)
    last = call(server, "links", after=first["next"])
    assert (last["items"], last["next"]) == (everything[-1:], None)


def test_changes_and_their_groups_are_those_of_the_command(shop):
    for query in {}, dict(kind="signals"), dict(since="1h"), dict(group=True):
        expected = plain(shop.index.changes(**query))[::-1]
        rows = every_page(shop.server, "changes", 50, **query)
        assert [{name: row[name] for name in expected[0]} for row in rows] == expected
        saved = call(shop.server, "changes.csv", **query)
        assert [int(row["id"]) for row in saved] == [row["id"] for row in expected]
    kinds = call(shop.server, "changes", kind="new")["kinds"]
    assert kinds == Counter(x.kind for x in shop.index.changes(kind=list(ChangeKind)))
    assert sorted(x["kind"] for x in rows if x["pages"] == 3) == ["content", "signals"]


def test_a_page_with_its_document_its_dom_and_its_changes(shop):
    server, url = shop.server, shop.site.origin + MANY[0]
    assert [call(server, "page", url=url)] == plain([shop.index.show(url)])
    assert call(server, "dom", url=url)["items"] == plain(shop.index.dom(url))
    newest, _ = call(server, "changes", url=url)["items"]
    assert newest["edits"] == plain(shop.index.diff(url).edits)
    assert call(server, f"changes/{newest['id']}") == newest
    document = call(server, "document", url=url, wait=True)
    assert without([document], "left_out", "stands_for", "age") == plain([shop.index.read(url)])
    copy = call(server, "document", url=f"{shop.site.url}copy")
    assert (document["left_out"], copy["left_out"]) == (None, "canonical")
    assert copy["stands_for"] == f"{shop.site.url}guide/"
    assert "Left out of exports" in get(server, f"/document?url={shop.site.url}copy").text
    assert "It has no document" in get(server, f"/document?url={shop.site.url}stub").text


def test_the_map_sums_folders_and_the_links_between_them(shop):
    top = call(shop.server, "map", wait=True)
    nodes = {node["name"]: node for node in top["nodes"]}
    names = {node["id"]: node["name"] for node in top["nodes"]}
    edges = {(names[x["source"]], names[x["target"]]): x["links"] for x in top["edges"]}
    assert sum(node["rank"] for node in top["nodes"]) == pytest.approx(1)
    assert (nodes["many/"]["pages"], nodes["tiny/"]["states"]["broken"]) == (len(MANY), 3)
    assert top["folder"]["broken_links"] == len(list(shop.index.links(state="broken")))
    assert (edges["./", "many/"], edges["./", "guide/"]) == (len(MANY), 1)  # Through a redirect.
    inner = call(shop.server, "map", folder=f"{shop.site.url}tiny")
    assert shop.paths(inner["trail"]) == ["/", "/tiny/"]


@pytest.mark.sqlite
def test_a_large_page_is_read_only_when_that_is_asked_for(shop, monkeypatch):
    monkeypatch.setattr("freshmap.web.screens.pages._LARGE_PAGE", 10)
    screen = f"/document?url={shop.site.url}code"
    at_once, asked = (get(shop.server, screen + more).text for more in ("", "&read=true"))
    assert f'href="{screen}&amp;read=true"' in at_once
    assert ["<pre>" in text for text in (at_once, asked)] == [False, True]


@pytest.mark.sqlite
def test_bad_requests_say_what_to_do(shop):
    home = shop.site.url
    for target, status, words in [
        ("urls?state=dead", 400, "one of queued"),
        ("urls?state=ok&state=broken", 400, "given twice"),
        ("urls?limit=0", 400, "from 1 to 1000"),
        ("urls?offset=" + "9" * 30, 400, "whole number"),
        ("urls?stat=ok", 400, "Did you mean `state`"),
        ("urls?q=%00", 400, "NUL"),
        ("urls?site=http://127.0.0.1:1/", 400, home),
        ("links?after=x", 400, "`next`"),
        ("changes?since=soon", 400, "duration"),
        ("changes.csv?since=soon", 400, "duration"),
        ("overview?interval=0", 400, "such as"),
        ("comparison?against=other.db", 400, "takes no `against`"),
        ("page", 400, "needs `url`"),
        (f"page?url={home}code/", 404, "Did you mean"),
        (f"dom?url={home}guide", 404, "redirects to"),
        (f"document?url={home}gone", 404, "No HTML"),
        ("changes/999", 404, "expired"),
        ("problems/12ab?wait=1", 404, "may be fixed"),
        ("map?folder=nowhere&wait=1", 404, "Leave out"),
        ("nothing", 404, "openapi.json"),
    ]:
        answer = get(shop.server, f"/api/{target}")
        assert (answer.status, words in answer.message) == (status, True), answer.text


@pytest.mark.sqlite
def test_savings_count_neither_idle_time_nor_needless_visits(serve, index, clock):
    index.crawl(serve({"/": article("Only")}).url)
    for seconds in 100 * DAY, 2 * DAY, 1, 1:  # Its TTL was a day, and then two.
        clock.sleep(seconds)
        index.crawl()
    with freshmap.serve(index, port=0) as server:
        call(server, "sitemaps", wait=True)
        for interval, expected in ("", (4, 3, -1)), ("1h", (4, 72, 68)):
            found = call(server, "overview", interval=interval)["figures"]["savings"]
            assert (found["fetches"], found["fixed_fetches"], found["saved"]) == expected


@pytest.mark.sqlite
def test_requests_do_not_wait_for_background_work(shop, monkeypatch):
    done = Event()
    monkeypatch.setattr(background.Background, "_run", lambda *_: done.wait(30) and "Stopped.")
    with freshmap.serve(shop.index, port=0) as server:
        answers = [call(server, name) for name in ("overview", "problems", "map", "sitemaps")]
        screens = ["/", "/findings", "/findings/12ab", "/map", "/sitemaps", "/urls?coverage=both"]
        texts = [get(server, screen).text for screen in screens]
        assert "--against" in get(server, "/api/comparison").message
        assert "--against" in get(server, "/compare").text
        done.set()
    assert all(answer["age"]["pending"] for answer in answers)
    assert all("The result will appear here" in text for text in texts)


@pytest.mark.sqlite
def test_an_old_version_in_the_settings_changes_no_audit_and_writes_no_file(shop):
    counts = shop.index.audit().counts
    settings = f"against = '{shop.old.path}'\nwrite_redirects = 'moved.csv'"
    Path("freshmap.toml").write_text(settings)
    with freshmap.serve(shop.index, port=0) as server:
        assert call(server, "comparison", wait=True)["redirects"]
        assert call(server, "problems", wait=True)["counts"] == counts
    assert not Path("moved.csv").exists()
