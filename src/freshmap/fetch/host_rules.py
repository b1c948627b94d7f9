"""A static host's `_redirects` and `_headers` files, as Netlify and Cloudflare Pages read them.

Where the two differ, the rules are Netlify's: 301 is the default, a file shadows a rule that has
no `!`, and a final slash does not count.
"""

import re
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, unquote

from freshmap import urls
from freshmap.common import textfiles

_REDIRECT = re.compile(
    r"(\S+)((?:\s+[^\s=/]+=\S+)*)\s+(\S+)(?:\s+([2-5]\d\d)(!?))?(?:\s+Sign=\S+)?"
)
_HEADER = re.compile(r"!\s*([\w-]+)|([\w-]+)\s*:(?!//)\s*(.*)")
_PLACEHOLDER = re.compile(r":([A-Za-z]\w*)")
_WILDCARD = re.compile(r"(\*|(?<![^/]):[A-Za-z]\w*)")
_MOST_SPLATS = 2  # More could take very long to match.
# Those that bear on a crawl. Others may hold a password, or misdescribe the file's bytes.
_HEADERS_KEPT = {"content-language", "content-type", "link", "refresh", "x-robots-tag"}


class _Paths(NamedTuple):
    """The paths that a rule applies to, from the folder's root."""

    pattern: re.Pattern[str]
    names: list[str]

    @classmethod
    def read(cls, written: str, base_url: str) -> Self | None:
        path = unquote(_within_base(written, base_url).partition("#")[0])
        if not path.startswith("/") or path.count("*") > _MOST_SPLATS:
            return None
        is_tree = path.endswith("/*")
        pieces = _WILDCARD.split(path[:-2] if is_tree else path.rstrip("/"))
        names = ["splat" if x == "*" else x[1:] for x in pieces[1::2]] + ["splat"] * is_tree
        pieces[::2] = map(re.escape, pieces[::2])
        pieces[1::2] = ("(.*)" if x == "*" else "([^/]+)" for x in pieces[1::2])
        return cls(re.compile("".join(pieces) + ("(?:/(.*))?" if is_tree else "/?")), names)

    def match(self, path: str) -> dict[str, str] | None:
        """Return the value of each placeholder, or None for another path."""
        found = self.pattern.fullmatch(unquote(path))
        return found and dict(zip(self.names, found.groups(""), strict=True))


class _Redirect(NamedTuple):
    paths: _Paths
    query: dict[str, str]
    target: str
    status: int
    is_forced: bool

    def match(self, path: str, query: str) -> dict[str, str] | None:
        values = self.paths.match(path)
        if values is None or not self.query:
            return values
        given = dict(parse_qsl(query, keep_blank_values=True))
        if given.keys() != self.query.keys():
            return None
        if any(x[0] != ":" and x != given[name] for name, x in self.query.items()):
            return None
        return values | {x[1:]: given[name] for name, x in self.query.items() if x[0] == ":"}


class RedirectRules:
    """Lines of `FROM [NAME=VALUE…] TO [STATUS][!]`, of which the first wins."""

    def __init__(self, text: bytes, base_url: str) -> None:
        self._base = base_url
        self._rules = [rule for line in _lines(text) if (rule := self._read(line))]
        self._forced = [rule for rule in self._rules if rule.is_forced]

    def apply(self, url: str, *, is_shadowed: bool) -> tuple[int, str | None] | None:
        """Return a status and a target. A file shadows the rules that are not forced."""
        if not self._rules or not url.startswith(self._base):
            return None
        path, mark, query = url[len(self._base) - 1 :].partition("?")
        for rule in self._forced if is_shadowed else self._rules:
            if (values := rule.match(path, query)) is not None:
                target = _filled(rule.target, values).partition("#")[0]
                target += "" if "?" in target or rule.query else mark + query
                return rule.status, urls.resolve(re.sub("^/(?!/)", "./", target), self._base)
        return None

    def _read(self, line: str) -> _Redirect | None:
        """A rule with conditions, such as on a country or a role, applies to no plain visit."""
        found = _REDIRECT.fullmatch(re.sub(r"\s#.*", "", line).strip())
        if not found or not (paths := _Paths.read(found[1], self._base)):
            return None
        query = dict(pair.split("=", 1) for pair in found[2].split())
        target = _within_base(found[3], self._base)
        return _Redirect(paths, query, target, int(found[4] or 301), bool(found[5]))


class HeaderRules:
    """Blocks of a path and its `Name: value` lines. All that match apply, and `! Name` removes."""

    def __init__(self, text: bytes, base_url: str) -> None:
        self._base = base_url
        self._rules: list[tuple[_Paths, str, str | None]] = []
        paths = None
        for line in _lines(text):
            if line.startswith("/") or "://" in line.split()[0]:
                paths = _Paths.read(_on_host(line, base_url), base_url)
            elif paths and (found := _HEADER.fullmatch(line)):
                name = (found[1] or found[2]).lower()
                if name in _HEADERS_KEPT:
                    self._rules.append((paths, name, found[3]))

    def apply(self, url: str) -> list[tuple[str, str]]:
        path = url[len(self._base) - 1 :].partition("?")[0]
        headers: list[tuple[str, str]] = []
        for paths, name, value in self._rules:
            if (values := paths.match(path)) is None:
                continue
            if value is None:
                headers = [header for header in headers if header[0] != name]
            else:
                headers.append((name, _filled(value, values)))
        return headers


def _lines(text: bytes) -> list[str]:
    lines = map(str.strip, textfiles.decode(text).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _on_host(address: str, base_url: str) -> str:
    """Reduce an address to its path if its host, which may hold wildcards, is the site's."""
    if address.startswith("/"):
        return address
    host, _, path = address.partition("://")[2].partition("/")
    labels, ours = host.lower().split("."), urls.hostname(base_url).split(".")
    if labels[0] == "*" and len(ours) > len(labels):
        ours = ours[-len(labels) :]
    pairs = zip(labels, ours, strict=False)
    is_ours = len(labels) == len(ours) and all(x == y or x.startswith(("*", ":")) for x, y in pairs)
    return f"/{path}" if is_ours else ""


def _within_base(address: str, base_url: str) -> str:
    """Rules are written from the folder's root, from the origin's, or as whole URLs."""
    for prefix in (base_url, urls.path_and_query(base_url)):
        if address.startswith(prefix):
            return address[len(prefix) - 1 :]
    return address


def _filled(target: str, values: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), target)
