import pytest

from tests.audit.ci_site import build, page

BASE = "https://example.com/docs/"
LOCAL = "http://localhost:8259/x"


def found(index, body, base_url=BASE):
    files = {"/": page("Home", body), "/install/index.html": page("Install"), "/logo.png": ""}
    report = index.audit(build("site", files), base_url=base_url)
    codes = ("outside-base", "local-link", "broken-link", "broken-asset")
    return {(x.code, x.url): x.message for x in report if x.code in codes}


def test_a_link_that_leaves_out_the_base(index):
    mistakes = '<a href="/install/">a</a> <a href="../install">b</a> <img alt="" src="/logo.png">'
    meant = (
        '<a href="/">c</a> <a href="/blog/">d</a> <a href="https://example.com/install/?a">e</a>'
    )
    wording = "It lies outside /docs/. Did you mean /docs/{}?"
    assert found(index, mistakes + meant) == {
        ("outside-base", f"https://example.com/{path}"): wording.format(path)
        for path in ("install/", "install", "logo.png")
    }


@pytest.mark.sqlite
def test_a_switch_to_the_same_page_in_another_language_is_no_mistake(index):
    files = {"/": '<a href="a.html">a</a>', "/a.html": '<nav><a href="/a.html">English</a></nav>'}
    report = index.audit(build("site", files), base_url="https://example.com/fr/")
    assert "outside-base" not in {x.code for x in report}


def test_links_to_the_authors_machine(index):
    local = [LOCAL, "http://127.0.0.1:9/", "http://[::1]:9/", "file:///home/a.pdf", "c:\\a.doc"]
    public = ["https://localhost.example.com/", "http://127.example.com/"]
    body = "".join(f'<a href="{url}">it</a>' for url in local + public)
    assert set(found(index, body)) == {("local-link", url) for url in local}


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("body", "base_url", "count"),
    [
        (f'<a href="{LOCAL}">{LOCAL}</a>', BASE, 1),
        (f'<img alt="" src="{LOCAL}"><pre>{LOCAL}</pre>', BASE, 1),
        (f'<a href="{LOCAL}">it</a>', None, 1),
        ('<p>See <a href="http://localhost:1/install/">localhost:1/install/</a>', BASE, 1),
        (f'<p>Now open <a href="{LOCAL}">{LOCAL}</a>.', BASE, 0),
        (f'<pre>Serving on localhost:8259</pre><a href="{LOCAL}">Open it</a>', BASE, 0),
        ('<a href="http://localhost/install/">it</a>', None, 0),
        (f'<a href="{LOCAL}">it</a>', "http://localhost:8000/", 0),
    ],
)
def test_a_tutorial_and_a_local_site_may_link_to_loopback(index, body, base_url, count):
    body = f'<main><a href="install/">Install</a>{body}</main>'
    assert [code for code, _ in found(index, body, base_url)] == ["local-link"] * count
