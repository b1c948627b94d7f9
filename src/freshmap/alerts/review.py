"""The review: the one step that opens, grows and closes alerts.

- It reads only what the index holds, and writes in one transaction. So it may run at any time and
  in any worker, and a kill loses or doubles nothing.
- A site has at most one open alert of a kind. Incidents aside: each has an alert of its own.
- A site's first crawl, new settings and a believed incident set a new baseline, and open nothing.
- While a site has an open incident, its other alerts stay as they are.
"""

import logging
from dataclasses import replace

from xxhash import xxh3_64_intdigest

from freshmap import urls
from freshmap.alerts.causes import CAUSES, CERTIFICATE, DAY, Cause, Subject, Trouble, Unknown
from freshmap.alerts.queries import evidence, store
from freshmap.alerts.queries.store import StoredAlert
from freshmap.common.formatting import counted
from freshmap.index import incidents
from freshmap.index.engine.database import Database
from freshmap.index.incidents import Incident
from freshmap.records import AlertKind, Severity
from freshmap.settings import Sources

log = logging.getLogger(__name__)

# The default user agent names the release, so an upgrade is a change of settings too.
_READING = ("judge_as", "user_agent", "header", "render", "render_host", "map")
_COVERAGE = (
    *("scope", "subdomains", "include", "exclude", "drop_tracking", "drop_param", "assets"),
    *("sitemaps", "sitemap", "max_depth", "max_url_length", "max_links", "allow_traps"),
)
_SETTLING_SECONDS = 300
_SEVERITIES = [Severity.NOTICE, Severity.WARNING, Severity.ERROR]


def review(db: Database, now: float) -> None:
    """Bring the alerts into line with the index. If nothing has changed, this is one read."""
    sites, taken, last = store.awaiting_review(db, now)
    if not sites and taken >= last:
        return
    with db.transaction():
        sites, taken, last = store.awaiting_review(db, now)  # Another worker may have come first.
        if taken < last:
            sites |= evidence.take_in_feed(db, taken, last)
        bad_days = incidents.recent(db) if sites else []
        for site in sorted(sites):
            _review_site(db, site, [x for x in bad_days if x.site == site], now)
        if sites:
            store.expire(db, now)


def _review_site(db: Database, site_id: int, bad_days: list[Incident], now: float) -> None:
    alerts = store.open_on(db, site_id)
    found, known = store.take_site(db, site_id), {None, *(x.id for x in bad_days)}
    for alert in alerts:
        if not found or alert.incident not in known:
            _close(db, alert, now, "The site has left the index, or joined another.")
    if not found:
        store.forget_site(db, site_id)
        return
    name, record, version, is_graph_known = found
    baseline = store.load_baseline(db, site_id)
    baseline.version, baseline.due_at = version, None
    for incident in bad_days:
        if _mirror(db, incident, name, now) and incident.believed_at is not None:
            baseline.reading = None
    if all(incident.closed_at is not None for incident in bad_days):
        settings, kinds = Sources({}).settings(record.memory), {x.kind for x in alerts}
        held = {x.kind for x in alerts if x.held_at is not None}
        site = Subject(db, site_id, record, settings, baseline, now, kinds, held)
        _SiteReview(site, name, alerts).run(is_graph_known)
    store.save_baseline(db, baseline)


def _mirror(db: Database, incident: Incident, name: str, now: float) -> bool:
    """Give an incident its alert, and keep that current. Return whether this closed it."""
    alert = store.of_incident(db, incident.id, incident.opened_at)
    if (alert and alert.closed_at) or (incident.closed_at or now) < now - store.KEPT_SECONDS:
        return False
    if alert is None or alert.grown_at != incident.since:  # That moves when the symptom changes.
        alert = alert or store.new(
            db, incident.site, name, AlertKind.INCIDENT, incident.opened_at, incident.id
        )
        alert.severity, alert.rank, alert.grown_at = Severity.ERROR.value, 1, incident.since
        alert.pages = incident.pages
        alert.headline = "The site has an incident"
        seen = " ".join(incident.seen.replace(f" {urls.origin(name)}/", " /").split())
        kept = (
            f"the index, exports and sitemap keep its {counted(incident.pages, 'page')} meanwhile"
        )
        alert.details = f"{seen}\n{kept}"
        store.save(db, alert, now, is_news=not alert.news)
    if incident.closed_at is None:
        return False
    alert.headline, alert.details = "The site had an incident", alert.details.partition("\n")[0]
    ending = "The site is well again."
    if incident.believed_at is not None:
        ending = "It lasted or was accepted, so what the site now answers was published."
    _close(db, alert, incident.closed_at, ending)
    return True


def _close(db: Database, alert: StoredAlert, at: float, ending: str) -> None:
    alert.closed_at, alert.ending, alert.held_until = at, ending, None
    store.save(db, alert, at, is_news=True)
    log.info("Alert %d is closed: %s", alert.id, ending)


