import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import freshmap
from freshmap.search.matching import near
from tests.support.servers import Reply, links, redirect

PAGES = {
    "/run": "<title>Athletics</title><nav>menuword</nav><main>She was running home.</main>",
    "/cafe": "<p>Le Café de la Straße, à Łódź. Ελληνικά. ＦＵＬＬ soft&shy;ware <b>un</b>split",
    "/cjk": "<p>東京都の天気です。Python编程语言 한국어를 ภาษาไทย हिन्दी</p>",
    "/cpp": "<p>Written in C++ with os.path, home running<script>scriptword</script>",
    "/c": "<p>Written in C. The path of the os.</p><p>one</p><p>two</p>",
    "/data": Reply("plainword", type="text/plain"),
}


def found(index, site, words, /, **options):
    return [hit.url.removeprefix(site.origin) for hit in index.search(words, **options)]


@pytest.fixture
def crawl(serve, index):
    def start(pages):
        unnamed = "".join(f'<a href="{path}"></a>' for path in pages)
        site = serve({"/": unnamed, **pages})
        index.crawl(site.url)
        return site

    return start


def utf8(pages):
    kind = "text/html; charset=utf-8"
    return {k: Reply(v, type=kind) if isinstance(v, str) else v for k, v in pages.items()}


def test_what_is_found(crawl, index):
    site = crawl(utf8(PAGES))
    expected = {
        "runs": "/cpp /run",
        "ATHLETIC": "/run",
        '"running home"': "/run",
        "“home running”": "/cpp",
        '"running home': "/cpp /run",
        "running -written": "/run",
        "running AND written": "/cpp",
        "athletics OR cafe": "/cafe /run",
        "-athletics": "/run",
        "athl*": "/run",
        "CAFE\u0301 strasse lodz ελληνικα full software unsplit": "/cafe",
        "東京": "/cjk",
        "天": "/cjk",
        "python 编程 한국어 ไทย हिन्दी": "/cjk",
        "京東": "",
        "c++": "/cpp",
        "c": "/c",
        "os.path": "/cpp",
        "onetwo": "",
        "menuword OR scriptword OR plainword": "",
        "*": "",
        "athletics cafe": "/cafe /run",
        "athletics cafe -zzz": "",
        '"running" written': "/cpp",
        'where was she "running" to, written down': "/cpp /run",
        "how do I xyzzy the plugh?": "",
        "the": "/c",
        "東京の天気はどうですか": "/cjk",
        '"東京の天気"': "",
        "请问如何学习编程": "/cjk",
        "한국어는": "/cjk",
        "ภาษาอะไร": "/cjk",
    }
    assert {words: " ".join(sorted(found(index, site, words))) for words in expected} == expected


@pytest.mark.sqlite  # The query goes to the cache, which is SQLite on either engine.
def test_nothing_typed_is_a_syntax_error(crawl, index):
    crawl(utf8(PAGES))
    pieces = [
        *"\"'*-+^:(){}\\ \0\ud800#¶ﾞ",
        " AND ",
        " OR ",
        " NOT ",
        "NEAR(",
        "title:",
        "c",
        "home",
    ]

    @settings(max_examples=200)
    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=8).map("".join))
    def check(words):
        assert all(0 <= hit.score <= 1 for hit in index.search(words.strip() or "-"))

    check()


@pytest.mark.parametrize("words", ["", " ", "word " * 101])
@pytest.mark.same_sql
def test_an_empty_or_huge_query_is_refused(index, words):
    with pytest.raises(freshmap.UsageError, match="word"):
        index.search(words)


def test_titles_come_before_headings_and_those_before_prose(crawl, index):
    site = crawl(
        {
            "/a": "<title>Pets</title><h2>Small</h2><p>An otter swims.",
            "/b": "<title>Pets</title><h2>Otter</h2><p>An animal swims.",
            "/c": "<title>Otter</title><h2>Small</h2><p>An animal swims.",
            **{f"/{n}": "<title>Other</title><h2>Else</h2>" for n in range(5)},
        }
    )
    assert found(index, site, "otter") == ["/c", "/b", "/a"]


