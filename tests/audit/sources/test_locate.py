"""Each case is a few source files, the page that a generator would make of them, and the places."""

import json
from pathlib import Path

import pytest

import freshmap
from tests.audit.ci_site import build

pytestmark = pytest.mark.sqlite

BEFORE = "Pour the water slowly over the ground coffee and wait"
AFTER = "until the last drop has passed through the paper filter"
OTHER = "A kettle with a narrow spout makes all of this much easier to do well"
LINK = '<a href="/gone/">the chart</a>'
BUILT = "public/brew/index.html:2"
FOOTER = f'<footer class="legal"><ul><li class="fine">{LINK}</li></ul></footer>'
SCRIPT = '<footer><script src="/gone.js"></script></footer>'
QUOTE = f"{OTHER} [the chart](/gone/)"
QUOTED = "\n".join(
    f"{start}{BEFORE} [the chart](/gone/) {AFTER}{end}"
    for start, end in [
        ("{% comment %}", "{% endcomment %}"),
        ("{{< highlight md >}}", "{{< /highlight >}}"),
    ]
)


def source(link, more=""):
    return f"# Brew\n\n{BEFORE}\n{link} {AFTER}.\n\n{more}\n"


def built(link=LINK, more="", after=""):
    body = f"<main><h1>Brew</h1><p>{BEFORE} {link} {AFTER}.</p>{more}</main>{after}"
    return f"<!doctype html><title>Brew - Cafe</title>\n{body}"


def audit(files, page, address="brew", **settings):
    home = f'<title>Cafe</title><a href="{address}/">Brew</a>'
    build(".", files | {"public/index.html": home, f"public/{address}/index.html": page})
    return list(freshmap.open("i.db").audit("public", **{"sources": "."} | settings))


def places(findings, code="broken-"):
    return sorted(f"{x.source}:{x.line}" for x in findings if x.code.startswith(code))


