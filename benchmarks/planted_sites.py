"""Sources for several site generators, with broken links planted as people write them.

A planted address is written between « and ». The marks are removed, and its line is recorded.
Each holds a name such as `gone-7`, by which a finding is traced back. The same names also appear
unmarked, as decoys: in samples of code, comments, drafts, redirect maps and unused templates.
"""

import random
import re
import textwrap
from collections.abc import Callable, Collection, Iterator
from itertools import count
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

BASE = "https://example.com/"
NAME = re.compile(r"gone-\d+")
SENTENCES = sorted(
    set(re.findall(r"[A-Z][a-z ,]{40,160}\.", " ".join(" ".join(topics.values()).split())))
)
LABELS = ["here", "the guide", "read more", "Pricing", "release notes", "how to set up a proxy"]
# These recur on many pages, and the first two in menus and templates as well.
IN_MENU, IN_FOOTER, COMMON = "gone-1", "gone-2", "gone-3"
PAGES = ["install", "usage", "guide/install", "guide/usage", "guide/faq", "api/usage", "api/errors"]


class Plant(NamedTuple):
    name: str
    file: str
    line: int


class Site:
    """Writes source files, and remembers what was planted and which pages each file is on."""

    def __init__(self, root: Path, seed: int) -> None:
        self.root, self.random, self._numbers = root, random.Random(seed), count(10)
        self.plants: list[Plant] = []
        self.pages: dict[str, Collection[str] | None] = {}  # None stands for any page.
        self.source_of: dict[str, str] = {}

    def name(self) -> str:
        return f"gone-{next(self._numbers)}"

    def write(self, file: str, text: str, on: Collection[str] | None = None) -> None:
        """`NEW` in the text becomes a fresh name."""
        text = re.sub("NEW", lambda _: self.name(), text)
        for found in re.finditer("«(.*?)»", text):
            line = text.count("\n", 0, found.start()) + 1
            self.plants.append(Plant(NAME.findall(found[1])[-1], file, line))
        self.pages[file] = on
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(re.sub("[«»]", "", text), encoding="utf-8")

    def page(self, file: str, address: str, text: str, also_on: Collection[str] = ()) -> None:
        self.source_of[address] = file
        self.write(file, text, [address, *also_on])

    def sentence(self) -> str:
        return self.random.choice(SENTENCES)

    def paragraph(self, link: str) -> str:
        """Wrap a link in prose, as an editor would. `~` is a space at which no line ends."""
        text = f"{self.sentence()} See {link} for more. {self.sentence()}"
        wrapped = textwrap.fill(text, 72, break_long_words=False, break_on_hyphens=False)
        return wrapped.replace("~", " ")

    def body(self, forms: Callable[["Site"], Iterator[str]], extra: Collection[str] = ()) -> str:
        """Return eight ways of writing a link, and `extra`, in any order. `@@` begins a footer."""
        blocks = [*self.random.sample(list(forms(self)), 8), *extra]
        self.random.shuffle(blocks)
        parts = [block.partition("@@") for block in blocks]
        return "\n\n".join([*(x[0] for x in parts), *(x[2] for x in parts if x[2])]) + "\n"


def markdown(site: Site) -> Iterator[str]:
    def label() -> str:
        return site.random.choice(LABELS)

    prose, twice, shared, ref = site.paragraph, site.name(), site.name(), site.random.randrange(99)
    yield prose(f"[{label()}](«/NEW/»)")
    yield prose(f'[{label()}](«../NEW.md»~"A~title")')
    yield prose(f"[**{label()}** and `code`](«NEW.html#part»)")
    yield prose(f"[{label()}][{ref}]") + f"@@[{ref}]: «/docs/NEW/»"
    yield prose("[the changelog][]") + "@@[the changelog]: <«/NEW»>"
    yield f"{prose('[Support]')}\n\n{prose('[Support]')}@@[support]: «/{shared}/»"
    yield prose(f"<«{BASE}NEW/»>")
    yield prose(f'<a class="button" href="«/NEW/»">{label()}</a>')
    yield f'<p align="center">\n  <a\n    href="«/NEW/»">\n    {label()}\n  </a>\n</p>'
    yield f"![A diagram](«/images/NEW.png»)\n\n{site.sentence()}"
    yield '<img src="«/images/NEW.svg»" width="200">'
    yield "[![Build](«/badges/NEW.svg»)](«/NEW/»)"
    yield prose(
        "[a link whose text is so long that it has to wrap over two lines or more](«/NEW/»)"
    )
    yield prose(f"[{label()}](«#NEW»)")
    yield prose(f"[{label()}](«/#NEW»)")
    yield f"{prose(f'[here](«/{twice}/»)')}\n\n{prose(f'[here](«/{twice}/»)')}"
    yield f"- [One](«/NEW/»)\n- [Two](«/{COMMON}/»)\n- [Three](«/{COMMON}/»)"
    yield "| Plan | |\n| --- | --- |\n| Free | [terms](«/NEW/») |\n| Paid | [terms](«/NEW/») |"
    yield f"Questions? Ask on [the forum](«/{COMMON}/»), where we answer within a day or two."
    yield prose(f"[Pricing](«/{IN_MENU}/»)")
    yield prose(f"[Privacy](«/{IN_FOOTER}/»)")
    yield prose(f"[{label()}](«/files/NEW%20(final).pdf»)")
    yield "请先阅读[安装指南](«/NEW/»)，然后继续下一步。"
    yield f"```md\n[Two](/{COMMON}/)\n```\n\n<!-- [Pricing](/{IN_MENU}/) -->\n\n{site.sentence()}"


