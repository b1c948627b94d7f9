"""URL identity: two addresses name the same URL when they normalise to the same text.

The steps are WHATWG parsing, then escapes in upper case, unreserved characters decoded, and user
info and fragment dropped. Functions that take a `url` expect this normal form.
"""

import re
import string
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import unquote
from zlib import crc32

from ada_url import URL, join_url, normalize_url

from freshmap.errors import UsageError

WEB_SCHEMES = ("http://", "https://")
DELIMITERS = "#%&+/=?"  # Decoding an escape of one of these would make another address.

_LONGEST_SCHEME = len("https://")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
# An escape after a stray % stays as it is: decoding it could spell a new escape.
_ESCAPE = re.compile(r"(?<!%)(?<!%[0-9A-Fa-f])%([0-9A-Fa-f]{2})")
_ESCAPED_DELIMITER = f"(?i)%(?={DELIMITERS.encode().hex('|')})"
_USER_INFO = re.compile(r"^([a-z][a-z0-9+.-]*://)[^/?]*@")
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.(?:s?html?|xhtml|php|aspx?|jsp)\Z", re.I)
# Browsers leave these plain, where a sitemap must escape them.
_NEEDLESS_ESCAPE = re.compile(r"%(5[BDE]|7[BCD])")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_MISTYPED_SCHEME = re.compile(r"(?:h+t+p+s?)(?::/?(?![/\d])|:/(?!/)|;?//)", re.IGNORECASE)


def parse(reference: str, base: str | None = None) -> str | None:
    """Parse by the WHATWG standard alone. Return None for an invalid address."""
    try:
        return normalize_url(reference) if base is None else join_url(base, reference)
    except ValueError:
        return None


def resolve(reference: str, base: str | None = None) -> str | None:
    """Return the normal form of `reference`, or None if it is invalid."""
    url = parse(reference, base)
    if url is None:
        return None
    url = url.partition("#")[0]
    if "@" in url:
        url = _USER_INFO.sub(r"\1", url)
    return normalise_escapes(url) if "%" in url else url


def normalise_escapes(text: str) -> str:
    return _ESCAPE.sub(_normal_escape, text)


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def from_argument(argument: str) -> str:
    """Read a URL as a person types it. The result may still hold a user name and password."""
    typed = argument.strip()
    shown = without_secrets(typed)
    if _MISTYPED_SCHEME.match(typed) and not _SCHEME.match(typed):
        raise UsageError(f"{shown!r} is not a URL: it should start with http:// or https://")
    if not _SCHEME.match(typed):
        if typed.startswith((".", "~")) or re.match("/(?!/)", typed):
            raise UsageError(
                f"{shown!r} is no folder that exists. Give a URL, such as localhost:8000"
            )
        plain = parse(f"http://{typed}")
        typed = f"{'http' if plain and is_loopback(plain) else 'https'}://{typed}"
    url = parse(typed)
    if url is None:
        raise UsageError(f"{shown!r} is not a valid URL: check its host name and port")
    if not is_web(url):
        raise UsageError(f"{shown!r} is not a web URL: it should start with http:// or https://")
    return url


def identity(argument: str) -> str:
    """Return the normal form of a typed URL."""
    url = from_argument(argument)
    return resolve(url) or url


def login(url: str) -> str | None:
    """Return the `user:password` written in a URL, if any."""
    parts = URL(url)
    if not parts.username and not parts.password:
        return None
    return f"{unquote(parts.username)}:{unquote(parts.password)}"


def without_secrets(text: str) -> str:
    """Hide the user info of a typed address, valid or not."""
    return re.sub(r"(?s)^((?:[^/@]*?:/+)?).*@", r"\1***@", text)


def is_web(url: str) -> bool:
    return url.startswith(WEB_SCHEMES)


def origin(url: str) -> str:
    """Return the scheme, host and port of a web URL, with no trailing slash."""
    return url[: url.index("/", _LONGEST_SCHEME)]


def path_and_query(url: str) -> str:
    return url[url.index("/", _LONGEST_SCHEME) :]


def folder(url: str) -> str:
    """Return a web URL up to the last slash of its path."""
    path = url.partition("?")[0]
    return path[: path.rindex("/") + 1]


def without_index_file(url: str) -> str:
    return _INDEX_FILE.sub("", url)


def plain_twin(url: str) -> str:
    """Return the shorter spelling under which servers often give the same page."""
    return without_index_file(_NEEDLESS_ESCAPE.sub(lambda found: chr(int(found[1], 16)), url))


def hostname(url: str) -> str:
    return URL(url).hostname


def literal_address(url: str) -> IPv4Address | IPv6Address | None:
    """Return the IP address that a URL names outright, with no look-up."""
    name = hostname(url).rstrip(".")
    if name == "localhost" or name.endswith(".localhost"):
        return IPv4Address("127.0.0.1")
    try:
        return ip_address(name.strip("[]"))
    except ValueError:
        return None


def is_loopback(url: str) -> bool:
    address = literal_address(url)
    return address is not None and (address.is_loopback or address.is_unspecified)


def same_site(first: str, second: str) -> bool:
    """Tell whether two web URLs' origins differ in nothing but the scheme and `www.`."""
    one, other = URL(first), URL(second)
    return one.hostname.removeprefix("www.") == other.hostname.removeprefix("www.") and (
        one.port == other.port or one.protocol != other.protocol
    )


def readable(address: str) -> str:
    """Decode an address, unless that would bring in invisible or reordering marks."""
    decoded = unquote(re.sub(_ESCAPED_DELIMITER, "%25", address))
    return decoded if decoded.isprintable() and "\ufffd" not in decoded else address


def shortened(url: str, longest: int) -> str:
    """What an engine cannot index is too long to be fetched, so only its row is affected."""
    return url if len(url) <= longest else f"{url[: longest - 11]}...{crc32(url.encode()):08x}"