FILLER = "<p>" + "Nothing to see here. " * 50
MANUAL = {
    "/pool": "<title>Pools</title><h1>Pools</h1><p>A pool holds connections."
    f"<h2 id=size>Size</h2>{FILLER}<h2>Limits</h2><h3 id='time out'>Idle</h3>{FILLER}"
    "<p>An idle connection is closed after a minute.",
    "/contents": "<title>Contents</title><main><ul>"
    + "<li><a href=/pool>Idle connection closed</a>" * 9,
    "/how": "<title>How do I?</title><p>When is it that I do, and why is my way so?",
    "/one": f"<title>Otter</title><h1>About</h1>{FILLER}<h2>Otter</h2><p>Otter, otter.",
    "/both": f"{FILLER}<p>An otter met a badger.",
    "/prose": "<title>Dry run</title><h1>Max connections</h1><p>A dry run of a hash, on a map.",
    "/code": f"{FILLER}<dl><dt>max_connections<dd>See --dry-run and HashMap.</dl>",
    "/de": "<html lang=en><p>Die Häuser sind alt, und das ist auch mit den Zugriffsrechten so.",
    "/fr": "<p>Les chevaux de la ferme sont dans une écurie, en sécurité.",
    "/es": "<html lang=es-MX><p>Hablaron",
    "/en": "<p>Hablaron and chevaux",
}


def test_questions_identifiers_and_languages(crawl, index):
    site = crawl(utf8(MANUAL))
    expected = {
        "why is my idle one closed?": "/pool /contents",
        "otter badger": "/both /one",
        "max_connections": "/code /prose",
        "--dry-run": "/code /prose",
        "HashMap": "/code",
        "map": "/prose /code",
        "Haus": "/de",
        "Rechte": "/de",
        "Wie ändere ich den Zugriff?": "/de",
        "cheval": "/fr",
        "securite": "/fr",
        "hablar": "/es",
    }
    assert {words: " ".join(found(index, site, words)) for words in expected} == expected

    assert next(index.search("otter")).headings == ("About",)  # Its title is what was asked for.
    [hit] = index.search("closed after a minute", limit=1)
    assert (hit.section_url, hit.anchor) == (f"{site.url}pool#time%20out", "time out")
    assert hit.headings == ("Pools", "Limits", "Idle")
    assert hit.snippet == "An idle connection is closed after a minute."


API = {
    "/paths.html": "<title>Paths</title><h1 id=top>Paths</h1><dl><dt id=os.Path>class Path<dd>"
    "<dl><dt id=os.Path.Path>Path()<dd>Makes os.Path, an os.Path.<dt id=os.Path.glob>glob(pattern)"
    "<dd>Lists files.</dl><p>It is immutable.<dt>plain<dd>Unanchored.</dl>"
    "<div class=note><h3>Note</h3><p>Mind.</div><p>Afterword.",
    "/java/util/List.html": "<title>List</title><h1>List</h1><h3 id='add(E)'>add</h3><p>Appends.",
    "/java/awt/List.html": "<title>List</title><h1>List</h1><p>A widget.",
    "/uses": "<title>Uses of java.util.List</title><p>java.util.List, List.add and os.Path.glob",
    "/io": "<title>Package java.io</title><p>About java.io.",
    **{f"/use{n}": f"<title>Use {n}</title><h2 id=java.io>In java.io</h2>" for n in range(6)},
}


@pytest.mark.same_sql
def test_a_definition_comes_first_and_is_linked_to(crawl, index):
    site = crawl(API)
    expected = {
        "os.Path.glob": ("paths.html#os.Path.glob", "Paths", "class Path", "glob(pattern)"),
        "Path::glob": ("paths.html#os.Path.glob", "Paths", "class Path", "glob(pattern)"),
        "os.Path": ("paths.html#os.Path", "Paths", "class Path"),
        "immutable": ("paths.html#os.Path", "Paths", "class Path"),
        "unanchored": ("paths.html#top", "Paths"),
        "afterword": ("paths.html#top", "Paths"),
        "java.util.List": ("java/util/List.html", "List"),
        "java.io": ("io",),
        "List.add()": ("java/util/List.html#add(E)", "List", "add"),
    }
    best = {words: next(index.search(words)) for words in expected}
    places = {k: (x.section_url.removeprefix(site.url), *x.headings) for k, x in best.items()}
    assert places == expected
    assert found(index, site, "awt") == []  # An address is no text of its page.


def test_rank_and_freshness_order_equal_pages(crawl, index, clock):
    site = crawl({"/a": "otter one", "/b": "otter two", "/fan": '<a href="/b"></a>'})
    assert found(index, site, "otter") == ["/b", "/a"]
    site.pages["/fan"] = "no link"
    index.crawl()
    assert found(index, site, "otter") == ["/a", "/b"]
    clock.sleep(30 * 86400)
    site.pages["/b"] = "otter cub"
    index.crawl()
    assert found(index, site, "otter") == ["/b", "/a"]


