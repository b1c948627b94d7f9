"""The stored alerts, each site's baseline, and how far each address has been told."""

import json
from collections.abc import Collection, Iterator
from dataclasses import astuple, dataclass, fields

from freshmap.index import counters
from freshmap.index.engine.database import Database, id_list, upsert
from freshmap.index.listings import site_id
from freshmap.index.sites import SiteRecord
from freshmap.records import Alert, Severity, moment_at

KEPT_SECONDS = 30 * 86400  # After an alert has closed.


@dataclass
class StoredAlert:
    """A row of `alert`. Each piece of news has a number, and numbers rise across the index."""

    id: int
    site: int
    site_name: str
    kind: str
    incident: int | None
    opened_at: float
    closed_at: float | None = None
    severity: str = Severity.WARNING.value
    pages: int = 0
    rank: float = 0.0  # Of those pages together, so 1 is the whole site.
    headline: str = ""
    details: str = ""  # One to a line.
    ending: str | None = None  # Why it closed.
    most_pages: int = 0
    worst: str = ""  # The headline and details when it had that many.
    grown_at: float = 0.0
    held_at: float | None = None  # Since when the loss has been site-wide.
    held_until: float | None = None  # Null again once the sitemap's hold has ended.
    first_news: int = 0
    news: int = 0
    news_at: float = 0.0
    news_pages: int = 0

    def public(self) -> Alert:
        details = f": {'; '.join(self.details.splitlines())}" if self.details else ""
        message = f"{self.headline}{details}." + (f" {self.ending}" if self.ending else "")
        times = moment_at(self.opened_at), moment_at(self.closed_at) if self.closed_at else None
        return Alert(self.id, self.site_name, self.kind, self.severity, *times, self.pages, message)


@dataclass
class Baseline:
    """What a site is compared with. It stands still while an alert on that matter is open."""

    site: int
    version: int = -1  # Of the site's record, as last reviewed.
    due_at: float | None = None  # When time alone calls for a review.
    reading: int | None = None  # A digest of the settings that decide a page's verdict,
    coverage: int | None = None  # and of those that decide which URLs are fetched.
    whole_at: float | None = None  # When the crawl under them had first found everything.
    robots: bytes | None = None
    sitemaps: str | None = None  # JSON: see causes.Sitemaps.


_ALERT = ", ".join(field.name for field in fields(StoredAlert))
_BASELINE = ", ".join(field.name for field in fields(Baseline))
_ORDER = "ORDER BY closed_at IS NOT NULL, closed_at DESC, rank DESC, severity, id"


def _alerts(db: Database, which: str, *parameters: object) -> list[StoredAlert]:
    rows = db.rows(f"SELECT {_ALERT} FROM alert WHERE {which} {_ORDER}", parameters)
    return [StoredAlert(*row) for row in rows]


def listing(db: Database, now: float, site: str | None, *, only_open: bool) -> Iterator[Alert]:
    """List the open alerts by the rank of their pages, and then the latest to have closed."""
    which = "(?1 IS NULL OR site = ?1) AND (closed_at IS NULL OR closed_at >= ?2)"
    for alert in _alerts(db, which, site_id(db, site), now - KEPT_SECONDS):
        if alert.closed_at is None or not only_open:
            yield alert.public()


def open_on(db: Database, site: int) -> list[StoredAlert]:
    return _alerts(db, "site = ? AND closed_at IS NULL", site)


def of_incident(db: Database, incident: int, opened_at: float) -> StoredAlert | None:
    """The id of an incident that was deleted may be given again."""
    return next(iter(_alerts(db, "incident = ? AND opened_at = ?", incident, opened_at)), None)


def open_counts(db: Database) -> dict[tuple[str, str], int]:
    """Count the open alerts, by the name of their site and by kind."""
    rows = db.rows(
        "SELECT site.url, kind, count(*) FROM alert JOIN site ON site.id = alert.site"
        " WHERE closed_at IS NULL GROUP BY site.url, kind"
    )
    return {(site, kind): count for site, kind, count in rows}


def last_news(db: Database) -> int:
    return counters.read(db, counters.ALERT_NEWS)


def news_between(db: Database, after: int, last: int, sites: Collection[int]) -> list[StoredAlert]:
    return _alerts(db, f"news > ? AND news <= ? AND site IN {id_list(sites)}", after, last)


def new(
    db: Database, site: int, name: str, kind: str, at: float, incident: int | None = None
) -> StoredAlert:
    return StoredAlert(counters.advance(db, counters.ALERTS), site, name, str(kind), incident, at)


