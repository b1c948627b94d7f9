"""The command-line arguments that the crawl benchmarks share: the sites, and the peers' Python."""

import shutil
import socket
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

PEERS_FOLDER = Path(__file__).resolve().parent / "peers"


class Site(NamedTuple):
    name: str
    url: str


DEFAULT_SITES = [
    Site("PostgreSQL", "http://127.0.0.1:8102/"),
    Site("Python", "http://127.0.0.1:8101/"),
    Site("JDK", "http://127.0.0.1:8103/"),
]


def add_arguments(parser: ArgumentParser) -> None:
    defaults = " ".join(f"{name}={url}" for name, url in DEFAULT_SITES)
    parser.add_argument(
        "sites",
        nargs="*",
        type=parse_site,
        default=DEFAULT_SITES,
        metavar="NAME=URL",
        help=f"sites served on loopback (default: {defaults})",
    )
    add_peer_python(parser)


def add_peer_python(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--peer-python",
        type=find_python,
        default=sys.executable,
        metavar="PATH",
        help="a Python with benchmarks/requirements.txt installed (default: this one)",
    )


def parse_site(argument: str) -> Site:
    name, _, url = argument.partition("=")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.port == 0:
        raise ArgumentTypeError(f"{argument} is not of the form docs=http://127.0.0.1:8000/")
    if not is_loopback(parts.hostname or ""):
        raise ArgumentTypeError(f"{url} is not on loopback, and the peers crawl at full speed")
    return Site(name, parts._replace(path=parts.path or "/", fragment="").geturl())


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def find_python(argument: str) -> Path:
    found = shutil.which(argument)
    if not found:
        raise ArgumentTypeError(f"{argument} is not a program")
    return Path(found).absolute()  # Not resolved: that would lead out of a virtual environment.


def require_served(sites: Iterable[Site]) -> None:
    """Exit at once, and not minutes into a run, if a site's server is down."""
    for name, url in sites:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        try:
            socket.create_connection((parts.hostname, port), timeout=5).close()
        except OSError as error:
            sys.exit(f"{name} is not being served at {url} ({error}). Start its server first.")
