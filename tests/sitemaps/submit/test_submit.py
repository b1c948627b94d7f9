"""Each route, against a loopback service that enforces its documented request."""

import json
import re
import sys
from pathlib import Path
from threading import Event
from urllib.parse import parse_qs, quote, unquote, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from freshmap import UsageError, read_sitemap
from freshmap.settings import Settings
from freshmap.sitemaps.submit import routes
from freshmap.sitemaps.submit.options import SubmitOptions
from freshmap.sitemaps.submit.submission import SubmitError
from tests.support.servers import Reply, links, redirect

KEY = "0123abcd-Secret-4567"
SITEMAP = "https://example.com/maps/site%20map.xml?a=1&b=2"
ESCAPED = "https%3A%2F%2Fexample.com%2Fmaps%2Fsite%2520map.xml%3Fa%3D1%26b%3D2"
JSON = "application/json; charset=utf-8"
PINGS = {
    "google": "http://www.google.com/webmasters/tools/ping?sitemap=",
    "bing": "http://www.bing.com/webmaster/ping.aspx?siteMap=",
    "yahoo": "http://search.yahooapis.com/SiteExplorerService/V1/ping?sitemap=",
    "live": "http://webmaster.live.com/ping.aspx?siteMap=",
    "ask": "http://submissions.ask.com/ping?sitemap=",
}


def answer(status, fields=None, **headers):
    return Reply(json.dumps(fields) if fields else "", status, {"Retry-After": 0, **headers}, JSON)


def google_error(status, reason):
    return answer(status, {"error": {"message": f"No, {KEY}", "errors": [{"reason": reason}]}})


def bing_error(code, status=400):
    return answer(status, {"ErrorCode": code, "Message": f"ERROR!!! apikey={KEY.upper()}"})


class Engine:
    """Accepts only what a service documents. `script` holds answers to give first."""

    def __init__(self, serve, route):
        self.route, self.script, self.accepted, self.key = route, [], [], KEY
        self.site = serve({}, fallback=self._answer)
        self.endpoint = self.site.origin + ("" if route == "google" else "/api")

    def _answer(self, request):
        body = request.rfile.read(int(request.headers["Content-Length"] or 0))
        if self.script and (scripted := self.script.pop(0)):
            return scripted
        return getattr(self, self.route.partition(":")[0])(request, body)

    def indexnow(self, request, body):
        if (request.command, request.path, request.headers["Content-Type"]) != (
            "POST",
            "/api",
            JSON,
        ):
            return answer(400)
        self.fields = fields = json.loads(body)
        if fields.keys() - {"keyLocation"} != {"host", "key", "urlList"}:
            return answer(400)
        if not 0 < len(fields["urlList"]) <= 10_000:
            return answer(400)
        if fields["key"] != self.key:
            return answer(403)
        if any(urlsplit(url).netloc != fields["host"] for url in fields["urlList"]):
            return answer(422)
        folder = fields.get("keyLocation", "/").rpartition("/")[0]
        if folder and not all(url.startswith(f"{folder}/") for url in fields["urlList"]):
            return answer(422)
        self.accepted.append(fields["urlList"])
        return answer(200)

    def google(self, request, body):
        parts = re.fullmatch("/webmasters/v3/sites/([^/:?]+)/sitemaps/([^/:?]+)", request.path)
        if request.command != "PUT" or not parts or request.headers["Content-Length"] != "0":
            return google_error(400, "invalidParameter")
        if request.headers["Authorization"] != f"Bearer {self.key}":
            return google_error(401, "authError")
        self.accepted.append(tuple(map(unquote, parts.groups())))
        return answer(204)

    def bing(self, request, body):
        if (request.command, request.headers["Content-Type"]) != ("POST", JSON):
            return bing_error(8)
        if request.path != f"/api?apikey={quote(self.key, safe='')}":
            return bing_error(3)
        self.accepted.append(json.loads(body))
        return answer(200, {"d": None})

    def ping(self, request, body):
        self.accepted.append((request.command, request.path))
        return Reply("Thanks")

    def take_paths(self):
        batches, self.accepted = self.accepted, []
        return sorted(urlsplit(url).path for batch in batches for url in batch)


@pytest.fixture
def service(serve):
    return lambda route: Engine(serve, route)


@pytest.fixture
def submit(cli):
    def run(service, sitemap, *flags, key=KEY):
        keyed = ("--key", key) if key and "ping" not in service.route else ()
        target = ("--to", service.route, "--endpoint", service.endpoint)
        return cli("sitemap", "submit", sitemap, *target, *keyed, *flags)

    return run


