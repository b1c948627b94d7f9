"""The calls that read an index."""

from collections.abc import Iterable, Iterator
from typing import Any

from freshmap import urls as _urls
from freshmap.api.handle import (
    Duration,
    Handle,
    checked_limit,
    identity,
    member,
    seconds_of,
    several,
)
from freshmap.index import listings, status
from freshmap.index.engine.database import Database, Parameters
from freshmap.inspection.dom import Dom
from freshmap.records import (
    Alert,
    Change,
    ChangeKind,
    Diff,
    Document,
    Link,
    LinkState,
    Page,
    Rank,
    Rows,
    State,
    Status,
    Url,
    WhyNot,
)
from freshmap.settings import Sources


class Reading(Handle):
    def status(self, *, site: str | None = None) -> Status:
        """Count the URLs by state, and describe the last crawl."""
        with self._connected("read") as db:
            return status.status(db, self._clock(), identity(site))

    def urls(
        self,
        *,
        state: str | None = None,
        indexable: bool | None = None,
        why_not: str | None = None,
        site: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Url]:
        """List URLs, in the order of their text. `indexable` and `why_not` choose by verdict."""
        chosen, reason = state and member(State, state), why_not and member(WhyNot, why_not)
        return self._listing(
            lambda db: listings.urls(
                db, chosen, identity(site), self._clock(), indexable=indexable, why_not=reason
            ),
            limit,
        )

    def links(
        self,
        *,
        state: str | Iterable[str] | None = None,
        source: str | None = None,
        target: str | None = None,
        site: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Link]:
        """List links, by source URL and then in the page's order."""
        states = [member(LinkState, name) for name in several(state)]
        ends = identity(source), identity(target), identity(site)
        return self._listing(lambda db: listings.links(db, states, *ends), limit)

    def show(self, url: str) -> Page:
        """Return all that is known of one URL."""
        from freshmap.inspection import page

        with self._connected("read") as db:
            return page.show(db, _urls.identity(url), self._clock())

    def read(self, url: str) -> Document:
        """Return a stored page as Markdown, or the section that the URL's fragment leads to."""
        from freshmap.inspection import document

        with self._connected("read") as db:
            return document.read(db, url)

    def changes(
        self,
        *,
        after: int = 0,
        since: Duration | None = None,
        kind: str | Iterable[str] | None = None,
        site: str | None = None,
        limit: int | None = None,
        group: bool = False,
    ) -> Iterator[Change]:
        """List the changes with ids above `after`, by id. Template changes only if `kind` asks.

        With `group`, each row is a `ChangeGroup`: one edit, with all the pages that it was made on.
        """
        from freshmap.index import feed

        kinds = [member(ChangeKind, name) for name in several(kind)]
        earliest = None if (seconds := seconds_of(since)) is None else self._clock() - seconds
        cursor = min(max(after, 0), 2**62)

        def read(db: Database) -> Iterator[Change]:
            rows = feed.changes(db, cursor, kinds, earliest, identity(site))
            return feed.grouped(db, rows) if group else rows

        return self._listing(read, limit)

    def alerts(
        self, *, only_open: bool = False, site: str | None = None, limit: int | None = None
    ) -> Iterator[Alert]:
        """List the open alerts by the rank of their pages, then those closed within 30 days."""
        from freshmap.alerts.queries import store

        return self._listing(
            lambda db: store.listing(db, self._clock(), identity(site), only_open=only_open), limit
        )

    def diff(self, url: str, *, change: int | None = None) -> Diff | None:
        """Return a page's last content change, or the one with that id. None if it has had none."""
        from freshmap.inspection import page

        with self._connected("read") as db:
            return page.diff(db, _urls.identity(url), change)

    def dom(self, url: str, **settings: Any) -> Dom:
        """Return a stored page's numbered DOM."""
        from freshmap.inspection import page

        sources = Sources.gather(settings)
        with self._connected("read") as db:
            return page.dom_of(db, _urls.identity(url), sources)

    def rank(
        self, *, content: bool = False, site: str | None = None, limit: int | None = None
    ) -> Iterator[Rank]:
        """Compute and store the ranks, then list them from the highest.

        With `content`, list the ranks that come of content links alone.
        """
        from freshmap.rank import queries
        from freshmap.rank.sites import rank_all

        most = checked_limit(limit)
        with self._connected("write") as db:
            rank_all(db)
        return self._listing(lambda db: queries.ranks(db, content, identity(site), most), None)

    def sql(self, query: str, parameters: Parameters = (), *, limit: int | None = None) -> Rows:
        """Run one read-only query on the relations `urls` and `links`."""
        from freshmap.index.engine import user_sql

        with self._connected("read") as db:
            return user_sql.query(db, query, parameters, checked_limit(limit))