def restructured(site: Site) -> Iterator[str]:
    def label() -> str:
        return site.random.choice(LABELS)

    prose, twice = site.paragraph, site.name()
    yield prose(f"`{label()} <«/NEW/»>`__")
    yield prose(f"`{label()} <«../NEW.html#part»>`__")
    yield prose("`the changelog`_") + "@@.. _the changelog: «/docs/NEW/»"
    yield f"{prose('Support_')}\n\n{prose('Support_')}@@.. _Support:\n   «/NEW.html»"
    yield prose("`an anonymous link`__") + "\n\n__ «/NEW/»"
    yield prose(f"«{BASE}NEW/»")
    yield f'.. raw:: html\n\n   <a class="button"\n      href="«/NEW/»">{label()}</a>'
    yield ".. image:: «images/NEW.png»\n   :alt: A diagram"
    yield f".. figure:: «images/NEW.png»\n   :target: «/NEW/»\n\n   {site.sentence()}"
    yield prose("|badge|") + "@@.. |badge| image:: «badges/NEW.svg»"
    yield prose("`a link whose text is so long that it has to wrap over two lines <«/NEW/»>`__")
    yield prose(f"`{label()} <«#NEW»>`__")
    yield prose(f"`{label()} <«/index.html#NEW»>`__")
    yield prose(":download-page:`«NEW»`")
    yield f"{prose(f'`here <«/{twice}/»>`__')}\n\n{prose(f'`here <«/{twice}/»>`__')}"
    yield f"* `One <«/NEW/»>`__\n* `Two <«/{COMMON}/»>`__\n* `Three <«/{COMMON}/»>`__"
    yield f".. note::\n\n   Questions? Ask on `the forum <«/{COMMON}/»>`__, where we answer soon."
    yield prose(f"`Pricing <«/{IN_MENU}/»>`__")
    yield prose(f"`Privacy <«/{IN_FOOTER}/»>`__")
    yield f"Write it so::\n\n   `Two </{COMMON}/>`__\n\n.. `Pricing </{IN_MENU}/>`__"


def title_of(page: str) -> str:
    return page.rpartition("/")[2].capitalize()


def add_decoys(site: Site, copied: str) -> None:
    """Write files that hold planted addresses and reach no page, one a copy of a page's source."""
    links = f"[the forum](/{COMMON}/), [Pricing](/{IN_MENU}/) and [Privacy](/{IN_FOOTER}/)"
    site.write("CHANGELOG.md", f"# Changes\n\n- We now link to {links}.\n", ())
    site.write("deploy/redirects.yml", f"- from: /{COMMON}/\n  to: /{IN_MENU}/\n", ())
    site.write("drafts/next.md", (site.root / copied).read_text(encoding="utf-8"), ())
    unused = (
        f'<div class="old-bar">{{{{ x }}}}<a class="old" href="/{IN_FOOTER}/">Privacy</a></div>'
    )
    site.write("attic/bar.html", unused, ())