class _SiteReview:
    def __init__(self, site: Subject, name: str, alerts: list[StoredAlert]) -> None:
        self._site, self._name, self._alerts = site, name, {x.kind: x for x in alerts}

    def run(self, is_graph_known: bool) -> None:
        site, baseline = self._site, self._site.baseline
        self._judge(AlertKind.CERTIFICATE, CERTIFICATE)
        record = site.record
        reading = _digest(site, _READING, site.origin, record.phase, record.needs_credentials)
        coverage = _digest(site, _COVERAGE, record.folder, sorted(record.all_starts))
        is_new = baseline.reading != reading
        if is_new or baseline.coverage != coverage:
            baseline.coverage, baseline.whole_at = coverage, None
        if is_new and not is_graph_known:
            return
        baseline.reading = reading
        was_whole = baseline.whole_at is not None
        if not was_whole and is_graph_known and not evidence.is_filling(site.db, site.id):
            baseline.whole_at = site.now
        for kind, cause in CAUSES.items():
            if cause.needs_whole_site and not (is_graph_known and baseline.whole_at):
                continue  # The next graph pass brings another review.
            is_first = not was_whole if cause.needs_whole_site else is_new
            if is_first and kind not in self._alerts:
                cause.accept(site)
            else:
                self._judge(kind, cause)

    def _judge(self, kind: AlertKind, cause: Cause) -> None:
        site, alert = self._site, self._alerts.get(kind)
        try:
            trouble = cause.find(site)
        except Unknown:
            return
        if trouble is None:
            if alert:  # Its record tells of it at its worst, and not of the last page to recover.
                alert.pages = alert.most_pages
                alert.headline, _, alert.details = alert.worst.partition("\n")
                _close(site.db, alert, site.now, cause.mended)
            return
        alert = alert or store.new(site.db, site.id, self._name, kind, site.now)
        before = replace(alert)
        self._describe(alert, trouble)
        self._hold(alert, trouble)
        meant_at = None
        if trouble.meant_after and not alert.held_until:
            meant_at = alert.grown_at + trouble.meant_after
            if site.now >= meant_at:
                days = counted(round(trouble.meant_after / DAY), "day")
                cause.accept(site)
                _close(site.db, alert, site.now, f"It has stood for {days}, and is taken as meant.")
                return
        growth_at = _growth_told_at(alert)
        is_news = _is_news(before, alert) or (growth_at is not None and site.now >= growth_at)
        if is_news:
            log.info("Alert %d: %s", alert.id, alert.headline)
        if is_news or alert != before:
            store.save(site.db, alert, site.now, is_news=is_news)
        times = meant_at, growth_at, alert.held_until, trouble.due_at, site.baseline.due_at
        site.baseline.due_at = min((x for x in times if x and x > site.now), default=None)

    def _describe(self, alert: StoredAlert, trouble: Trouble) -> None:
        details = "\n".join(trouble.details)
        is_edit = alert.kind == AlertKind.ROBOTS and details != alert.details
        if not alert.news or is_edit or trouble.pages > alert.pages:
            alert.grown_at = self._site.now
        alert.severity, alert.rank, alert.pages = (
            trouble.severity.value,
            trouble.rank,
            trouble.pages,
        )
        alert.headline, alert.details = trouble.headline, details
        if trouble.pages >= alert.most_pages:
            alert.most_pages, alert.worst = trouble.pages, f"{trouble.headline}\n{details}"

    def _hold(self, alert: StoredAlert, trouble: Trouble) -> None:
        """Hold the written sitemap while a site-wide loss is young. An ended hold stays ended."""
        site = self._site
        if not trouble.is_site_wide or site.record.directory:
            alert.held_at = alert.held_until = None
        elif alert.held_at is None or alert.held_until is not None:
            alert.held_at = alert.held_at or site.now
            until = alert.held_at + site.settings.hold
            is_accepted = incidents.is_accepted(site.db, site.settings, alert.opened_at)
            is_over = is_accepted or site.now >= until
            alert.held_until = None if is_over else until


def _is_news(before: StoredAlert, alert: StoredAlert) -> bool:
    """Tell whether an alert is worth a message at once: it is new, or has become much worse."""
    return (
        not before.news
        or _SEVERITIES.index(Severity(alert.severity))
        > _SEVERITIES.index(Severity(before.severity))
        or (alert.held_at is not None and before.held_at is None)
        or (alert.kind == AlertKind.ROBOTS and alert.details != before.details)
        or (alert.kind != AlertKind.CERTIFICATE and alert.pages >= 10 * max(alert.news_pages, 1))
    )


def _growth_told_at(alert: StoredAlert) -> float | None:
    """Return when to tell that an alert's pages have tripled since its last news.

    The first page of a deploy opens an alert, and the others follow within minutes.
    """
    if alert.pages < max(3 * alert.news_pages, 1) or alert.kind == AlertKind.CERTIFICATE:
        return None
    settled_at = alert.opened_at + _SETTLING_SECONDS
    is_deploy = alert.news == alert.first_news and alert.grown_at <= settled_at
    return settled_at if is_deploy else alert.news_at + DAY


def _digest(site: Subject, keys: tuple[str, ...], *facts: object) -> int:
    settings = site.settings
    rules = [(x["match"], key, x[key]) for x in settings.rules for key in keys if key in x]
    known = [getattr(settings, key) for key in keys], rules, facts
    return xxh3_64_intdigest(repr(known).encode()) >> 1
