"""Giving hosts their turns: each takes a short run of the frontier, and all share the connections.

A host is looked at only when something of its own has happened, so a turn costs the same with
ten hosts as with ten thousand.
"""

import heapq
import math
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence

from freshmap.crawl.hosts.host import Host, Result, Shared
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.index import frontier, sitemap_files
from freshmap.index.engine.database import Database
from freshmap.models import Queued, QueueKey, key_of

_TAKEN_AT_ONCE = 500
_LEAST_OF_A_HOST = 20
_SITEMAPS_AT_ONCE = 3  # Of one host. Each is held whole in memory.


class Dispatcher:
    def __init__(
        self, db: Database, registry: SiteRegistry, shared: Shared, concurrency: int
    ) -> None:
        self._db, self._registry, self.shared, self._concurrency = db, registry, shared, concurrency
        self.hosts: dict[int, Host] = {}
        self._open: set[int] = set()  # Hosts whose URLs are ours to take.
        self._fed: set[int] = set()  # Those that may have more in the frontier.
        self._taken: dict[int, set[QueueKey]] = defaultdict(set)  # Not yet committed.
        self._working: set[int] = set()
        self._line: OrderedDict[int, None] = OrderedDict()  # Waiting for a connection.
        self._alarms: list[tuple[float, int]] = []
        self._alarm_at: dict[int, float] = {}
        self._active: dict[int, int] = defaultdict(int)
        self._free = concurrency

    @property
    def engaged(self) -> set[int]:
        """The hosts with work under way, or uncommitted."""
        return {
            host.id
            for host in self.hosts.values()
            if host.is_busy or (host.problem is None and self._taken.get(host.id))
        }

    def is_drained(self, hosts: set[int]) -> bool:
        """Tell whether any of the hosts has taken all that the frontier holds for it."""
        return not hosts <= self._fed

    def host_at(self, origin: str) -> Host:
        if host := next((x for x in self.hosts.values() if x.origin == origin), None):
            return host
        with self._db.transaction():
            return self._host(frontier.host_of(self._db, origin))

    def _host(self, queued: frontier.QueuedHost) -> Host:
        if queued.id not in self.hosts:
            self.hosts[queued.id] = Host(queued, self.shared)
        return self.hosts[queued.id]

    def open(self, queued: frontier.QueuedHost, pause: float) -> None:
        """Begin to take a host's URLs, after a pause of so many seconds."""
        self._host(queued).throttle.pause(time.monotonic() + pause)
        self._open.add(queued.id)
        self.feed([queued.id])

    def close(self, host: int) -> None:
        """Take no more of a host's URLs, and give back those that have not been begun."""
        self._open.discard(host)
        self._fed.discard(host)
        if host in self.hosts:
            self._put_back(self.hosts[host])
            self.drop_retries([self.hosts[host]])

    def forget(self, host: int) -> None:
        """Drop a host with all that is known of it, so that it starts afresh if it is opened."""
        self.close(host)
        if gone := self.hosts.pop(host, None):
            gone.abandon()
        self._taken.pop(host, None)
        self._working.discard(host)
        self._line.pop(host, None)
        self._free += self._active.pop(host, 0)

    def feed(self, hosts: Iterable[int]) -> bool:
        """Note that the frontier has grown for these hosts. Return whether all of them are open."""
        ours = self._open.intersection(fed := set(hosts))
        self._fed |= ours
        self.shared.ready |= ours
        return ours == fed

    def pause(self, is_paused: bool) -> None:
        """Begin no more URLs while the pipeline is full."""
        if self.shared.is_paused and not is_paused:
            self.shared.ready |= self._working
        self.shared.is_paused = is_paused

    def take_results(self) -> list[Result]:
        results, self.shared.results = self.shared.results, []
        return results

    def release(self, items: Iterable[Queued]) -> None:
        """Forget that these were taken: they are stored, or go back to the frontier."""
        for item in items:
            self._taken[item.host].discard(key_of(item))

    def drop_retries(self, hosts: Iterable[Host]) -> None:
        for host in hosts:
            self.release(host.drop_retries())
            self.shared.ready.add(host.id)

    def put_all_back(self) -> None:
        """More urgent URLs may join the frontier before the next turn."""
        for host in self._working:
            self._put_back(self.hosts[host])
        self.shared.ready |= self._working

    def _put_back(self, host: Host) -> None:
        self.release(host.waiting)
        host.waiting.clear()

    def turn(self) -> float | None:
        """Start what may start now. Return how long to wait, or None if no host has work."""
        now, shared = time.monotonic(), self.shared
        while self._alarms and self._alarms[0][0] <= now:
            at, host = heapq.heappop(self._alarms)
            if self._alarm_at.get(host) == at:
                del self._alarm_at[host]
                shared.ready.add(host)
        ready, shared.ready = shared.ready & self.hosts.keys(), set()
        self._working |= ready
        for host in ready:
            self._count(self.hosts[host])
            self._line[host] = None
        while self._line and self._free > 0:
            self._serve(self.hosts[self._line.popitem(last=False)[0]])
        if shared.ready or shared.results:
            return 0
        if not self._working:
            return None
        return max(self._alarms[0][0] - time.monotonic(), 0) if self._alarms else math.inf

    def _serve(self, host: Host) -> None:
        if not host.waiting and host.id in self._fed:
            self._refill(host)
        # With equal shares, slow hosts cannot take up every connection.
        share = -(-self._concurrency // len(self._working))
        wait = host.serve(min(self._free, share - host.throttle.active))
        self._count(host)
        if not host.waiting and host.id in self._fed:
            self.shared.ready.add(host.id)
        elif not host.waiting and not host.is_busy:
            self._working.discard(host.id)
        elif self._free <= 0:
            self._line[host.id] = None
        elif (at := time.monotonic() + wait) < self._alarm_at.get(host.id, math.inf):
            self._alarm_at[host.id] = at
            heapq.heappush(self._alarms, (at, host.id))

    def _refill(self, host: Host) -> None:
        if self.shared.budget > 0 and host.problem is None:
            taken = self._taken[host.id]
            # Those taken are read again, so take enough to pay for that.
            most = max(_LEAST_OF_A_HOST, _TAKEN_AT_ONCE // len(self._working), len(taken) // 2)
            head = self._peek(host.id, most + len(taken))
            host.waiting.extend(item for item in head if key_of(item) not in taken)
            taken.update(map(key_of, host.waiting))
        if not host.waiting:
            self._fed.discard(host.id)

    def _peek(self, host: int, limit: int) -> Sequence[Queued]:
        """Sitemaps tell which pages matter, so pages wait for them."""
        db, ours = self._db, self._registry.queue_filter
        files = sitemap_files.peek(db, host, ours, _SITEMAPS_AT_ONCE)
        return files or frontier.peek(db, host, ours, limit)

    def _count(self, host: Host) -> None:
        self._free -= host.throttle.active - self._active[host.id]
        self._active[host.id] = host.throttle.active
