"""Opening an index on whichever engine its location names."""

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType

from freshmap.errors import UsageError, missing_extra
from freshmap.index.engine import sqlite
from freshmap.index.engine.database import Access, Database, Location, Server, invalid_address

# Where libpq would split an address otherwise, its errors quote pieces of the password.
_SERVER = re.compile(
    r"""
    (?: [^@/:?]* (?: :(?![^@/]*\?\w+=)[^@/]* )? @ | (?![^/]*@) )            # user:password@
    (?: (?: \[[^]@/]*\] | [^][@/:?,=]* ) (?: :\d* )? (?: ,|(?=[/?]|$) ) )+  # host:port,host:port
    (?: /[^@?=]* )?                                                         # /database
    (?: \? (?: [\w%]+=[^&=]* (?: &|$ ) )* )?                                # ?name=value&name=value
    """,
    re.VERBOSE,
)
# What is meant for a database server, and must not become the name of a file.
_CONNECTION_STRING = re.compile(
    r"""
    .*://
    | (?! \.{0,2}[/\\](?!/) | ~ | [a-z]:[/\\] ) (?:                 # Unless it is plainly a path:
        [\w+-]{2,}:[/\\] | postgres\w*;?//                          # A mistyped scheme.
        | (?: jdbc|odbc|postgres\w*|pgsql|mysql|sqlite3? ):
        | (?: [^/\\]* | .*//.* ) :.*@                               # user:password@host
        | (?: .*[\s;?&'"] )? (?: \w*password|pwd ) \s*=
        | (?! \S*\.(?:db|sqlite3?)$ ) [\s'"]*                       # host=db dbname=sites
          (?: host|hostaddr|port|dbname|database|user|service|sslmode|server|driver ) \s*=
    )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def locate(name: str) -> Location:
    """Parse an index's path or address. No error quotes it, as it may hold a password."""
    scheme, separator, address = name.partition("://")
    if separator and scheme.lower() in ("postgresql", "postgres"):
        if not _SERVER.fullmatch(address):
            raise invalid_address()
        return Server(f"postgresql://{address}")
    if name in ("", ":memory:") or _CONNECTION_STRING.match(name):
        raise UsageError(
            "That cannot be an index. Give a file's path, such as ./site.db, or an address of the"
            " form postgresql://USER@HOST/DATABASE, with the password in PGPASSWORD."
        )
    return Path(os.path.expanduser(name))  # noqa: PTH111 (it never raises)


def exists(location: Location) -> bool:
    if isinstance(location, Server):
        return bool(_postgres().exists(location))
    return os.path.exists(location)  # noqa: PTH110 (it never raises)


def connected(location: Location, access: Access) -> AbstractContextManager[Database]:
    engine = _postgres() if isinstance(location, Server) else sqlite
    opened: AbstractContextManager[Database] = engine.connected(location, access)
    return opened


def untouched(location: Location) -> AbstractContextManager[Database]:
    """Connect to read. A file of an older format is read from an upgraded copy."""
    if isinstance(location, Server):
        return connected(location, "read")
    return sqlite.connected(location, "read", may_upgrade=False)


def writable_copy(location: Location, to: Path) -> Location:
    """Copy a file, and return where the copy is. An index on a server stands for itself."""
    if isinstance(location, Server):
        return location
    sqlite.copy(location, to)
    return to


def crawling(location: Location, access: Access) -> AbstractContextManager[Database]:
    """Connect for a crawl. A SQLite file is locked to one crawl, while a server takes many."""
    if isinstance(location, Server):
        return connected(location, access)
    return sqlite.crawling(location, access)


def _postgres() -> ModuleType:
    try:
        from freshmap.index.engine import postgres
    except ImportError:
        raise missing_extra("postgres", "A PostgreSQL index") from None
    return postgres