def mkdocs(site: Site) -> list[str]:
    pages = [*PAGES, "fr/install", "fr/usage", "v1/guide/faq"]
    nav = "".join(f"  - {title_of(page)}: {page}.md\n" for page in pages)
    site.write(
        "mkdocs.yml",
        f"site_name: Manual\nsite_url: {BASE}\nsite_dir: public\n"
        "theme:\n  name: material\n  custom_dir: overrides\n  font: false\n  logo: «img/NEW.png»\n"
        "extra_css:\n  - «css/NEW.css»\n"
        f"extra:\n  social:\n    - icon: fontawesome/brands/github\n      link: «{BASE}NEW»\n"
        "markdown_extensions:\n  - tables\n  - admonition\n  - pymdownx.superfences\n"
        "  - pymdownx.snippets:\n      auto_append: [includes/links.md]\n"
        f"nav:\n  - Home: index.md\n{nav}  - Pricing: «/{IN_MENU}/»\n  - Old page: «NEW.md»\n",
    )
    site.write(
        "overrides/main.html",
        '{% extends "base.html" %}\n{% block announce %}\n  Version 2 is out.\n'
        '  <a href="{{ base_url }}«/NEW/»">Read the news</a>\n{% endblock %}\n'
        '{% block footer %}\n{{ super() }}\n<footer class="legal">\n'
        f'  <a href="«/{IN_FOOTER}/»">Privacy</a>\n</footer>\n{{% endblock %}}\n',
    )
    site.write("includes/links.md", "[status page]: «/NEW/»\n")
    site.write("includes/beta.md", "!!! note\n    This is in beta. [Tell us](«/NEW/») of faults.\n")
    site.write("includes/short.md", "[Get help](«/NEW/»)\n")
    extra = ['--8<-- "includes/beta.md"', '--8<-- "includes/short.md"']
    site.page("docs/index.md", "", f"# Manual\n\n{site.body(markdown)}")
    for page in pages[:-1]:
        more = [*site.random.sample(extra, 1), site.paragraph("the [status page]")]
        text = f"# {title_of(page)}\n\n{site.body(markdown, more)}"
        text = text.replace("NEW", "NEW" if page != "guide/faq" else site.name())
        site.page(f"docs/{page}.md", f"{page}/", text)
        if page == "guide/faq":  # An older version, word for word.
            site.page("docs/v1/guide/faq.md", "v1/guide/faq/", text)
    add_decoys(site, "docs/usage.md")
    return ["mkdocs", "build", "--quiet"]


def hugo(site: Site) -> list[str]:
    site.write(
        "hugo.toml",
        f'baseURL = "{BASE}"\ntitle = "Manual"\ntheme = "plain"\n'
        'disableKinds = ["taxonomy", "term"]\n'
        '[markup.goldmark.renderer]\nunsafe = true\n[params]\nstatusPage = "«/NEW/»"\n'
        "[languages.en]\nweight = 1\n[languages.fr]\nweight = 2\n"
        '[[menus.main]]\nname = "Install"\npageRef = "/install"\nweight = 1\n'
        f'[[menus.main]]\nname = "Pricing"\nurl = "«/{IN_MENU}/»"\nweight = 2\n'
        '[[menus.main]]\nname = "Blog"\nurl = "«/NEW/»"\nweight = 3\n',
    )
    site.write(
        "data/partners.yaml", "- name: Acme\n  link: «/NEW/»\n- name: Zed\n  link: «/NEW/»\n"
    )
    site.write(
        "layouts/baseof.html",
        '<!doctype html>\n<html lang="en">\n<head><title>{{ .Title }} | Manual</title>\n'
        '<link rel="stylesheet" href="{{ "«css/NEW.css»" | relURL }}">\n</head>\n<body>\n<nav>\n'
        '{{ range site.Menus.main }}<a href="{{ .URL }}">{{ .Name }}</a>{{ end }}\n'
        '{{ range .Translations }}<a href="{{ .RelPermalink }}">{{ .Lang }}</a>{{ end }}\n</nav>\n'
        '<main><h1>{{ .Title }}</h1>\n{{ block "main" . }}{{ end }}</main>\n'
        '{{ partial "footer.html" . }}\n</body></html>\n',
    )
    footer = (
        f'<footer class="site">\n<ul>\n  <li><a href="«/{IN_FOOTER}/»">Privacy</a></li>\n'
        '  <li><a href="{{ site.Params.statusPage }}">Status</a></li>\n'
        '  {{ range site.Data.partners }}<li><a href="{{ .link }}">{{ .name }}</a></li>'
        "{{ end }}\n</ul>\n</footer>\n"
    )
    site.write("layouts/_partials/footer.html", footer)
    site.write("themes/plain/layouts/_partials/footer.html", re.sub("[«»]", "", footer), ())
    site.write(
        "layouts/single.html",
        '{{ define "main" }}\n{{ with .Params.image }}<img alt="" src="{{ . }}">{{ end }}\n'
        '{{ .Content }}\n<p class="edit">\n<a href="«/NEW/»">Report a problem</a></p>\n{{ end }}\n',
    )
    site.write(
        "layouts/list.html",
        '{{ define "main" }}{{ .Content }}\n{{ range .Pages }}<article><h2>'
        '<a href="{{ .RelPermalink }}">{{ .Title }}</a></h2>{{ .Summary }}</article>{{ end }}\n'
        "{{ end }}\n",
    )
    site.write("layouts/_shortcodes/button.html", '<a href="{{ .Get "to" }}">{{ .Inner }}</a>')
    site.write(
        "layouts/_shortcodes/beta.html",
        '<div class="beta">This is in beta.\n<a href="«/NEW/»">Tell us</a> of faults.</div>\n',
    )
    site.write("layouts/_shortcodes/include.html", "{{ readFile (.Get 0) | markdownify }}")
    site.write("snippets/needs.md", "You need an account first.\n[Sign up](«/NEW/») for free.\n")
    extra = [
        '{{< button to="«/NEW/»" >}}Get started{{< /button >}}',
        '{{< figure src="«/images/NEW.jpg»" caption="The first screen" >}}',
        "{{< beta >}}",
        '{{< include "snippets/needs.md" >}}',
    ]
    lists = ["", "guide/", "api/", "fr/"]
    site.page("content/_index.md", "", f"---\ntitle: Welcome\n---\n\n{site.body(markdown)}")
    files = [(f"{page}.md", f"{page}/") for page in PAGES]
    files += [("install.fr.md", "fr/install/"), ("usage.fr.md", "fr/usage/")]
    files += [("guide/bundle/index.md", "guide/bundle/"), ("guide/2026-01-05-x.md", "news/first/")]
    for file, address in files:
        url = f"url: /{address}\n" if "news" in address else ""
        head = f"---\ntitle: {title_of(address[:-1])}\n{url}image: «/covers/NEW.jpg»\n---\n\n"
        text = head + site.body(markdown, site.random.sample(extra, 2))
        site.page(f"content/{file}", address, text, lists)
    add_decoys(site, "content/usage.md")
    return ["hugo", "--quiet", "--minify"]


