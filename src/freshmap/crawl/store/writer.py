"""Storing visits. A URL leaves the queue in the commit that stores its page and its links."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from freshmap.crawl.changes import observations
from freshmap.crawl.store.catalog import Catalog
from freshmap.crawl.store.links import LinkWriter, drop_page
from freshmap.crawl.store.visits import Content, Visit
from freshmap.index import counters, sites
from freshmap.index.engine.database import Database, id_list, upsert
from freshmap.index.responses import UNPARSED, Packer, Stored, pack_headers
from freshmap.models import FAMILY, AdmissionRule, header
from freshmap.parse.facts import Facts
from freshmap.parse.page import Parsed
from freshmap.records import State

_ANSWER = "status, content_type, size, etag, last_modified, digest"
_READING = ", ".join([*Facts._fields, "links", "problem", "parsed_with", "is_marked"])
_STATUS = """
    UPDATE url SET priority = NULL, state = ?, status = ?, error = ?, reason = ?, failures = ?,
        failing_since = ?, redirect_to = ?, fetched_at = coalesce(?, fetched_at), response_time = ?
    WHERE id = ?
"""
_PARSED_PAGE = upsert("page", "url", f"{_ANSWER}, {_READING}")
_UNPARSED_PAGE = upsert("page", "url", f"{_ANSWER}, parsed_with, claimed_until")
_SAME_PAGE = upsert("page", "url", _ANSWER)
_REREAD = f"UPDATE page SET {_READING.replace(',', ' = ?,')} = ? WHERE url = ?"
_RESPONSE = upsert("response", "url", "headers, body")
_HEADERS = "UPDATE response SET headers = ? WHERE url = ?"
# An observation keeps the response that is about to be replaced, so it comes first.
_ORDER = (
    *(_STATUS, observations.NOTE, observations.NOTE_WITH_OLD),
    *(_PARSED_PAGE, _UNPARSED_PAGE, _SAME_PAGE, _REREAD, _RESPONSE, _HEADERS),
)


class Writer:
    """Caches ids for as long as no graph pass, which deletes URLs and labels, has run."""

    def __init__(self, db: Database, admit: AdmissionRule, clock: Callable[[], float]) -> None:
        self._db, self._admit, self._clock = db, admit, clock
        self._sweeps: int | None = None
        self._forget_ids()
        self._packer = Packer(db)
        self._changed_sites: set[int] = set()
        self._rows: dict[str, list[tuple[object, ...]]] = defaultdict(list)

    def _forget_ids(self) -> None:
        self.catalog = Catalog(self._db, self._admit, self._clock)
        self._links = LinkWriter(self._db, self.catalog.ids, self.catalog.id_of)

    def store_visits(self, visits: Sequence[Visit]) -> None:
        parses = [x.content.parsed for x in visits if x.content and x.content.parsed]
        with self._batch(parses):
            for visit in visits:
                self._store_visit(visit)

    def store_parses(self, parses: Sequence[tuple[Stored, Parsed]]) -> None:
        """A parse is dropped if its page has been fetched anew, or has gone, since it was read."""
        with self._batch([parsed for _, parsed in parses]):
            ids = id_list([page.id for page, _ in parses])
            current = self._db.rows(f"SELECT url, digest, links FROM page WHERE url IN {ids}")
            links = {(page, digest): links for page, digest, links in current}
            for page, parsed in parses:
                if (page.id, page.digest) in links:
                    self._rows[_REREAD].append((*_reading(parsed), page.id))
                    is_new = not links[page.id, page.digest]
                    self._store_links(page.id, page.site, page.depth, parsed, is_new=is_new)

    @contextmanager
    def _batch(self, parses: Sequence[Parsed]) -> Iterator[None]:
        """Rows are gathered by statement, so that a batch takes few round trips to a server."""
        with self._db.transaction():
            if (sweeps := counters.read(self._db, counters.SWEEPS)) != self._sweeps:
                self._sweeps = sweeps
                self._forget_ids()
            targets = chain.from_iterable(x.links.targets for x in parses)
            # Of several pieces of evidence the least is kept, whichever page came first.
            actions = sorted((item for x in parses for item in x.actions.items()), reverse=True)
            with self.catalog.gathering(targets, dict(actions)):
                yield
            for sql in _ORDER:
                self._db.execute_many(sql, self._rows.pop(sql, ()))
            self._links.flush()
            sites.mark_dirty(self._db, *self._changed_sites)
            self._changed_sites.clear()

    def _store_visit(self, visit: Visit) -> None:
        queued, url_status, content = visit.queued, visit.url_status, visit.content
        target = None
        if visit.redirect_to:
            target = self.catalog.id_of(
                visit.redirect_to, queued.role, queued.depth, queued.hops + 1
            )
        if url_status.state != queued.state or (
            target
            and target != self._db.value("SELECT redirect_to FROM url WHERE id = ?", [queued.id])
        ):
            self._changed_sites.add(queued.site)
        self._rows[_STATUS].append((*url_status, target, visit.at, visit.response_time, queued.id))
        is_replaced = content and not content.is_stored
        note = observations.NOTE_WITH_OLD if is_replaced else observations.NOTE
        is_cut = (url_status.reason or "").startswith(FAMILY)  # So it has no revisits to plan.
        if not is_cut and not (queued.is_recheck and visit.is_unchanged and not queued.error):
            self._rows[note].append((queued.id, visit.at or self._clock()))
        if content:
            self._store_content(visit, content)
        elif url_status.state is not State.OK and queued.state == State.OK:
            drop_page(self._db, queued.id)

    def _store_content(self, visit: Visit, content: Content) -> None:
        queued, headers, rows = visit.queued, content.headers, self._rows
        validators = header(headers, "etag"), _trusted_date(content)
        page = queued.id, visit.url_status.status, content.content_type, content.size
        answer = *page, *validators, content.digest
        if content.is_stored:
            rows[_SAME_PAGE].append(answer)
            rows[_HEADERS].append((pack_headers(headers), queued.id))
            return
        body = None if content.body is None else self._packer.pack(queued.site, content.body)
        rows[_RESPONSE].append((queued.id, pack_headers(headers), body))
        if content.digest != queued.digest:
            self._changed_sites.add(queued.site)
        if content.parsed is None:
            rows[_UNPARSED_PAGE].append((*answer, UNPARSED, None))
        else:
            rows[_PARSED_PAGE].append((*answer, *_reading(content.parsed)))
            is_new = queued.stored_status is None
            self._store_links(queued.id, queued.site, queued.depth, content.parsed, is_new=is_new)

    def _store_links(
        self, page: int, site: int, depth: int, parsed: Parsed, *, is_new: bool
    ) -> None:
        if is_new:
            self._links.add(page, depth, parsed.links)
            has_changed = bool(parsed.links.labels)
        else:
            has_changed = self._links.replace(page, depth, parsed.links)
        if has_changed:
            self._changed_sites.add(site)


def _reading(parsed: Parsed) -> tuple[object, ...]:
    return *parsed.facts, len(parsed.links.labels), parsed.problem, parsed.method, parsed.is_marked


def _trusted_date(content: Content) -> str | None:
    """A page that is made for each visitor may be dated by its own text, not by all that it shows.

    So a wiki's category answers 304 though it has gained a member.
    """
    is_private = "private" in (header(content.headers, "cache-control") or "").lower()
    is_page = content.digest is not None
    return None if is_private and is_page else header(content.headers, "last-modified")
