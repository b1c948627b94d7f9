"""Parsing the values of settings, from the command line, TOML or Python.

Each returns a plain JSON-like value, or raises ValueError with what it expected.
"""

import math
import os
import re
from collections.abc import Callable
from datetime import timedelta

from freshmap import urls
from freshmap.settings.headers import DEFAULT


def selector_fault(selector: str) -> str | None:
    import turbohtml  # Only when a selector is given.

    try:
        turbohtml.parse("").select(selector)
        turbohtml.parse("").select(f"{selector}, a")  # Selectors are joined before they are used.
    except (ValueError, RecursionError) as error:
        return str(error)
    return None


_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_BYTES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
_AMOUNT = re.compile(r"(\d++\.?\d*|\.\d+)\s*([a-z]*)")
_HEADER = re.compile(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+)\s*:\s*([^\0\r\n]*)")
_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")
_LONGEST_DURATION = 3650 * 86400
_LARGEST_BODY = 500 * 10**6  # SQLite holds a gigabyte in a value.


def count(least: int, most: int = 10**12) -> Callable[[object], int]:
    def read(value: object) -> int:
        digits = re.sub(r"(?<=\d)[_,](?=\d{3}\b)", "", str(value).strip())
        if not re.fullmatch(r"\d{1,100}", digits) or not least <= int(digits) <= most:
            bounds = f"of at least {least}" if most == 10**12 else f"from {least} to {most:,}"
            raise ValueError(f"a whole number {bounds}")
        return int(digits)

    return read


def duration(value: object) -> float:
    seconds = math.nan
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif isinstance(value, int | float) and not isinstance(value, bool):
        seconds = value
    elif (typed := _AMOUNT.fullmatch(str(value).strip().lower())) and typed[2] in _SECONDS:
        seconds = float(typed[1]) * _SECONDS[typed[2]]
    if not 0 <= seconds <= _LONGEST_DURATION:
        raise ValueError("a duration such as 90, 0.5s, 15m, 6h or 30d, of ten years at most")
    return float(seconds)


def positive_duration(value: object) -> float:
    if not (seconds := duration(value)):
        raise ValueError("a duration above zero")
    return seconds


def size(value: object) -> int:
    typed = _AMOUNT.fullmatch(str(value).strip().lower())
    amount = float(typed[1]) * _BYTES.get(typed[2].removesuffix("b"), 0) if typed else 0
    if not 1 <= amount <= _LARGEST_BODY:
        raise ValueError("a size such as 500000, 500kB or 20MB, of 500MB at most")
    return int(amount)


def switch(value: object) -> bool:
    if (truth := _TRUTH.get(str(value).strip().lower())) is None:
        raise ValueError("true or false")
    return truth


def line(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise ValueError("one line of text")
    return value.strip()


def texts(value: object) -> tuple[str, ...]:
    """Read one text or several. Empty ones are dropped, so `''` clears a remembered list."""
    items = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    lines = [item.strip() for item in items if isinstance(item, str)]
    if len(lines) < len(items) or not all(map(str.isprintable, lines)):
        raise ValueError("one line of text, or a list of such")
    return tuple(filter(None, lines))


def globs(value: object) -> tuple[str, ...]:
    patterns = texts(value)
    if not all(pattern.startswith(("/", "*", *urls.WEB_SCHEMES)) for pattern in patterns):
        raise ValueError("a pattern for the path, which starts with / or *, such as '/blog/*'")
    return patterns


def prefixes(value: object) -> tuple[str, ...]:
    """Read URLs, and paths that stand for URLs on a start URL's origin."""
    given = texts(value)
    if not all(re.match(r"/|[^/]*[.:]|localhost\b", item) for item in given):
        raise ValueError("a URL, or a path that starts with /")
    return tuple(item if item.startswith("/") else urls.identity(item) for item in given)


def mappings(value: object) -> tuple[str, ...]:
    """Read pairs of URLs. Each is kept as `FROM=TO`, with both sides ending in a slash."""
    return tuple(map(_mapping, texts(pairs_as_texts(value, "="))))


def _mapping(item: str) -> str:
    pair = re.split(r"\s*=\s*" if "=" in item else r"\s+", item, maxsplit=1)
    if len(pair) == 2 and _is_folder(pair[1]):
        raise ValueError(
            "two URLs, each with its http:// or https:// (to read a site from a folder, run"
            " `freshmap crawl FOLDER --base-url URL`)"
        )
    if len(pair) != 2 or re.search(r"[?@=\s]", "".join(pair)):
        raise ValueError(
            "two URLs with no query or password, such as https://example.com=http://localhost:8000"
        )
    return "=".join(f"{urls.identity(x).rstrip('/')}/" for x in pair)


def _is_folder(typed: str) -> bool:
    """With no scheme, a host has a dot or a port, or is localhost."""
    if "://" in typed:
        return typed.lower().startswith("file:")
    first = typed.partition("/")[0]
    is_path = re.match(r"(?i)[.~/]|[a-z]:(?!\d)|file:|.*\\", typed) or os.path.isdir(first)  # noqa: PTH112 (it never raises)
    return bool(is_path) or not re.search(r"(?i)[.:]|^localhost$", first)


def pairs_as_texts(value: object, separator: str) -> object:
    """Turn a TOML table or a dictionary into a list of texts. Leave any other value as it is."""
    if isinstance(value, dict):
        return [f"{key}{separator}{text}" for key, text in value.items()]
    return value


def hosts(value: object) -> tuple[str, ...]:
    return tuple(urls.hostname(urls.identity(item)) for item in texts(value))


def login(value: object) -> str:
    if ":" not in (text := line(value)):
        raise ValueError("a name and a password, with a colon between them")
    return text


def existing_file(value: object) -> str:
    path = os.path.expanduser(str(value))  # noqa: PTH111 (it never raises)
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113 (nor does this)
        raise ValueError("the path of a file that can be read")
    return path


def paths(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    return texts([os.fspath(item) if isinstance(item, os.PathLike) else item for item in items])


def path(value: object) -> str | None:
    """Read one path or address. An empty one undoes that of the settings file."""
    if len(given := paths(value)) > 1:
        raise ValueError("one path or address")
    return given[0] if given else None


def one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if (choice := str(value).strip().lower()) not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return choice

    return read


def headers(value: object) -> tuple[str, ...]:
    given = texts(pairs_as_texts(value, ": "))
    fields = [_HEADER.fullmatch(item) for item in given if item != DEFAULT]
    if not all(fields):
        raise ValueError("a header written as 'Name: value'")
    read = tuple(f"{field[1]}: {field[2]}" for field in fields if field)
    return (DEFAULT, *read) if DEFAULT in given else read


def proxy(value: object) -> str:
    address = line(value)
    scheme, _, rest = address.rpartition("://")
    if (scheme or "http").lower() not in _PROXY_SCHEMES or not urls.parse(f"http://{rest}"):
        raise ValueError("a proxy's address, such as http://proxy:3128 or socks5://proxy:1080")
    return address


def selectors(value: object) -> tuple[str, ...]:
    given = texts(value)
    if fault := next(filter(None, map(selector_fault, given)), None):
        raise ValueError(f"a CSS selector ({fault})")
    return given


def expressions(value: object) -> tuple[str, ...]:
    patterns = texts(value)
    try:
        for pattern in patterns:
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"a regular expression ({error})") from None
    return patterns