@pytest.fixture
def site(serve, index):
    pages = {f"/{name}": f"<h1>{name}</h1><p>The first words of {name}." for name in "abcd"}
    pages["/"] = pages["/index.html"] = links(*pages, "/index.html", "/hidden", "/copy", "/dead")
    pages["/hidden"] = "<meta name=robots content=noindex>"
    pages["/copy"] = "<link rel=canonical href=/a>"
    pages["/d"] = "<link rel=canonical href=file:///build/d.html>d"
    served = serve(pages)
    served.sitemap = f"{served.origin}/sitemap.xml"
    index.crawl(served.url)
    return served


def test_indexnow_gets_the_indexable_pages_and_then_only_changes(site, index, service, submit):
    now = service("indexnow")
    first = submit(now, site.sitemap)
    assert "accepted 5 URLs" in first.out
    assert "canonical is another URL were left out: 1." in first.err
    assert now.take_paths() == ["/", "/a", "/b", "/c", "/d"]
    assert "Nothing was sent" in submit(now, site.sitemap).out
    assert len(now.site.log) == 1

    kept = site.pages.pop("/b")
    site.pages["/a"] = "<h1>a</h1><p>Something else altogether." + links("/e")
    site.pages |= {"/c": redirect("/a"), "/e": "<p>New."}
    index.crawl()
    submit(now, site.sitemap)
    assert now.take_paths() == ["/a", "/b", "/c", "/e"]

    site.pages["/b"] = kept
    index.crawl()
    submit(now, site.sitemap)
    assert now.take_paths() == ["/b"]

    other = service("indexnow")
    submit(other, site.sitemap)
    submit(now, site.sitemap, "--all")
    assert other.take_paths() == now.take_paths() == ["/", "/a", "/b", "/c", "/d", "/e"]


def test_a_failed_batch_is_sent_again_and_no_earlier_one(site, index, service, submit, monkeypatch):
    monkeypatch.setattr(routes, "INDEXNOW_BATCH", 2)
    now = service("indexnow")
    now.script = [None, answer(403)]
    failed = submit(now, site.sitemap)
    assert failed.code == 1
    assert "2 URLs before that were accepted" in failed.err
    assert submit(now, site.sitemap).code == 0
    assert now.take_paths() == ["/", "/a", "/b", "/c", "/d"]
    rows = [(row.urls, row.status, row.error is None) for row in index.submissions()]
    assert rows == [(1, 200, True), (2, 200, True), (2, 403, False), (2, 200, True)]


def test_a_staging_crawl_is_mapped_only_when_asked(site, service, submit):
    now = service("indexnow")
    assert site.origin not in submit(now, SITEMAP, "--dry-run").out
    assert submit(now, SITEMAP, "--site", site.url, "--key-location", "/").code == 0
    assert sorted(now.accepted[0]) == [f"https://example.com/{name}" for name in ("", *"abcd")]
    assert now.fields["keyLocation"] == f"https://example.com/{KEY}.txt"


@pytest.mark.parametrize("is_crawled", [True, False])
def test_a_key_in_a_folder_vouches_for_that_folder_alone(serve, index, service, submit, is_crawled):
    pages = {path: f"<p>The words of {path}" for path in ("/docs/a", "/docs-old/b")}
    site, now = serve(pages | {"/": links(*pages)}), service("indexnow")
    site.pages["/sitemap.xml"] = "\n".join(site.origin + path for path in ("/", *pages))
    if is_crawled:
        index.crawl(site.url)
    sitemap = f"{site.origin}/sitemap.xml"
    told = submit(now, sitemap, "--key-location", "/docs/").err
    assert "outside /docs/, the folder of the key's file, were not submitted: 2" in told
    assert now.take_paths() == ["/docs/a"]
    submit(now, sitemap)
    assert now.take_paths() == ["/", "/docs-old/b", "/docs/a"]


def test_staged_pages_are_submitted_as_they_are_written(site, index, service, submit):
    now, written = service("indexnow"), index.write_sitemap("out", base_url="example.com/v2/")
    assert submit(now, written.url, "--site", site.url).code == 0
    assert sorted(now.accepted[0]) == [entry.loc for entry in read_sitemap("out")]


