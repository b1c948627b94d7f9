"""Adding URLs to the index: each gets an id, and is admitted to the frontier or refused."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from freshmap import urls
from freshmap.crawl.store.links import drop_page
from freshmap.fetch.auth.secrets import masked_url
from freshmap.index import counters, listings
from freshmap.index.engine.database import Database
from freshmap.index.frontier import host_id
from freshmap.index.sites import MOVE_PLANS
from freshmap.index.views import IS_LISTED
from freshmap.models import OUT_OF_SCOPE, UNLINKED, Admission, AdmissionRule, Provenance, Role

log = logging.getLogger(__name__)

_IDS_CACHED = 100_000
_BATCH = 2000
_LOOKED_UP = 500
_COLUMNS = (
    "id, url, role, depth, reached, hops, judged_as, first_seen, action,"
    " site, host, state, reason, refused, priority, redirect_to"
)
_PAGE = Role.PAGE.value
_PROVENANCE = f"role, depth, hops, action, {IS_LISTED}"
_WAY = "(depth * 256 + hops) * 8 + role"


class Rules(NamedTuple):
    """Which rules of admission are in force."""

    digest: int  # Of all that admission depends on.
    older_urls: int  # The last id when they came into force. They judged every URL after it.


def last_url_id(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(id), 0) FROM url"))


class Catalog:
    """Call its methods inside a transaction."""

    def __init__(self, db: Database, admit: AdmissionRule, clock: Callable[[], float]) -> None:
        self._db, self._admit, self._clock = db, admit, clock
        self._hosts: dict[str, int] = {}
        self._absent: set[str] = set()
        self._new_rows: list[object] | None = None
        self._new_ids: Iterator[int] = iter(())
        self._actions: Mapping[str, str] = {}
        self.last_id = 0  # The last that it gave, which is about how many URLs there are.
        self.ids: dict[str | None, int] = {}
        self.fed_hosts: set[int] = set()  # Those whose queues grew. The reader clears it.

    @contextmanager
    def gathering(
        self, wanted: Iterable[str | None], actions: Mapping[str, str] | None = None
    ) -> Iterator[None]:
        """Look up many URLs at once, and insert those that `id_of` adds in one go at the end.

        `actions` holds what links show of those that do something.
        """
        self._actions = actions or {}
        self._db.execute_many(
            "UPDATE url SET action = ?2, judged_as = 0"
            " WHERE url = ?1 AND (action IS NULL OR action > ?2)",
            self._actions.items(),
        )
        if len(self.ids) >= _IDS_CACHED:
            self.ids.clear()
        unknown = [url for url in set(wanted).difference(self.ids) if url]
        for start in range(0, len(unknown), _LOOKED_UP):
            some = unknown[start : start + _LOOKED_UP]
            some += some[:1] * (-len(some) % 20)  # So that few statements need preparing.
            marks = ",".join("?" * len(some))
            self.ids.update(self._db.rows(f"SELECT url, id FROM url WHERE url IN ({marks})", some))
        self._absent = {url for url in unknown if len(url) <= self._db.longest_url}
        self._new_rows, self._new_ids = [], self._db.new_ids("url")
        try:
            yield
            self._db.insert_flat(f"url ({_COLUMNS})", _COLUMNS.count(",") + 1, self._new_rows)
        finally:
            self._absent, self._new_rows = set(), None

    def id_of(self, url: str, role: int, depth: int, hops: int = 0) -> int:
        """Return a URL's id, adding it if it is new.

        A known URL is left as it is. If this is a shorter or stronger way to it, the graph pass
        finds that out, so the end result does not depend on the order of fetches.
        """
        if (known := self.ids.get(url)) is not None:
            return known
        if self._new_rows is None:
            with self.gathering([url]):
                return self.id_of(url, role, depth, hops)
        stored = urls.shortened(url, self._db.longest_url)
        found = None if url in self._absent else listings.id_of(self._db, stored)
        if not found:
            role, action = min(role, _PAGE), self._actions.get(url)
            admission = self._admit(url, Provenance(role, depth, hops, action))
            admitted = self._columns(url, admission, role, depth)
            found = self.last_id = next(self._new_ids)
            is_reached = depth != UNLINKED
            way = role, depth, is_reached, hops, _way(role, depth, hops)
            self._new_rows += found, stored, *way, self._clock(), action, *admitted
        self.ids[url] = found
        return found

    def add_start(self, url: str) -> None:
        self._db.execute(
            "UPDATE url SET depth = 0, hops = 0, reached = TRUE, role = ?,"
            " priority = CASE WHEN failures > 0 OR state = 'queued' THEN 0 ELSE priority END"
            " WHERE id = ?",
            (_PAGE, self.id_of(url, Role.PAGE, 0)),
        )

    def pin(self, url: str, *, is_start: bool) -> None:
        """Add a URL of a list. In a site that has no other start, it is one."""
        url_id = self.id_of(url, Role.PAGE, 0 if is_start else UNLINKED)
        start = ", depth = 0, reached = TRUE" if is_start else ""
        self._db.execute(
            f"UPDATE url SET is_pinned = TRUE, role = {Role.PAGE}{start} WHERE id = ?", (url_id,)
        )

    def readmit(self, rules: Rules) -> None:
        """Bring every URL into line with today's scopes, settings and depths.

        A URL that these rules have judged is looked at again only if its role, depth or hops
        differ from `judged_as`, or a sitemap may vouch for it.
        """
        is_same = rules.digest == counters.read(self._db, counters.JUDGED_BY)
        moved, last = f"judged_as != {_WAY}", 0
        in_doubt = f"(id <= ? OR {moved} OR refused AND {IS_LISTED})"
        while rows := self._db.rows(
            f"SELECT id, url, {_PROVENANCE}, site, refused, reason"
            f" FROM url u WHERE id > ? AND {in_doubt} ORDER BY id LIMIT ?",
            (last, 0 if is_same else rules.older_urls, _BATCH),
        ):
            for last, url, role, depth, hops, action, is_listed, site, refused, reason in rows:
                admission = self._admit(url, Provenance(role, depth, hops, action, is_listed))
                is_checked_outside = site is None and not refused
                if is_checked_outside and admission.refusal == OUT_OF_SCOPE:
                    continue
                if is_checked_outside or admission.refusal != (reason if refused else None):
                    self._apply(last, url, admission, role, depth)
                elif admission.site != site:
                    self._db.execute("UPDATE url SET site = ? WHERE id = ?", (admission.site, last))
                    self._db.execute(f"{MOVE_PLANS} WHERE url = ?2", (admission.site, last))
                else:
                    continue
                self._db.execute(
                    "UPDATE site SET dirty = TRUE WHERE id IN (?, ?)", (site, admission.site)
                )
        self._db.execute(f"UPDATE url SET judged_as = {_WAY} WHERE {moved}")
        counters.write(self._db, counters.JUDGED_BY, rules.digest)

    def provenance(self, url_id: int) -> Provenance:
        [row] = self._db.rows(f"SELECT {_PROVENANCE} FROM url u WHERE id = ?", (url_id,))
        return Provenance(*row)

    def refuse_outside(self, url_id: int, url: str, reason: str) -> None:
        self._apply(url_id, url, Admission(None, reason), _PAGE, UNLINKED)

    def _apply(self, url_id: int, url: str, admission: Admission, role: int, depth: int) -> None:
        drop_page(self._db, url_id)
        self._db.execute("DELETE FROM plan WHERE url = ?", (url_id,))
        self._db.execute(
            "UPDATE url SET site = ?, host = ?, state = ?, reason = ?, refused = ?, priority = ?,"
            " redirect_to = ?, status = NULL, error = NULL, failures = 0, failing_since = NULL,"
            " duplicate_of = NULL WHERE id = ?",
            (*self._columns(url, admission, role, depth), url_id),
        )

    def _columns(self, url: str, admission: Admission, role: int, depth: int) -> tuple[object, ...]:
        if admission.refusal:
            if log.isEnabledFor(logging.INFO):
                log.info("Not fetching %s: %s", masked_url(url), admission.refusal)
            alias = admission.alias and self.id_of(admission.alias, role, depth)
            return admission.site, None, "skipped", admission.refusal, True, None, alias
        host = self.host_id(urls.origin(url))
        self.fed_hosts.add(host)
        return admission.site, host, "queued", None, False, max(depth, 1), None

    def host_id(self, origin: str) -> int:
        if origin not in self._hosts:
            self._hosts[origin] = host_id(self._db, origin)
        return self._hosts[origin]


def _way(role: int, depth: int, hops: int) -> int:
    """All that admission takes from the graph, as one number. `_WAY` is the same in SQL."""
    return (depth * 256 + hops) * 8 + role