def save(db: Database, alert: StoredAlert, now: float, *, is_news: bool) -> None:
    if is_news:
        alert.news = counters.advance(db, counters.ALERT_NEWS)
        alert.first_news = alert.first_news or alert.news
        alert.news_at, alert.news_pages = now, alert.pages
    db.execute(upsert("alert", "id", _ALERT.removeprefix("id, ")), astuple(alert))


def expire(db: Database, now: float) -> None:
    db.execute("DELETE FROM alert WHERE closed_at < ?", (now - KEPT_SECONDS,))


def awaiting_review(db: Database, now: float) -> tuple[set[int], int, int]:
    """Return the sites to review, the feed's last row that was taken in, and its last row.

    This is all that a review costs when nothing has changed, so it is one statement.
    """
    rows = db.rows(
        f"""
        SELECT 'site', s.id FROM site s LEFT JOIN baseline b ON b.site = s.id
        WHERE s.unreviewed OR b.site IS NULL OR b.version != s.version OR b.due_at <= ?1
        UNION ALL SELECT 'site', site FROM baseline WHERE site NOT IN (SELECT id FROM site)
        UNION ALL SELECT 'site', i.site FROM incident i JOIN site ON site.id = i.site
            LEFT JOIN alert a ON a.incident = i.id AND a.opened_at = i.opened_at
        WHERE a.id IS NULL AND (i.closed_at IS NULL OR i.closed_at >= ?2)
            OR a.id IS NOT NULL AND a.closed_at IS NULL
                AND (i.closed_at IS NOT NULL OR a.grown_at != i.since)
        UNION ALL SELECT 'taken', value FROM counter WHERE name = '{counters.REVIEWED_CHANGE}'
        UNION ALL SELECT 'last', coalesce(max(id), 0) FROM change
        """,
        (now, now - KEPT_SECONDS),
    )
    marks = dict(rows)
    return {x for name, x in rows if name == "site"}, marks.get("taken", 0), marks["last"]


def take_site(db: Database, site: int) -> tuple[str, SiteRecord, int, bool] | None:
    """Mark a site as reviewed. Return its name, record and version, and if its graph is known."""
    rows = db.rows(
        "SELECT url, record, version, unreviewed OR NOT (dirty OR unranked) FROM site WHERE id = ?",
        (site,),
    )
    db.execute("UPDATE site SET unreviewed = FALSE WHERE id = ? AND unreviewed", (site,))
    for name, record, version, is_known in rows:
        return name, SiteRecord(**json.loads(record)), version, bool(is_known)
    return None


def forget_site(db: Database, site: int) -> None:
    for table in ("baseline", "alert_url"):
        db.execute(f"DELETE FROM {table} WHERE site = ?", (site,))


def load_baseline(db: Database, site: int) -> Baseline:
    rows = db.rows(f"SELECT {_BASELINE} FROM baseline WHERE site = ?", (site,))
    return Baseline(*rows[0]) if rows else Baseline(site)


def save_baseline(db: Database, baseline: Baseline) -> None:
    db.execute(upsert("baseline", "site", _BASELINE.removeprefix("site, ")), astuple(baseline))


def next_review(db: Database) -> float | None:
    due: float | None = db.value("SELECT min(due_at) FROM baseline")
    return due


def add_recipient(db: Database, address: str, sites: Collection[int]) -> None:
    """Note from when an address has been listening to each site, unless that is known."""
    db.execute(
        "INSERT INTO recipient (address, site, since, told) SELECT ?, id, ?, 0 FROM site"
        f" WHERE id IN {id_list(sites)} ON CONFLICT DO NOTHING",
        (address, last_news(db)),
    )


def untold(db: Database, address: str, sites: Collection[int]) -> list[tuple[StoredAlert, bool]]:
    """Return the alerts whose news an address lacks, each with whether it has heard of it."""
    rows = db.rows(
        f"""
        SELECT first_news <= told, {_ALERT} FROM alert JOIN recipient USING (site)
        WHERE address = ? AND site IN {id_list(sites)}
            AND news > told AND (closed_at IS NULL OR news > since) {_ORDER}
        """,
        (address,),
    )
    return [(StoredAlert(*row), bool(is_known)) for is_known, *row in rows]


def mark_told(db: Database, address: str, sites: Collection[int], news: int) -> None:
    db.execute(
        f"UPDATE recipient SET told = max(told, ?) WHERE address = ? AND site IN {id_list(sites)}",
        (news, address),
    )