INLINE = source("[the chart](/gone/)")
CASES = {
    "inline": ({"brew.md": INLINE}, built(), "brew.md:4"),
    "a file's name": ({"brew.md": source("[the chart](../gone.md 'T')")}, built(), "brew.md:4"),
    "two words": ({"brew.md": "\n[the chart](/gone/)"}, f"<title>A</title>{LINK}", "brew.md:2"),
    "backslashes": (
        {"brew.md": source("[the\nchart](..\\a\\_b\\gone.md)")},
        built(LINK.replace("/gone", "/a_b/gone")),
        "brew.md:5",
    ),
    "wrapped": ({"brew.md": source("[the\nchart](/gone/)")}, built(), "brew.md:5"),
    "after a variable": ({"brew.md": source("[the chart]({{ b }}/gone/)")}, built(), "brew.md:4"),
    "by reference": ({"brew.md": source("[the chart][1]", "[1]: </gone>")}, built(), "brew.md:6"),
    "by reference, after a variable": (
        {"brew.md": source("[the chart][c]", "[c]: {{ site.baseurl }}/gone/")},
        built(),
        "brew.md:6",
    ),
    "beside a generator's sample and comment": (
        {"brew.md": source("[the chart][c]", f"{QUOTED}\n[c]: /gone/")},
        built(),
        "brew.md:8",
    ),
    "defined elsewhere": (
        {"brew.md": source("[the chart]"), "links.md": "\n[the chart]: /gone/"},
        built(),
        "links.md:2",
    ),
    "a setting": (
        {"brew.md": source("[the chart]({{ site.chart }})"), "c.yml": "a: 1\nchart: /gone/"},
        built(),
        "c.yml:2",
    ),
    "a generated address": ({"brew.md": source("[[the chart]]")}, built(), "brew.md:4"),
    "reStructuredText": (
        {"brew.rst": source("`the chart`_", ".. _the chart: /gone/")},
        built(),
        "brew.rst:6",
    ),
    "an anchor": (
        {"brew.md": source("[the chart](#no)")},
        built('<a href="#no">the chart</a>'),
        "brew.md:4",
    ),
    "a moved image": (
        {"brew.md": source("![](img/cup.png)")},
        built('<img alt="" src="/_images/cup.png">'),
        "brew.md:4",
    ),
    "a page with no text": (
        {"brew.md": "\n![](cup.png)"},
        '<title>Cafe</title><img alt="" src="cup.png">',
        "brew.md:2",
    ),
    "twice, beside a sample": (
        {"brew.md": source("[the chart](/gone/)", "`[a](/gone/)`\n\n[a](/gone/)\n[b](/gone/)")},
        built(more='<code>[a](/gone/)</code><a href="/gone/">a</a> <a href="/gone/">b</a>'),
        "brew.md:4 brew.md:8 brew.md:9",
    ),
    "a snippet": (
        {"brew.md": source("", "{% include tip.md %}"), "tip.md": f"{OTHER}\n[the chart](/gone/)"},
        built("", f"<p>{OTHER} {LINK}"),
        "tip.md:2",
    ),
    "the page and its template": (
        {"brew.md": INLINE, "base.html": "{{ content }}\n" + FOOTER},
        built(after=FOOTER),
        "base.html:2 brew.md:4",
    ),
    "a menu": (
        {"brew.md": INLINE, "menu.toml": 'name = "the chart"\nurl = "/gone/"'},
        built(after=f"<nav>{LINK}</nav>"),
        "brew.md:4 menu.toml:2",
    ),
    "a page written in HTML": ({"src/brew.html": built()}, built(), "src/brew.html:2"),
    "a template with a part that the page lacks": (
        {"base.html": f"{SCRIPT}{{% if cover %}}<img alt>{{% endif %}}"},
        built("", after=SCRIPT),
        "base.html:1",
    ),
    "a post that the page quotes, and its draft": (
        {"tips.md": f"# Tips\n\n{QUOTE}\n\n{AFTER[::-1]}", "soon.md": f"# Soon\n\n{QUOTE}"},
        built("", f"<h2>Tips</h2><p>{OTHER} {LINK}"),
        "tips.md:3",
    ),
    "a file that it includes, and a page like that": (
        {
            "brew.md": source("", "--8<-- NEWS.md"),
            "NEWS.md": f"# News\n\n{QUOTE}",
            "new.md": f"# Brew\n\n{QUOTE}",
        },
        built("", f"<p>{OTHER} {LINK}"),
        "NEWS.md:3",
    ),
    "the site's name before the title": (
        {"1.md": INLINE.replace("# Brew", "Title: Hot")},
        built().replace("Brew - Cafe", "Cafe - Hot"),
        "1.md:4",
    ),
    "an earlier version that is not marked as a build": (
        {"site-2/index.html": "<html>Cafe", "site-2/brew/index.html": built()},
        built(),
        BUILT,
    ),
    "a copy that Git ignores": (
        {"a/brew.md": INLINE, "b/brew.md": INLINE, ".gitignore": "b/brew.md"},
        built(),
        "a/brew.md:4",
    ),
    "a draft, a build and an export": (
        {
            "brew.md": INLINE,
            "drafts/new.md": INLINE,
            "old/brew/index.html": built(),
            "exported/brew.md": INLINE,
            ".gitignore": "/exported/",
        },
        built(),
        "brew.md:4",
    ),
    "a theme that is not among the sources": (
        {"brew.md": INLINE},
        built(after=FOOTER),
        f"brew.md:4 {BUILT}",
    ),
    "a page that is not among them": (
        {"menu.yml": "the chart: /gone/"},
        built(after=f"<nav>{LINK}</nav>"),
        f"menu.yml:1 {BUILT}",
    ),
    "only other files have it": (
        {
            "brew.md": source(""),
            "tea.md": f"# Tea\n\n{OTHER} [the chart](/gone/)",
            "known.json": '[{"code": "x", "url": "/gone/", "message": "the chart"}]',
            "moved.yml": "- from: /gone/",
            "unused.html": '<div id="bar"><b><a class="old" href="/gone/">the chart</a></b></div>',
            "node_modules/x/base.html": FOOTER,
        },
        built("", after=FOOTER),
        BUILT,
    ),
    "two files are as likely": ({"a/brew.md": INLINE, "b/brew.md": INLINE}, built(), BUILT),
}


