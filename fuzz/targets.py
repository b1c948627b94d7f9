"""What must hold of each parser, whatever the bytes. No target opens a socket."""

import codecs
import io
import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path
from xml.etree import ElementTree

from freshmap import urls
from freshmap.errors import UsageError
from freshmap.fetch.auth.cookies import read_cookies
from freshmap.fetch.host_rules import RedirectRules
from freshmap.fetch.robots import Robots
from freshmap.inspection.dom import dom
from freshmap.parse.dates import http_date
from freshmap.parse.links.kinds import stylesheet_links
from freshmap.settings import OPTIONS, Sources, check, default_index, values
from freshmap.sitemaps.check import Checker
from freshmap.sitemaps.dates import read_date, read_w3c_date, seconds
from freshmap.sitemaps.lists.reader import read_stream
from freshmap.sitemaps.protocol import CHANGEFREQS
from freshmap.sitemaps.read.reader import NotASitemap, Sitemap
from freshmap.sitemaps.read.sources import Source
from freshmap.sitemaps.write.parts import url_element, urlset

SITE = "https://example.com/"


def robots(data):
    """Line endings and a byte order mark change nothing, and a refusal quotes a true line."""
    paths = ["/", *(path.decode("latin-1") for path in re.findall(rb"/[^\s#]*", data)[:8])]

    def verdicts(body):
        rules = Robots(body)
        assert 0 <= rules.delay < float("inf")
        return rules.delay, rules.sitemaps, [rules.refusal(path) for path in paths]

    *_, refusals = found = verdicts(data)
    if not data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        lines = data.splitlines()
        assert verdicts(codecs.BOM_UTF8 + b"\r\n".join(lines)) == found
        for refusal in filter(None, refusals):
            assert b"disallow" in lines[int(re.search(r"\d+", refusal)[0]) - 1].lower()


def sitemaps(data):
    """Entries are valid, and the same however the bytes arrive. Checking adds or loses none."""
    entries = _entries(Sitemap([data], "file", _storable))
    pieces = [data[start : start + 61] for start in range(0, len(data), 61)]
    assert _entries(Sitemap(pieces, "file", _storable)) == entries
    source = Source("file", f"{SITE}sitemap.xml", io.BytesIO())
    assert _entries(Checker(None, _storable, 1.8e9).read(source, [data])) == entries
    for entry in entries or ():
        _storable(entry.loc)
        assert entry.lastmod is None or read_w3c_date(entry.lastmod) == entry.lastmod
        assert entry.priority is None or 0 <= entry.priority <= 1
        assert entry.changefreq in (None, *CHANGEFREQS)


def dates(data):
    """What is read is in normal form, and reads the same when it is spelt again."""
    text = data.decode(errors="replace")
    http_date(text)
    if (normal := read_date(text)) is not None:
        assert re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?", normal, re.ASCII)
        assert read_w3c_date(normal) == normal
        moment = datetime.fromisoformat(normal).replace(tzinfo=UTC)
        if moment.year >= 1000:
            spelt = format_datetime(moment)
            assert seconds(read_date(spelt)) == http_date(spelt) == seconds(normal)


def amounts(data):
    """Durations, sizes and counts: a refusal says what was expected, and a value reads again."""
    for read in (values.duration, values.positive_duration, values.size, values.count(1)):
        try:
            amount = read(data.decode(errors="replace"))
        except ValueError as expected:
            refusal = str(expected)
        else:
            assert 0 <= amount == read(amount) <= 10**12
            continue
        assert refusal.startswith("a ")


def settings(data):
    """A file or a value is refused by name, or else can be applied and remembered."""
    Path("freshmap.toml").write_bytes(data)
    with suppress(UsageError):
        default_index()
        _apply(Sources.gather({}))
    key, _, text = data.decode(errors="surrogateescape").partition("=")
    if key.strip() in OPTIONS:
        with suppress(UsageError):
            _apply(Sources(check({key.strip(): text}, str)))


def dom_xml(data):
    """The XML parses, and holds the numbered elements in order, each under its parent."""
    numbered = dom(data)
    root, ours = ElementTree.fromstring(numbered.xml().encode()), "{urn:freshmap:dom}"
    assert [int(node.get(f"{ours}id")) for node in root.iter()] == [row.id for row in numbered]
    for node in root.iter():
        assert all(child.get(f"{ours}parent") == node.get(f"{ours}id") for child in node)


def redirects(data):
    rules = RedirectRules(data, SITE)
    for path in ("", "old", "blog/2026/a%20b?x=1", "a/" * 40):
        if answer := rules.apply(SITE + path, is_shadowed=False):
            assert 200 <= answer[0] < 600
            assert answer[1] is None or urls.resolve(answer[1]) == answer[1]


def cookies(data):
    """No cookie that is sent can end its header."""
    Path("cookies").write_bytes(data)
    with suppress(UsageError):
        for cookie in read_cookies("cookies"):
            assert not (cookie.is_for(SITE[:-1]) and re.search("[\r\n\0]", cookie.pair))


def styles(data):
    for _, line, _, _, label, target in zip(*stylesheet_links(SITE, data, 1000), strict=True):
        assert 1 <= line <= data.count(b"\n") + 1
        _storable(label[2] + (target or ""))


def url_lists(data):
    """A list that is accepted makes a sitemap which parses, and has as many entries."""
    with suppress(UsageError):
        entries = list(read_stream(io.BytesIO(data), "list", SITE))
        written = urlset(1, b"".join(map(url_element, entries)))
        assert len(ElementTree.fromstring(written)) == len(entries)


def _entries(sitemap):
    with suppress(NotASitemap):
        return list(sitemap)


def _storable(value):
    """A lone surrogate can be neither stored nor printed."""
    str(value).encode()


def _apply(sources):
    chosen = sources.settings()
    chosen.for_url(f"{SITE}blog/a?b=c")
    memory = json.loads(json.dumps(sources.remember({}), allow_nan=False))
    assert sources.settings(memory) == chosen
    dom("<main><p>text", **sources.given)
