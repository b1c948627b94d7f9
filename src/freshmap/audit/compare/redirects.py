"""Writing a map of redirects: as CSV, or as rules for a static host, nginx or Apache.

An address is data, never syntax. A rule matches its one address exactly, and each character that
the server would read as a pattern, a variable or a quote is escaped.
"""

import csv
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_to_bytes

from freshmap import urls
from freshmap.common.formatting import csv_cell
from freshmap.common.staging import put_in_place, staging_folder
from freshmap.errors import UsageError
from freshmap.records import Redirect

_PLAIN = "%/?&=:@+,;!*()[]"  # In a target. The rest, such as $ and quotes, is percent-encoded.
_SPECIAL_IN_A_PATTERN = re.compile(rb"[^\w/=&,:@~-]")
_HELD_RULE = re.compile(r"(?:RewriteCond .*\n)*.+\n?|\n")  # A line, with its conditions.
_SERVER_BLOCK = re.compile(r"^\s*(?:(?:http|server)\s*\{|<VirtualHost\b)", re.MULTILINE)


class _Rule(NamedTuple):
    path: str  # Percent-encoded, as are the others.
    query: str
    target: str


def _pattern(text: bytes) -> str:
    """Return a regular expression for just these bytes, which needs no escape within quotes."""
    escaped = _SPECIAL_IN_A_PATTERN.sub(
        lambda x: b"\\" + x[0] if x[0] in b".?+*()" else b"\\x%02X" % x[0][0], text
    )
    return f"^{escaped.decode()}$"


def _as_sent(text: str) -> str:
    """Return a pattern for what a client sends, whose escapes may be in either case."""
    return re.sub(r"\\x25([0-9A-F]{2})", r"\\x25(?i:\1)", _pattern(text.encode()))


def _static_host(rule: _Rule) -> str:
    """A query is matched in Netlify's way, by its parameters."""
    path, target = (x.replace("*", "%2A").replace("/:", "/%3A") for x in (rule.path, rule.target))
    parameters = [x.replace("=:", "=%3A") for x in rule.query.split("&") if x]
    # The page at the bare path would hide a rule that is not forced.
    return " ".join([path, *parameters, target, "301!" if parameters else "301"])


def _nginx(rule: _Rule) -> str:
    path = unquote(rule.path)
    is_plain = path.isprintable() and not re.search(r'["\\\ufffd]|//|/\.\.?(?:/|\Z)', path)
    kept = "" if rule.query or "?" in rule.target else "$is_args$args"
    if rule.query:
        test = f'if ($request_uri ~ "{_as_sent(f"{rule.path}?{rule.query}")}")'
    elif is_plain:
        test = f'location = "{path}"'
    else:
        test = f'if ($request_uri ~ "{_as_sent(rule.path)[:-1]}(?:\\?|$)")'
    return f'{test} {{ return 301 "{rule.target}{kept}"; }}'


def _apache(rule: _Rule) -> str:
    """Conditions see the whole path, so the rules work in .htaccess and in a virtual host alike."""
    lines = [f'RewriteCond %{{REQUEST_URI}} "{_pattern(unquote_to_bytes(rule.path))}"']
    if rule.query:
        lines.append(f'RewriteCond %{{QUERY_STRING}} "{_as_sent(rule.query)}"')
    target = rule.target.replace("%", "\\%")
    drops_query = ",QSD" * (bool(rule.query) and "?" not in target)
    return "\n".join([*lines, f'RewriteRule ^ "{target}" [R=301,NE,L{drops_query}]'])


_RULES: dict[str, Callable[[_Rule], str]] = {
    "_redirects": _static_host,
    "nginx": _nginx,
    "apache": _apache,
}
_NAMES = {
    "csv": r"\.csv\Z",
    "_redirects": r"_redirects\Z|netlify|cloudflare",
    "apache": r"htaccess|apache|httpd",
    "nginx": r"nginx|\.conf\Z",
}


def format_of(path: Path, chosen: str | None) -> str:
    """Return the format to write a file in. Raise UsageError if it cannot be written."""
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"--write-redirects needs a file in a folder that exists, not {path}.")
    if _SERVER_BLOCK.search(_held(path)):
        raise UsageError(
            f"{path} is a server's whole configuration, where rules at the top would not work."
            " Write them to a file of their own, and include that in the server's block."
        )
    named = (kind for kind, name in _NAMES.items() if re.search(name, path.name, re.IGNORECASE))
    if kind := chosen or next(named, None):
        return kind
    raise UsageError(
        f"The name {path.name} does not tell the format of the redirects. Use map.csv, _redirects,"
        " redirects.conf or .htaccess, or add --redirects-as."
    )


def write_redirects(
    path: Path, kind: str, redirects: Sequence[Redirect], served_at: Callable[[str], str]
) -> None:
    """Replace a CSV map, or put rules ahead of those that a file already holds.

    `served_at` gives the address at which the new version is asked for an old URL.
    """
    path = path.resolve()
    if kind == "csv":
        text = _csv(redirects)
    else:
        text = _merged(kind, [_rule(served_at(x.old), x.new) for x in redirects], _held(path))
    with staging_folder(path.parent) as stage:
        (stage / "map").write_text(text, "utf-8", "surrogateescape", newline="\n")
        put_in_place(stage / "map", path)


def _held(path: Path) -> str:
    return path.read_text("utf-8-sig", "surrogateescape") if path.is_file() else ""


def _csv(redirects: Sequence[Redirect]) -> str:
    text = io.StringIO()
    rows = [("old", "new", "confidence"), *((x.old, x.new, x.confidence) for x in redirects)]
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()


def _rule(old: str, new: str) -> _Rule:
    path, _, query = urls.path_and_query(old).partition("?")
    target = urls.path_and_query(new)
    # A path that starts with two slashes would name a host.
    is_relative = urls.origin(old) == urls.origin(new) and not target.startswith("//")
    return _Rule(path, query, quote(target if is_relative else new, _PLAIN))


def _merged(kind: str, rules: Sequence[_Rule], held: str) -> str:
    """The first rule that matches wins, so those for one query come before that for its path."""

    def key(text: str) -> str:  # nginx refuses a second location for one path.
        return text.partition(" { return ")[0] if kind == "nginx" else text

    new: dict[str, str] = {}
    for rule in sorted(rules, key=lambda rule: not rule.query):
        text = f"{_RULES[kind](rule)}\n"
        new.setdefault(key(text), text)
    head = "RewriteEngine On\n" if kind == "apache" and new else ""
    kept = (text for text in _HELD_RULE.findall(held.removeprefix(head)) if key(text) not in new)
    return "".join([head, *new.values(), *kept])
