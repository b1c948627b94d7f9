"""Each kind of side, hosts and base paths that differ, and the audit's options."""

import gzip
import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import freshmap
from freshmap.index.engine.connect import connected
from tests.audit.planted import canonical, page
from tests.support.servers import Reply, links, redirect

A, B = page("A", nav=""), page("B", nav="")
OLD = {"": page("Home", links("a.html", "b.html"), nav=""), "a.html": A, "b.html": B}
NEW = {"": page("Home", links("z.html", "b.html"), nav=""), "z.html": A, "b.html": B}


def under(base, pages):
    return {base + path: answer for path, answer in pages.items()}


def folder(name, files):
    for path, text in files.items():
        file = Path(name, path or "index.html")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return name


def lost(report):
    return [(x.code, x.url.rpartition("/")[2]) for x in report]


@pytest.mark.parametrize(
    ("old_base", "new_base"),
    [("/", "/"), ("/docs/", "/"), ("/", "/preview/7/"), ("/v1/", "/v2/"), ("/docs/", "/docs/")],
)
@pytest.mark.parametrize("kinds", ["url url", "folder url", "url folder"])
def test_hosts_and_base_paths_may_differ(serve, kinds, old_base, new_base):
    old, new = (
        folder(name, pages) if kind == "folder" else serve(under(base, pages)).origin + base
        for kind, name, pages, base in zip(
            kinds.split(), ("old", "new"), (OLD, NEW), (old_base, new_base), strict=True
        )
    )
    report = freshmap.open().audit(new, against=old)
    assert lost(report) == [("lost-page", "a.html")]
    assert [x.new.rpartition("/")[2] for x in report.redirects] == ["z.html"]
    assert not Path("freshmap.db").exists()


@pytest.mark.parametrize(("built_for", "base"), [("", "/docs/"), ("/docs/", "/docs/"), ("/", "/")])
def test_a_folder_takes_the_old_base_path_if_it_was_built_for_that(serve, built_for, base):
    start = page("Home", links(f"{built_for}z.html", f"{built_for}b.html"), nav="")
    old = serve(under("/docs/", OLD)).origin + "/docs/"
    report = freshmap.open().audit(folder("new", NEW | {"": start}), against=old)
    assert lost(report) == [("lost-page", "a.html")]
    assert [urlsplit(x.new).path for x in report.redirects] == [f"{base}z.html"]


def test_a_migration_that_the_new_index_holds_back_as_an_incident_is_seen(serve):
    pages = {f"/{n}": page(f"Page {n}") for n in range(12)}
    site, old, new = serve({"/": links(*pages), **pages}), *map(freshmap.open, ("a.db", "b.db"))
    old.crawl(site.url)
    new.crawl(site.url)
    site.pages = {"/": links(*pages)}
    with suppress(freshmap.CrawlError):
        new.crawl()
    assert new.status().broken < len(pages)
    assert new.audit(against=old).totals() == [("error", "lost-page", len(pages))]


def test_a_section_that_moved_on_its_own_host_is_lost(serve):
    site, old = serve(under("/docs/", OLD)), freshmap.open("old.db")
    old.crawl(f"{site.url}docs/")
    site.pages = under("/", OLD)
    assert len(lost(old.audit(site.url, against=old))) == 3


def test_an_index_is_either_side_and_is_not_changed(serve, index, location):
    site = serve(under("/", OLD))
    index.crawl(site.url)
    before = list(index.urls())
    site.pages = under("/", NEW)
    assert lost(index.audit(site.url, against=location)) == [("lost-page", "a.html")]
    assert lost(index.audit(against=folder("newer", NEW))) == [("lost-inlinks", "z.html")]
    assert lost(index.audit(location, against=index)) == []
    assert list(index.urls()) == before


@pytest.mark.sqlite
def test_listed_pages_join_the_old_crawl_and_those_outside_it_are_no_second_site(serve, index):
    site = serve(under("/docs/", OLD | {"x.html": page("X")}) | {"/shop": B})
    index.crawl(f"{site.url}docs/")
    index.crawl(url_list=[f"{site.url}docs/x.html", f"{site.url}shop"])
    assert lost(index.audit(folder("new", OLD), against=index)) == [("lost-page", "x.html")]


