"""How the caller steers and follows a run."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from threading import Event
from typing import TYPE_CHECKING

from freshmap.freshness.ttl import TTLPolicy
from freshmap.records import Progress

if TYPE_CHECKING:
    from freshmap.alerts.notify import Address
    from freshmap.fetch.auth.credentials import Credentials


@dataclass(frozen=True)
class Seeds:
    """What a crawl is to fetch. With none of these, every site of the index is meant."""

    urls: Sequence[str] = field(default=(), repr=False)  # As typed, so perhaps with a password.
    directory: str | None = None  # A built site, whose base is the one URL.
    listed: Iterable[str] | None = None  # In normal form. It can be read more than once.
    sitemaps: Sequence[str] = ()  # Those that were given in place of their sites.
    follows_redirects: bool = False  # Those of the list, to their ends.


class Stage(StrEnum):
    FETCH = "fetch"
    PARSE = "parse"
    BATCH = "batch"  # Graph passes, change detection and ranking.


@dataclass(frozen=True)
class Assignment:
    """What workers need, beyond settings and the index, to do one run's work as it would."""

    sites: frozenset[int]
    starts: tuple[str, ...]
    only_listed: bool
    credentials: "Credentials"
    renders: bool


@dataclass
class RunState:
    """What a run carries over to its next connection, if it loses its database server."""

    began: float = field(default_factory=time.monotonic)
    run: int | None = None
    first_change: int | None = None
    last_reported: int = 0  # The last change that a watch has passed to its listener.
    worker: int | None = None
    gaps: dict[int, float] = field(default_factory=dict)  # That it owes to the hosts it held.
    fetched: int = 0  # By this process alone.
    parsed: int = 0
    has_queued: bool = False  # What it is to fetch.


@dataclass
class Controls:
    clock: Callable[[], float] = time.time
    stop: Event = field(default_factory=Event)
    progress: Callable[[Progress], None] | None = None
    policy: TTLPolicy | None = None
    stages: frozenset[Stage] = frozenset(Stage)
    state: RunState = field(default_factory=RunState)
    addresses: Sequence["Address"] = ()  # Of --notify.
    assignment: Assignment | None = None  # Of a worker that serves one run alone.
    # Called again and again while a run waits for workers of its own. It returns their notices.
    delegate: Callable[[Assignment], list[str]] | None = None