def sphinx(site: Site) -> list[str]:
    site.write(
        "docs/conf.py",
        'import sys\nsys.path.insert(0, ".")\nproject = "Manual"\ntemplates_path = ["_templates"]\n'
        'extensions = ["sphinx.ext.autodoc", "sphinx.ext.extlinks", "myst_parser"]\n'
        'exclude_patterns = ["_includes"]\nhtml_css_files = ["«NEW.css»"]\n'
        'extlinks = {"download-page": ("/downloads/%s/", "download %s")}\n'
        'html_theme_options = {\n    "extra_nav_links": {\n'
        f'        "Pricing": "«/{IN_MENU}/»",\n        "Blog": "«/NEW/»",\n    }},\n}}\n'
        'rst_epilog = """\n.. _status page: «/NEW/»\n"""\n',
    )
    site.write(
        "docs/_templates/layout.html",
        '{% extends "!layout.html" %}\n{% block footer %}\n<footer class="legal">\n'
        f'  <a href="«/{IN_FOOTER}/»">Privacy</a>\n'
        "  <a href=\"{{ pathto('«NEW»') }}\">Imprint</a>\n</footer>\n{% endblock %}\n",
    )
    site.write(
        "shop.py",
        'def order():\n    """Place an order for the items in the basket.\n\n'
        '    The `terms of sale <«/NEW/»>`__ apply to each order that is placed.\n    """\n',
    )
    site.write(
        "docs/_includes/beta.rst", ".. note:: This is in beta.\n   `Tell us <«/NEW/»>`__ why.\n"
    )
    pages = [*PAGES, "fr/install", "fr/usage"]
    tree = "".join(f"   {page}\n" for page in [*pages, "myst"])
    contents = f".. toctree::\n   :hidden:\n\n{tree}   Forum <«{BASE}NEW/»>\n"
    text = (
        f"Manual\n======\n\n{contents}\n.. autofunction:: shop.order\n\n{site.body(restructured)}"
    )
    site.page("docs/index.rst", "", text)
    site.pages["docs/index.rst"] = None  # Its toctree is the menu.
    for page in pages:
        extra = [".. include:: /_includes/beta.rst", site.paragraph("the `status page`_")]
        title = f"{title_of(page)}\n{'=' * 20}\n\n"
        site.page(f"docs/{page}.rst", f"{page}.html", title + site.body(restructured, extra))
    site.page(
        "docs/myst.md",
        "myst.html",
        f"# Markdown\n\n{site.paragraph(f'[here](«{BASE}NEW/»)')}\n\n"
        f"```{{note}}\n{site.paragraph(f'[here](«{BASE}NEW/»)')}\n```\n",
    )
    add_decoys(site, "docs/myst.md")
    return ["sphinx-build", "-Q", "-d", ".doctrees", "docs", "public"]