def test_an_index_whose_pages_an_earlier_release_read_is_read_again(serve, index):
    site = serve(under("/", OLD))
    index.crawl(site.url)
    with connected(index.path, "write") as db, db.transaction():
        db.execute("UPDATE page SET words = NULL, fingerprint = 7, parsed_with = 7")
    new = folder("new", NEW | {"b.html": page("B", text="Soon", nav="")})
    report = index.audit(new, against=index)
    assert lost(report) == [("lost-page", "a.html"), ("lost-text", "b.html")]
    assert [x.confidence for x in report.redirects] == [1]


def test_an_old_index_of_an_earlier_format_keeps_its_bytes():
    packed = Path(__file__).parents[2] / "index" / "formats" / "3.db.gz"
    Path("old.db").write_bytes(before := gzip.decompress(packed.read_bytes()))
    [site, *_] = _sites_of(before)
    report = freshmap.open().audit(folder("new", NEW), against="old.db", old_base_url=site)
    assert report.counts["error"]
    assert Path("old.db").read_bytes() == before


def _sites_of(index):
    Path("copy.db").write_bytes(index)
    return freshmap.open("copy.db").status().sites


@pytest.mark.parametrize(
    ("max_pages", "is_up", "expected"),
    [
        (1, True, [("lost-page", "a.html")]),
        (1, False, []),
        (None, False, [("lost-page", "a.html")]),
    ],
)
def test_what_a_new_index_lacks_is_asked_for(serve, max_pages, is_up, expected):
    site, new = serve(under("/", NEW)), freshmap.open()
    new.crawl(site.url, max_pages=max_pages)
    if not is_up:
        site.pages = {}
    report = new.audit(against=folder("old", OLD))
    assert lost(report) == expected
    assert any("could not be asked" in note for note in report.notes) != is_up
    assert any("may be lost: 2" in note for note in report.notes) == (not expected)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, [("lost-page", "a.html")]),
        ({"_redirects": "/a.html /z.html"}, []),
        ({"_redirects": "/a.html /z.html 302"}, [("temporary-redirect", "a.html")]),
        ({"a.html": '<meta http-equiv="refresh" content="0; url=z.html">'}, []),
    ],
)
def test_a_folder_redirects_as_a_static_host_does(files, expected):
    report = freshmap.open().audit(folder("new", NEW | files), against=folder("old", OLD))
    assert lost(report) == expected


def test_files_that_nothing_links_to_count_on_both_sides():
    old = folder("old", OLD | {"x/index.html": page("X"), "404.html": page("Not found", text="")})
    report = freshmap.open().audit(folder("new", OLD | {"y.html": page("X")}), against=old)
    assert report.redirects == (
        freshmap.Redirect("http://localhost/x/", "http://localhost/y.html", 1),
    )
    assert report.counts["error"] == 1