def test_with_no_index_the_sitemap_is_read_and_none_is_made(serve, service, submit):
    now, web = service("indexnow"), serve({})
    listed = [f"{web.url}{number}" for number in range(10_001)]
    web.pages["/map.txt"] = Reply("\n".join([*listed, "https://example.org/"]), type="text/plain")
    result = submit(now, f"{web.url}map.txt")
    assert now.accepted == [listed[:10_000], listed[10_000:]]
    assert "no record was kept" in result.err
    assert "left out: 1." in result.err
    assert not list(Path().iterdir())


def test_a_sitemap_of_another_host_is_no_success(serve, service, submit):
    now, web = (
        service("indexnow"),
        serve({"/m.txt": Reply("https://example.org/", type="text/plain")}),
    )
    result = submit(now, f"{web.url}m.txt")
    assert (result.code, now.site.log) == (1, [])
    assert "lists no URL of" in result.err


def test_a_key_that_is_not_checked_yet_is_accepted_with_a_notice(site, service, submit):
    now = service("indexnow")
    now.script = [answer(202)]
    result = submit(now, site.sitemap)
    assert result.code == 0
    assert "not checked yet" in result.err


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ((), "https://example.com/"),
        (("--property", "SC-Domain:example.com"), "sc-domain:example.com"),
        (("--property", "example.com/maps"), "https://example.com/maps/"),
    ],
)
@pytest.mark.same_sql
def test_google(service, submit, flags, name):
    google = service("google")
    assert submit(google, SITEMAP, *flags).code == 0
    assert google.accepted == [(name, SITEMAP)]


def test_bing_takes_its_key_from_the_environment(service, submit, monkeypatch):
    bing = service("bing")
    bing.key = "a+b/c=d&e"
    monkeypatch.setenv("FRESHMAP_BING_KEY", f"{bing.key}\r\n")
    assert submit(bing, SITEMAP, key=None).code == 0
    assert bing.accepted == [{"siteUrl": "https://example.com/", "feedUrl": SITEMAP}]


@pytest.mark.parametrize(("name", "address"), PINGS.items())
@pytest.mark.same_sql
def test_pings(service, submit, cli, name, address):
    server = service(f"ping:{name}")
    assert "received" in submit(server, SITEMAP).out
    assert server.accepted == [("GET", f"/api?{address.partition('?')[2]}{ESCAPED}")]
    retired = cli("sitemap", "submit", SITEMAP, "--to", f"ping:{name}", "--dry-run")
    assert retired.code == 2
    assert all(words in retired.err for words in ("retired", address + ESCAPED, "Use --to "))


@pytest.mark.parametrize(
    ("route", "reply", "words", "tries"),
    [
        ("indexnow", answer(400), "malformed", 1),
        ("indexnow", answer(403, {"message": f"No {KEY}.txt"}), "(No ***.txt). The key", 1),
        ("indexnow", answer(403, {"errorCode": "SiteVerificationNotCompleted"}), "keep the", 1),
        ("indexnow", answer(422), "do not belong", 1),
        ("indexnow", answer(429), "too many requests", 3),
        ("indexnow", answer(429, **{"Retry-After": 9000}), "wait of 9000 s", 1),
        ("indexnow", Reply(KEY * 9000, 503, {"Retry-After": 0}), "HTTP 503", 3),
        ("indexnow", redirect(f"/{KEY}", 307), "redirect is not followed", 1),
        ("google", google_error(400, "invalidParameter"), "outside the property", 1),
        ("google", google_error(401, "authError"), "expired", 1),
        ("google", google_error(403, "forbidden"), "add it as an owner", 1),
        ("google", google_error(403, "accessNotConfigured"), "enable it", 1),
        ("google", google_error(403, "insufficientPermissions"), "scope", 1),
        ("google", google_error(403, "quotaExceeded"), "quota", 1),
        ("google", google_error(403, "dailyLimitExceeded"), "tomorrow", 1),
        ("google", google_error(403, "userRateLimitExceeded"), "too many requests", 3),
        ("google", google_error(404, "notFound"), "no property", 1),
        ("google", google_error(429, "rateLimitExceeded"), "too many requests", 3),
        ("google", google_error(500, "backendError"), "on its side", 3),
        ("google", answer(400, {"error": {"message": "\x1b[2J\ud800", "errors": 1}}), "([2J)", 1),
        ("bing", bing_error(1), "on its side", 3),
        ("bing", bing_error(2), "on its side", 3),
        ("bing", bing_error(3), "API key is invalid", 1),
        ("bing", bing_error(3, status=200), "API key is invalid", 1),
        ("bing", bing_error(4), "account's quota", 1),
        ("bing", bing_error(5), "site's quota", 1),
        ("bing", bing_error(6), "blocked", 1),
        ("bing", bing_error(7), "URL is invalid", 1),
        ("bing", bing_error(8), "parameter is invalid", 1),
        *(("bing", bing_error(code), "verify the site", 1) for code in (11, 13, 14)),
        ("bing", bing_error(16), "retired", 1),
        ("bing", bing_error(99), "error code 99", 1),
        ("bing", answer(410), "--to indexnow", 1),
        ("ping:google", answer(404), "retired", 1),
        ("ping:bing", answer(410), "retired", 1),
    ],
)
@pytest.mark.same_sql
def test_refusals_name_the_fix_and_never_the_key(
    site, index, service, submit, route, reply, words, tries
):
    server = service(route)
    server.script = [reply] * 3
    result = submit(server, site.sitemap, "--format", "json")
    [row] = index.submissions()
    assert (result.code, len(server.site.log), row.status) == (1, tries, reply.status)
    assert words in result.err
    assert words in row.error == json.loads(result.out)["error"]
    stored = b"".join(path.read_bytes() for path in Path().glob("freshmap.db*"))
    assert KEY.lower() not in f"{result}{stored}".lower()


