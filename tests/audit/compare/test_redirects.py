"""The written rules, as a folder's reader, real nginx and real Apache understand them."""

import shutil
import socket
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import unquote

import pytest

from freshmap import Redirect
from freshmap.audit.compare.redirects import format_of, write_redirects
from freshmap.fetch.folder import Folder
from freshmap.fetch.protocol import Request, Wanted
from freshmap.models import header
from freshmap.settings import Settings

ORIGIN = "http://localhost"
PLAIN = {
    "/a.html": "/new/a/",
    "/c++(1)": "/new/$uri;x",
    "/two%20words": "/new/two%20words",
    "/caf%C3%A9": "/new/%E6%97%A5%E6%9C%AC",
    "/%22;%7D%0Aevil%5C": "/new/%22quoted%22",
    "/$1'%25%23": "/new/100%25",
    "/Help:Links": "/new?page=1&b=%26",
    "/any*": "/new/any",
}
WITH_QUERIES = {"/p?id=1": "/new/one", "/p?id=2&q=%C3%A9": "/new?id=2", "/p": "/new/p"}
MISSES = ("/aXhtml", "/a.html/more", "/x/a.html", "/ccc1", "/anything", "/Help")

NGINX = """
daemon off; master_process off; pid {here}/pid; error_log stderr; events {{}}
http {{
    access_log off; client_body_temp_path {here}; proxy_temp_path {here}; fastcgi_temp_path {here};
    uwsgi_temp_path {here}; scgi_temp_path {here};
    server {{ listen 127.0.0.1:{port}; root /nonexistent; include {here}/rules; }}
}}
"""
APACHE = """
LoadModule mpm_prefork_module /usr/lib/apache2/modules/mod_mpm_prefork.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule rewrite_module /usr/lib/apache2/modules/mod_rewrite.so
ServerName localhost
Listen 127.0.0.1:{port}
PidFile {here}/pid
ErrorLog {here}/log
DocumentRoot /usr/lib/apache2
Include {here}/rules
"""


def write(kind, pairs, name="rules"):
    redirects = [Redirect(ORIGIN + old, ORIGIN + new, 1.0) for old, new in pairs.items()]
    write_redirects(Path(name), kind, redirects, lambda url: url)
    return Path(name).read_text(encoding="utf-8")


def ask(port, path):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers={"Host": "localhost"})
        answer = connection.getresponse()
        location = answer.getheader("Location", "").replace(f":{port}", "")
        return answer.status, location.removeprefix(ORIGIN).replace("%24", "$")


@pytest.mark.parametrize(
    ("kind", "command", "conf"),
    [("nginx", "nginx -e stderr -c", NGINX), ("apache", "apache2 -X -f", APACHE)],
    ids=["nginx", "apache"],
)
def test_a_real_server_redirects_each_address_and_no_other(tmp_path, kind, command, conf):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{kind} is not installed")
    write(kind, {"/a.html": "/stale", "/earlier": "/kept"})
    write(kind, PLAIN | WITH_QUERIES)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("conf").write_text(conf.format(here=tmp_path, port=port))
    with subprocess.Popen([*command.split(), tmp_path / "conf"], start_new_session=True) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.02)
            more = {
                "/earlier": "/kept",
                "/a.html?utm=1": "/new/a/?utm=1",
                "/p?id=11": "/new/p?id=11",
            }
            expected = PLAIN | WITH_QUERIES | more
            assert {x: ask(port, x) for x in expected} == {x: (301, y) for x, y in expected.items()}
            assert {ask(port, path)[0] for path in MISSES} == {404}
        finally:
            server.kill()


def test_a_folder_redirects_each_address_and_no_other():
    def answer(path):
        response = folder.answer(Request.under(Settings(), ORIGIN + path, Wanted.PAGE, ()))
        return unquote(header(response.headers, "location") or "")

    # No static host's rule can name a line break or an asterisk.
    pairs = {old: new for old, new in PLAIN.items() if "%0A" not in old and "*" not in old}
    write("_redirects", pairs, "_redirects")
    folder = Folder(".", f"{ORIGIN}/")
    assert {x: answer(x) for x in pairs} == {x: unquote(ORIGIN + y) for x, y in pairs.items()}
    assert not any(map(answer, MISSES))


def test_rules_go_ahead_of_those_that_a_file_holds_and_are_not_repeated():
    Path("rules").write_text("# Ours\n/* /index.html 200\n")
    for pairs in ({"/p?id=1&b=2": "/one"}, {"/a": "/b"}, {"/a": "/b"}, {}):
        text = write("_redirects", pairs)
    assert text == "/a /b 301\n/p id=1 b=2 /one 301!\n# Ours\n/* /index.html 200\n"


@pytest.mark.parametrize("kind", ["_redirects", "nginx", "apache"])
def test_the_latest_rule_for_an_address_comes_first(kind):
    first = write(kind, {"/a": "/b"})
    write(kind, {"/a": "/c"})
    text = write(kind, {"/a": "/b"})
    assert text.startswith(first)
    assert text.count("/b") == 1


def test_nginx_gets_one_location_for_the_spellings_of_a_path():
    assert write("nginx", {"/a:b": "/one", "/a%3Ab": "/two"}).count("location") == 1


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Map.CSV", "csv"),
        ("_redirects", "_redirects"),
        ("redirects.conf", "nginx"),
        ("redirects.nginx", "nginx"),
        (".htaccess", "apache"),
        ("apache-redirects.conf", "apache"),
    ],
)
def test_the_name_tells_the_format_unless_one_is_chosen(name, kind):
    assert (format_of(Path(name), None), format_of(Path(name), "csv")) == (kind, "csv")