def eleventy(site: Site) -> list[str]:
    site.write("eleventy.config.js", 'module.exports = () => ({dir: {input: "src"}});\n')
    site.write("src/src.json", '{"layout": "base.njk"}\n')
    site.write(
        "src/_data/menu.json",
        '[\n  {"text": "Home", "url": "/"},\n'
        f'  {{\n    "text": "Pricing",\n    "url": "«/{IN_MENU}/»"\n  }},\n'
        '  {"text": "Jobs", "url": "«/NEW/»"}\n]\n',
    )
    site.write("src/_data/meta.js", 'module.exports = {\n  status: "«/NEW/»",\n};\n')
    site.write(
        "src/_includes/base.njk",
        '<!doctype html>\n<html lang="en">\n<head>\n<title>Manual: {{ title }}</title>\n'
        '<link rel="icon" href="«/NEW.ico»">\n</head>\n<body>\n<header><nav>\n'
        '{% for x in menu %}<a href="{{ x.url }}">{{ x.text }}</a>{% endfor %}\n</nav></header>\n'
        "<main>\n<h1>{{ title }}</h1>\n{{ content | safe }}\n</main>\n"
        '{% include "footer.njk" %}\n</body>\n</html>\n',
    )
    site.write(
        "src/_includes/footer.njk",
        f"<footer>\n<a href=\"{{{{ '«/{IN_FOOTER}/»' | url }}}}\">Privacy</a> ·\n"
        '<a href="{{ meta.status }}">Status</a>\n</footer>\n',
    )
    site.write("src/_includes/beta.md", "> This is in beta.\n> [Tell us](«/NEW/») of faults.\n")
    site.write("src/_includes/card.html", '<a class="card" href="{{ to }}">{{ text }}</a>\n')
    extra = [
        '{% include "beta.md" %}',
        '{% render "card.html", to: "«/NEW/»", text: "Get started" %}',
    ]
    site.page(
        "src/index.njk",
        "",
        "---\ntitle: Welcome\n---\n"
        f'<p>{site.sentence()}\n<a href="«/NEW/»">Take the tour</a></p>\n'
        '{% for x in collections.all %}<a href="{{ x.url }}">{{ x.data.title }}</a>{% endfor %}\n',
    )
    for page in [*PAGES, "fr/install", "fr/usage"]:
        text = f"---\ntitle: {title_of(page)}\n---\n\n{site.body(markdown, extra)}"
        site.page(f"src/{page}.md", f"{page}/", text)
    add_decoys(site, "src/usage.md")
    return ["eleventy", "--quiet", "--output=public"]


def mdbook(site: Site) -> list[str]:
    site.write(
        "book.toml",
        '[book]\ntitle = "Manual"\n[build]\nbuild-dir = "public"\n'
        f'[output.html]\ngit-repository-url = "«{BASE}NEW»"\n',
    )
    site.write("theme/head.hbs", '<link rel="stylesheet" href="{{ path_to_root }}«NEW.css»">\n')
    site.write("parts/beta.md", "> This is in beta.\n> [Tell us](«/NEW/») of faults.\n")
    pages = [*PAGES, "fr/install", "fr/usage"]
    entries = "".join(f"- [{title_of(page)}]({page}.md)\n" for page in pages)
    site.write("src/SUMMARY.md", f"# Summary\n\n[Manual](README.md)\n\n{entries}")
    site.page("src/README.md", "", f"# Manual\n\n{site.body(markdown)}", ["print.html"])
    for page in pages:
        include = f"{{{{#include {'../' * (page.count('/') + 1)}parts/beta.md}}}}"
        text = f"# {title_of(page)}\n\n{site.body(markdown, [include])}"
        site.page(f"src/{page}.md", f"{page}.html", text, ["print.html"])
    add_decoys(site, "src/usage.md")
    return ["mdbook", "build"]


GENERATORS = {
    "MkDocs": mkdocs,
    "Hugo": hugo,
    "Sphinx": sphinx,
    "Eleventy": eleventy,
    "mdBook": mdbook,
}