def test_function_words_tell_a_sense_but_find_nothing(crawl, index):
    site = crawl({"/noun": "Go to a list.", "/verb": "A go to list.", "/neither": "How to go, a"})
    assert found(index, site, "how to list") == ["/verb", "/noun"]
    assert found(index, site, "what is a list") == ["/noun", "/verb"]


@given(*[st.sets(st.integers(0, 99))] * 2, st.integers(-3, 3), st.sampled_from([0, 4]))
def test_near(first, second, least, span):
    arrays = (np.array(sorted(x), np.int32) for x in (first, second))
    expected = [x for x in sorted(first) if any(0 <= y - x - least <= span for y in second)]
    assert near(*arrays, least, least + span).tolist() == expected


def test_several_sections_outweigh_one(crawl, index):
    def page(*bodies):
        return "".join(f"<h2>Part</h2><p>{body}" for body in bodies)

    site = crawl(
        {
            "/once": FILLER + page("otter otter otter", "cub cub cub", "den den den"),
            "/thrice": FILLER + page("otter cub den", "cub den otter", "den otter cub"),
        }
    )
    assert found(index, site, "otter") == ["/thrice", "/once"]


def test_the_page_that_the_matches_link_to_gains(crawl, index):
    def fan(word, target):
        return f'<p>{word} and more <a href="{target}">here</a>'

    same = {"/a": "otter badger one", "/b": "otter badger two"}
    site = crawl({**same, "/fan1": fan("otter", "/b"), "/fan2": fan("badger", "/a")})
    order = {x: [p for p in found(index, site, x) if p in same] for x in ("otter", "badger")}
    assert order == {"otter": ["/b", "/a"], "badger": ["/a", "/b"]}


def test_anchor_text_follows_links_and_redirects(crawl, index):
    fan = '<nav><a href="/b">menu</a></nav><a href="/old"></a><a href="/old#x">zebra</a>'
    site = crawl({"/fan": fan, "/old": redirect("/a"), "/a": "first", "/b": "second"})
    assert sorted(found(index, site, "zebra OR menu")) == ["/a", "/fan"]
    site.pages["/old"] = redirect("/b")
    index.crawl()
    assert sorted(found(index, site, "zebra")) == ["/b", "/fan"]
    site.pages["/fan"] = links("/a")
    index.crawl()
    assert found(index, site, "zebra") == []


def test_a_snippet_shows_the_words_together(crawl, index):
    filler = "Nothing to see here. " * 40
    crawl(utf8({"/a": f"<p>A pool. {filler}Its Cafés pooled their money. {filler}"}))
    [hit] = index.search("cafe pool")
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["Cafés", "pooled"]
    assert hit.snippet[0] == hit.snippet[-1] == "…"
    assert len(hit.snippet) <= 202


def test_site_and_limit(crawl, index):
    first, second = crawl({"/a": "otter", "/b": "otter"}), crawl({"/c": "otter"})
    assert found(index, second, "otter", site=second.url) == ["/c"]
    assert found(index, first, "otter", site=first.url, limit=1) == ["/a"]


def test_the_command(crawl, cli):
    crawl(
        {
            f"/{n}": f"<title>\x1b[2J{n}</title><h2 id=a>Cub</h2>otter \x1b[2J w{n}"
            for n in range(12)
        }
    )
    code, out, err = cli("search", "otter")
    assert (code, out.count("http://"), "\x1b" in out) == (0, 10, False)
    assert "best 10" in err
    assert (out.count(" › Cub\n"), out.count("#a\n")) == (10, 10)
    hits = json.loads(cli("search", "otter", "-w3", "--format", "json").out)
    assert (len(hits), hits[0]["score"], hits[0]["highlights"]) == (11, 1, [[0, 5]])
    assert cli("search", "absent") == (0, "", "No pages match.\n")


@pytest.mark.sqlite
def test_an_index_with_no_pages(serve, index):
    index.crawl(serve({"/": Reply("otter", type="text/plain")}).url)
    assert list(index.search("where is the otter")) == []


def test_no_index_makes_no_cache(cli, tmp_path):
    assert cli("search", "otter").code == 2
    assert not list(tmp_path.iterdir())