def test_a_failure_that_passes_is_retried_unless_stopped(service, index):
    bing, stop = service("bing"), Event()
    given = dict(to="bing", endpoint=bing.endpoint, key=KEY, stop=stop)
    bing.script = [answer(503)]
    assert index.submit_sitemap(SITEMAP, **given).status == 200
    bing.script = [answer(503, **{"Retry-After": 200})]
    stop.set()
    with pytest.raises(SubmitError, match="HTTP 503"):
        index.submit_sitemap(SITEMAP, **given)
    assert len(bing.site.log) == 3


def test_a_dropped_connection_does_not_show_the_key(serve, service, submit):
    bing = service("bing")
    bing.site.fallback = lambda _: None
    result = submit(bing, SITEMAP, "--retries", 0)
    assert result.code == 1
    assert "Check the network" in result.err
    assert KEY not in result.err


@pytest.mark.parametrize(
    ("route", "line"),
    [
        ("indexnow", "POST https://api.indexnow.org/indexnow"),
        ("bing", "POST https://ssl.bing.com/webmaster/api.svc/json/SubmitFeed?apikey=***"),
        (
            "google",
            "PUT https://www.googleapis.com/webmasters/v3/sites/https%3A%2F%2Fexample.com%2F"
            f"/sitemaps/{ESCAPED}",
        ),
    ],
)
@pytest.mark.same_sql
def test_a_dry_run_shows_the_live_request(cli, route, line):
    result = cli("sitemap", "submit", SITEMAP, "--to", route, "--key", KEY, "--dry-run")
    assert (result.code, result.out.splitlines()[0]) == (0, line)
    assert "***" in result.out
    assert KEY not in str(result)


def test_a_dry_run_changes_nothing(site, index, service, submit):
    now, asked = service("indexnow"), len(site.log)
    result = submit(now, site.sitemap, "--dry-run")
    assert len(json.loads(result.out.partition("\n\n")[2])["urlList"]) == 5
    assert submit(now, site.sitemap, "--dry-run", "--index", "none.db").code == 0
    assert (now.site.log, len(site.log), list(index.submissions())) == ([], asked, [])
    assert "accepted 5 URLs" in submit(now, site.sitemap).out


@pytest.fixture(scope="module")
def private_key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture
def account(serve, private_key):
    """A service account's fields, whose token_uri checks the signed claim."""

    def grant(request):
        form = parse_qs(request.rfile.read(int(request.headers["Content-Length"])).decode())
        [assertion] = form["assertion"]
        claims = jwt.decode(
            assertion, private_key.public_key(), ["RS256"], audience=fields["token_uri"]
        )
        if (form["grant_type"], claims["iss"], claims["scope"], claims["exp"] - claims["iat"]) != (
            ["urn:ietf:params:oauth:grant-type:jwt-bearer"],
            "robot@example.com",
            "https://www.googleapis.com/auth/webmasters",
            3600,
        ):
            return answer(400, {"error": "invalid_grant", "error_description": f"Bad {assertion}"})
        return answer(200, {"access_token": KEY})

    pem = private_key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    fields = dict(client_email="robot@example.com", private_key=pem.decode(), private_key_id="1")
    fields["token_uri"] = serve({"/token": grant}).url + "token"
    return fields


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.same_sql
def test_a_service_account(service, submit, account, encoding):
    google = service("google")
    Path("robot.json").write_text(json.dumps(account, indent=2), encoding, newline="\r\n")
    assert submit(google, SITEMAP, key="robot.json").code == 0
    assert google.accepted == [("https://example.com/", SITEMAP)]
    google.script = [google_error(403, "forbidden")]
    assert "(No, ***)" in submit(google, SITEMAP, key="robot.json").err


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (dict(client_email="gone@example.com"), 1, "(Bad ***). The service account got no"),
        (dict(private_key=KEY), 2, "not an RSA private key"),
        (dict(private_key=None), 2, "lacks private_key"),
        (dict(token_uri="token"), 2, "not a web URL"),
    ],
)
@pytest.mark.same_sql
def test_a_bad_service_account(service, submit, account, change, code, words):
    google = service("google")
    result = submit(google, SITEMAP, key=json.dumps(account | change))
    assert (result.code, google.site.log) == (code, [])
    assert words in result.err
    assert KEY not in result.err


