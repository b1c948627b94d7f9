"""One crawl, from the typed URLs to the summary."""

from collections.abc import Sequence
from contextlib import closing

from freshmap.crawl import report, upkeep
from freshmap.crawl.loop import Controls, Loop
from freshmap.crawl.roster import Roster
from freshmap.errors import CrawlError
from freshmap.fetch.http import HttpFetcher
from freshmap.index import frontier, sites, tallies
from freshmap.index.catalog import Catalog
from freshmap.index.sqlite import Database
from freshmap.rank import job
from freshmap.records import Summary
from freshmap.settings import Sources


def crawl(db: Database, typed_urls: Sequence[str], sources: Sources, controls: Controls) -> Summary:
    roster = Roster(db, controls.clock)
    with db.transaction():
        roster.enrol(typed_urls, sources)
        roster.save()
        catalog = Catalog(db, roster.judge, controls.clock)
        for start in roster.starts:
            catalog.add_start(start)
        catalog.judge_again()
        frontier.open_pass(db, roster.active)
    with closing(HttpFetcher()) as fetcher:
        loop = Loop(db, roster, fetcher, sources.settings(), controls)
        _run_rounds(db, roster, loop, controls)
    if not controls.stop.is_set():
        job.refresh(db)
    return _conclude(db, roster, loop, controls)


def _run_rounds(db: Database, roster: Roster, loop: Loop, controls: Controls) -> None:
    """Alternate fetching and surveying, since a survey can find more to fetch."""
    has_retried_loops = False
    while True:
        if loop.has_work():
            loop.drain()
        upkeep.catch_up(db, roster, controls.clock, controls.stop)
        if loop.saw_redirect_cookie and not has_retried_loops:
            # A loop through a page that sets a cookie ends once the cookie comes back.
            frontier.requeue_redirect_loops(db, roster.active)
            has_retried_loops = True
        if not loop.has_work():
            return


def _conclude(db: Database, roster: Roster, loop: Loop, controls: Controls) -> Summary:
    problems = {host.origin: host.problem for host in loop.hosts.values() if host.problem}
    down = {host.origin for host in loop.hosts.values() if host.has_failed}
    failures = report.failed_starts(
        db, roster, {origin: text for origin, text in problems.items() if origin in down}
    )
    is_stopped = controls.stop.is_set()
    has_failed = len(failures) == len(roster.starts) and not is_stopped
    stopped_because: str | None
    if is_stopped:
        stopped_because = "interrupted"
    elif frontier.length(db, roster.active):
        stopped_because = "host-unavailable" if problems else "max-pages"
    else:
        stopped_because = "start-failed" if has_failed else None
    notices = [*roster.notices, *report.advice(db, roster)]
    faults = list(dict.fromkeys([*failures.values(), *(f"{text}." for text in problems.values())]))
    with db.transaction():
        for start in () if is_stopped else failures:
            roster.note_failure(start)
        roster.save()
        for host in loop.hosts.values():
            frontier.note_host(db, host.id, host.problem, host.not_before)
            frontier.postpone(db, host.postponed)
        frontier.close_passes(db)
        sites.end_run(db, loop.run_id, controls.clock(), stopped_because)
    status = tallies.status(db)
    summary = Summary(
        fetched=loop.fetches,
        not_modified=loop.not_modified,
        seconds=round(loop.seconds, 3),
        complete=stopped_because is None,
        stopped_because=stopped_because,
        ok=status.ok,
        redirect=status.redirect,
        broken=status.broken,
        queued=status.queued,
        blocked=status.blocked,
        skipped=status.skipped,
        links=status.links,
        notices=(*faults, *notices),
    )
    if has_failed:
        raise CrawlError(" ".join(faults), summary)
    return summary