def test_a_folder_is_read_whole_whatever_limits_a_crawl(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("USERPROFILE", str(Path.cwd()))
    old = folder("old", OLD | {f"{x}.html": page(x) for x in "cde"})
    report = freshmap.open().audit(f"~/{folder('new', OLD)}", against=old, max_pages=1)
    assert (report.counts["error"], report.caveats) == (3, [])


def test_a_build_that_names_its_published_address_is_read_as_that_site():
    def built(pages):
        return {x: canonical(f"https://site.invalid/docs/{x}") + y for x, y in pages.items()}

    stub = '<meta http-equiv="refresh" content="0; url=https://site.invalid/docs/no.html">'
    new = built(NEW) | {"a.html": stub, "b.html": canonical("https://site.invalid/docs/") + B}
    report = freshmap.open().audit(folder("new", new), against=folder("old", built(OLD)))
    assert sorted(lost(report)) == [("lost-indexing", "b.html"), ("lost-page", "a.html")]


def test_a_folder_that_bars_every_robot_is_still_compared():
    new = folder("new", NEW | {"robots.txt": "User-agent: *\nDisallow: /"})
    report = freshmap.open().audit(new, against=folder("old", OLD), old_base_url="127.0.0.1:1")
    assert lost(report) == [("lost-page", "a.html"), ("hidden-site", "")]


def test_the_old_version_may_be_a_list(serve):
    new = serve(under("/", NEW | {"r": redirect("/z.html"), "h": redirect("/")}))
    old = [f"http://127.0.0.1:1/{path}" for path in ("no", "b.html", "r", "h", "b/")]
    Path("top.csv").write_text("Top pages,Clicks\n" + "".join(f"{x},9\n" for x in old))
    for against in (old, "top.csv"):
        report = freshmap.open().audit(new.url, against=against)
        assert lost(report) == [("lost-page", "no"), ("lost-page", ""), ("unrelated-redirect", "h")]
        assert report.redirects == (freshmap.Redirect(old[-1], f"{new.url}b.html", 0.9),)


@pytest.mark.parametrize(
    ("paths", "old_base", "expected"),
    [
        ("/docs/ /docs/b.html /docs/z.html /docs/no", None, ["no"]),
        ("/docs/b.html /docs/z.html", "/", ["b.html", "z.html"]),
        ("/docs/b.html /docs/z.html /", None, ["b.html", "z.html"]),
        ("/docs/b.html", None, ["b.html"]),
    ],
)
def test_a_list_has_a_base_path_if_most_of_it_shows_one(paths, old_base, expected):
    old, base = [f"http://127.0.0.1:1{x}" for x in paths.split()], old_base and "127.0.0.1:1"
    report = freshmap.open().audit(folder("new", NEW), against=old, old_base_url=base)
    assert lost(report) == [("lost-page", x) for x in expected]


@pytest.mark.parametrize("is_an_index", [False, True])
def test_credentials_go_to_the_new_version_alone(serve, is_an_index):
    old, new, index = serve(under("/", OLD)), serve(under("/", NEW)), freshmap.open()
    credentials = {"user": "me:secret", "header": "X-Key: hidden"}
    if is_an_index:
        index.crawl(new.url, **credentials)
    index.audit(index.path if is_an_index else new.url, against=old.url, **credentials)
    assert {(x.headers["Authorization"], x.headers["X-Key"]) for x in old.log} == {(None, None)}
    assert "/a.html" in new.requested
    assert all(x.headers["Authorization"] and x.headers["X-Key"] for x in new.visits)


@pytest.mark.sqlite
def test_rules_baselines_formats_and_the_settings_file_apply(serve, cli):
    def audit(*flags):  # Each time on another port.
        return cli("audit", new, "--against", serve(under("/", OLD)).url, *flags)

    new = folder("new", NEW)
    first = audit("--format", "json")
    assert (first.code, [x["code"] for x in json.loads(first.out)]) == (1, ["lost-page"])
    Path("known.json").write_text(first.out)
    assert audit("--baseline", "known.json").code == 0
    assert audit("--ignore", "lost-page:/a.*").code == 0
    assert audit("--severity", "lost-page=notice").code == 0
    assert json.loads(audit("--format", "sarif").out)["runs"][0]["results"][0]["level"] == "error"
    Path("freshmap.toml").write_text(f'against = "{folder("old", OLD)}"\nwrite-redirects = "m.csv"')
    assert cli("audit", new, "--fail-on", "never").code == 0
    assert Path("m.csv").read_text().splitlines() == [
        "old,new,confidence",
        "http://localhost/a.html,http://localhost/z.html,1.0",
    ]


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("new --against old.db", "There is no index at old.db"),
        ("new --against urls.csv", "There is no file urls.csv"),
        ("new --against ./old", "no folder that exists"),
        ("new/b.html --against new", "not a list"),
        ("new new --against new", "compares one"),
        ("new --write-redirects m.csv", "Name it with --against"),
        ("new --against new --write-redirects m.txt", "add --redirects-as"),
        ("new --against new --write-redirects no/m.csv", "a folder that exists"),
        ("new --against top.csv --write-redirects ./top.csv", "is the list of old URLs"),
        ("new --against new --write-redirects nginx.conf", "whole configuration"),
    ],
)
def test_a_mistake_in_use_is_named(cli, arguments, said):
    folder("new", NEW)
    folder(".", {"top.csv": "/a.html", "nginx.conf": "http {\n  server {\n  }\n}"})
    result = cli("audit", *arguments.split())
    assert result.code == 2
    assert said in result.err


def test_an_audit_of_a_list_follows_each_redirect_to_its_end(serve, index):
    other = serve({"/1": redirect("/2"), "/2": Reply(status=404), "/ok": links("/never")})
    hops = {"/a": "/a2", "/a2": "/no", "/b": f"{other.url}1", "/c": f"{other.url}ok", "/d": "/d2"}
    site = serve({x: redirect(y) for x, y in hops.items()} | {"/d2": redirect("/d")})
    report = index.audit(url_list=[site.url + x for x in "abcd"], header="X-Key: hidden")
    assert sorted(lost(report)) == [
        ("broken-link", "a"),
        ("broken-link", "b"),
        ("redirect-loop", "d"),
        ("redirected-link", "c"),
    ]
    assert sorted(other.requested) == ["/1", "/2", "/ok"]
    assert not any(x.headers["X-Key"] for x in other.log)