def test_the_missing_extra_is_named(service, submit, account, monkeypatch):
    monkeypatch.setitem(sys.modules, "jwt", None)
    result = submit(service("google"), SITEMAP, key=json.dumps(account))
    assert result.code == 2
    assert "freshmap[google]" in result.err


@pytest.mark.parametrize(
    ("sitemap", "to", "given", "words"),
    [
        (SITEMAP, "indexnwo", {}, "Did you mean indexnow"),
        (SITEMAP, "indexnow", {}, "FRESHMAP_INDEXNOW_KEY"),
        (SITEMAP, "indexnow", dict(key=f"{KEY}_"), "8 to 128"),
        (SITEMAP, "indexnow", dict(key=KEY, key_location=f"//example.org/{KEY}"), "a path on"),
        (SITEMAP, "google", dict(key=f"{KEY}\r\nX: 1"), "one word"),
        (SITEMAP, "google", dict(key=f"{KEY}.json"), "No such file"),
        (SITEMAP, "google", dict(key="{" + KEY), "not a valid JSON"),
        (SITEMAP, "google", dict(key=KEY, everything=True), "--all is for indexnow"),
        (SITEMAP, "bing", dict(key=KEY, site_property="sc-domain:example.com"), "for google"),
        (SITEMAP, "bing", dict(key=KEY, endpoint=f"ftp://localhost/{KEY}"), "http://"),
        (SITEMAP, "bing", dict(key=KEY, endpoint=f"http://me:{KEY}@localhost/"), "password"),
        (SITEMAP, "ping:ask", {}, "retired"),
        ("sitemap.xml", "bing", dict(key=KEY), "not a sitemap's URL"),
        ("localhost:8000/sitemap.xml", "bing", dict(key=KEY), "No search engine can reach"),
    ],
)
def test_options_are_checked_up_front(sitemap, to, given, words):
    with pytest.raises(UsageError, match=words) as raised:
        SubmitOptions.checked(sitemap, to, Settings(), **given)
    assert KEY not in str(raised.value)


def test_options_do_not_show_their_key():
    options = SubmitOptions.checked(SITEMAP, "indexnow", Settings(), key=KEY, key_location="/k/")
    assert KEY not in repr(options)


def test_a_key_is_made_once_and_its_file_serves_as_the_key(cli, site, service, submit):
    now = service("indexnow")
    made = cli("sitemap", "key", "--out", "public")
    now.key = made.out.strip()
    [file] = Path("public").iterdir()
    assert (file.name, file.read_text()) == (f"{now.key}.txt", now.key)
    assert now.key not in made.err
    assert cli("sitemap", "key", "--out", "public").out == made.out
    assert submit(now, site.sitemap, key=file).code == 0
    assert cli("sitemap", "key", "--out", file).code == 2
    [row] = json.loads(cli("sitemap", "submissions", "--format", "json").out)
    assert (row["route"], row["endpoint"], row["urls"]) == ("indexnow", now.endpoint, 5)


def test_a_part_of_the_sitemap_that_fails_is_named(serve, service, submit):
    now, web = service("indexnow"), serve({})
    parts = "".join(f"<sitemap><loc>{web.url}{name}.txt</loc></sitemap>" for name in "ab")
    web.pages["/sitemap.xml"] = Reply(f"<sitemapindex>{parts}</sitemapindex>", type="text/xml")
    web.pages["/b.txt"] = Reply(f"{web.url}page", type="text/plain")
    result = submit(now, f"{web.url}sitemap.xml")
    assert now.take_paths() == ["/page"]
    assert re.search(r"a\.txt.*404", result.err)