@pytest.mark.parametrize("name", CASES)
def test_a_link_is_placed_where_it_was_written(name):
    files, page, expected = CASES[name]
    assert places(audit(files, page)) == expected.split()


@pytest.mark.parametrize("count", [3, 11, 30])
def test_the_same_link_in_each_row_of_a_table(count):
    rows = "| Free plan | [the chart](/gone/) |\n" * count
    page = built("", f"<table>{f'<tr><td>Free plan<td>{LINK}' * count}</table>")
    found = audit({"brew.md": source("", rows)}, page)
    assert places(found) == sorted(f"brew.md:{line}" for line in range(6, 6 + count))


def test_the_address_tells_copies_of_a_page_apart():
    files = {"en/brew.md": INLINE, "fr/brew.md": INLINE}
    assert places(audit(files, built(), "fr/brew")) == ["fr/brew.md:4"]


def test_a_readme_that_opens_as_the_home_page_does_is_not_its_source():
    home = INLINE.replace("# Brew", "") + OTHER
    build(".", {"README.md": INLINE, "docs/index.md": home, "public/index.html": built(more=OTHER)})
    found = list(freshmap.open("i.db").audit("public", sources="."))
    assert {x.source for x in found} == {"docs/index.md"}


def test_a_readme_is_no_source_for_having_the_sites_name():
    found = audit({"README.md": "# Cafe\n\nRun make to build it."}, built())
    assert places(found, "missing-description") == [
        "public/brew/index.html:None",
        "public/index.html:None",
    ]


def test_the_version_to_compare_with_is_no_source():
    build(
        "v1", {"index.html": '<a href="brew/">Brew</a>', "brew/index.html": built(more="<b id=a>")}
    )
    found = audit({}, built(), against="v1")
    assert places(found, "lost-anchor") == ["public/brew/index.html:None"]


def test_findings_about_a_page_a_heading_and_a_style_sheet():
    css = "p {}\na { background: url(no.png) }"
    files = {"brew.md": source("", f"#### Tips\n\n{OTHER}"), "s.scss": css, "public/s.css": css}
    page = built("", f"<h4>Tips</h4>{OTHER}", '<link rel="stylesheet" href="/s.css">')
    found = audit(files, page)
    assert places(found, "missing-description") == ["brew.md:None", "public/index.html:None"]
    assert places(found, "skipped-heading") + places(found) == ["brew.md:6", "s.scss:2"]


def test_rules_can_name_a_source_file_and_a_baseline_holds_without_sources(cli):
    assert places(audit({"brew.md": INLINE}, built(), ignore="broken-link:brew.md")) == []
    Path("known.json").write_text(cli("audit", "public", "--format", "json").out)
    assert cli("audit", "--sources", ".", "--baseline", "known.json").code == 0


def test_a_served_site_is_placed_by_the_settings_file(cli, serve):
    build(".", {"docs/index.md": INLINE, "freshmap.toml": 'sources = "docs"'})
    site = serve({"/": built()})
    [found, *_] = json.loads(cli("audit", site.url, "--format", "json").out)
    assert (found["source"], found["line"], found["source_url"]) == ("docs/index.md", 4, site.url)


def test_a_wrong_folder_is_named(cli):
    build(".", {"public/index.html": built(), "empty/a.png": ""})
    result = cli("audit", "public", "--sources", "doc")
    assert (result.code, "--sources doc is not a folder" in result.err) == (2, True)
    assert "No source file was found in empty." in cli("audit", "public", "--sources", "empty").err
