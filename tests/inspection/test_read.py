import json

import pytest

from freshmap import UsageError
from tests.support.living import page, words
from tests.support.servers import Reply, links, redirect

GUIDE = """<title>Guide</title><nav id=menu><a href=/>Home</a></nav><main><h1>Guide</h1><p>Intro.
<section id=paths><span id=old-name></span><h2>Paths</h2><p>About paths.
<dl><dt class=sig id=os.path.join>os.path.join(path)</dt><dd>Joins <b id=them>them</b>.</dd>
<dt><a name=quiet></a>-q<dt id=silent>-s<dd><dl><dt id=level>level<dd>How much.</dl></dl>
<h3 id=größe>Size</h3><table><tr><th>Unit<tr id=row><td>Byte</table></section>
<p><a name=legacy></a></p><h2>Files</h2><p>About <b id=bold>files</b>.</main>"""


def test_read(serve, index, cli):
    pages = {
        "/guide": GUIDE,
        "/old": redirect("/guide"),
        "/stub": '<meta http-equiv="refresh" content="0; url=/guide">',
        "/guide?print=1": GUIDE,
        "/tea_(drink)": page("Tea", words("tea")),
        "/near": page("Tea", words("tea") + " More.", '<link rel=canonical href="/tea_(drink)">'),
        "/reply": page("Tea", words("tea"), "<meta name=robots content=noindex>"),
        "/file": Reply(b"%PDF", type="application/pdf"),
        "/lost": redirect("/dead"),
    }
    site = serve(pages | {"/": links(*pages)})
    index.crawl(site.url)
    site.log.clear()
    guide = f"{site.origin}/guide"

    whole = index.read(guide)
    assert whole.markdown.startswith("# Guide\n\nIntro.\n\n## Paths")
    assert cli("read", guide) == cli("read", "/guide") == (0, f"{whole.markdown}\n", "")
    for path in "/old", "/stub", "/guide?print=1", "/guide#", "/guide#top", "/guide#:~:text=a":
        assert index.read(site.origin + path) == whole
    for path in "/near", "/reply", "/tea_%28drink%29":
        assert index.read(site.origin + path).url == f"{site.origin}/tea_(drink)"

    for fragment, headings, line in [
        ("paths", ["## Paths", "### Size"], "## Paths"),
        ("old-name", ["## Paths", "### Size"], "## Paths"),
        ("os.path.join", [], "`os.path.join(path)`"),
        ("them", ["## Paths", "### Size"], "Joins **them**."),
        ("größe", ["### Size"], "### Size"),
        ("gr%C3%B6%C3%9Fe", ["### Size"], "### Size"),
        ("row", ["### Size"], "| Byte |"),
        ("legacy", ["## Files"], "## Files"),
        ("bold", ["## Files"], "About **files**."),
    ]:
        section = index.read(f"{site.origin}/old#{fragment}")
        lines = section.markdown.split("\n")
        assert [x for x in lines if x.startswith("#")] == headings, fragment
        assert lines[section.line - 1] == line
        assert section.markdown in whole.markdown
    row = json.loads(cli("read", f"{guide}#os.path.join", "--format", "json").out)
    assert row["section_url"] == f"{guide}#os.path.join"
    assert row["headings"] == ["Guide", "Paths", "os.path.join(path)"]
    assert row["markdown"] == "`os.path.join(path)`\n\nJoins **them**."
    assert index.read(f"{guide}#quiet").markdown.startswith("**-q**\n\n**-s**\n\n**level**")
    assert index.read(f"{guide}#level").headings == ("Guide", "Paths", "-s", "level")

    for path, advice in [
        ("/giude", f"Did you mean {guide}"),
        ("/zzzzzzzzzzzz", "Search for the page"),
        ("/guide#join", "Did you mean #os.path.join?"),
        ("/guide#zzz", "Its sections are #"),
        ("/guide#menu", "outside the document"),
        ("/file", "application/pdf"),
        ("/lost", f"leads to {site.origin}/dead. No HTML is stored"),
    ]:
        with pytest.raises(UsageError) as refusal:
            index.read(site.origin + path)
        assert advice in str(refusal.value)
    assert site.log == []
