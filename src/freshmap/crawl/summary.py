"""A run's summary: why it stopped, why a start URL failed, and what was left out."""

import shlex
import time
from collections.abc import Iterator, Mapping
from os.path import commonprefix
from typing import NamedTuple

from freshmap import urls
from freshmap.common.formatting import counted
from freshmap.crawl.controls import Controls
from freshmap.crawl.families.review import cut_families
from freshmap.crawl.pipeline.session import is_signed_out
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.store import outside
from freshmap.errors import CrawlError
from freshmap.freshness.diagnosis import Symptom
from freshmap.freshness.schedule import format_duration
from freshmap.index import frontier, incidents, responses, sitemap_files, sites, status
from freshmap.index.engine.connect import locate
from freshmap.index.engine.database import Database
from freshmap.models import OUT_OF_SCOPE
from freshmap.parse.shells import looks_empty
from freshmap.records import State, Summary
from freshmap.settings import default_index

_MOST_FAMILIES = 8


class Ending(NamedTuple):
    """How a run stood when it ended."""

    problems: dict[str, str]  # Why each origin of its sites was set aside.
    down: set[str]  # Those of them that did not work.
    has_fetched: bool
    has_budget: bool
    must_succeed: bool


def conclude(db: Database, registry: SiteRegistry, controls: Controls, ending: Ending) -> Summary:
    """Store how a run ended. Raise CrawlError if it could not do its job, for a site's fault."""
    problems = {x: f"{x} was left for a later run, as {why}" for x, why in ending.problems.items()}
    down, is_stopped = {x: problems[x] for x in ending.down}, controls.stop.is_set()
    failures = {} if is_stopped else failed_starts(db, registry, down)
    if registry.starts:
        has_failed = ending.must_succeed and len(failures) == len(registry.starts)
    else:
        has_failed = ending.must_succeed and bool(down) and not ending.has_fetched
    held = incidents.held(db, registry.active)
    bad_days = [x for x in held if x.symptom != Symptom.UNREACHABLE]
    stopped_because = "start-failed" if has_failed else None
    if is_stopped:
        stopped_because = "interrupted"
    elif any(map(is_signed_out, ending.problems.values())):
        stopped_because, has_failed = "signed-out", True
    elif bad_days:
        stopped_because, has_failed = "incident", ending.must_succeed
    elif held:
        stopped_because = "host-unavailable"
    elif frontier.length(db, registry.queue_filter):
        limit = "time-up" if ending.has_budget else "max-pages"
        stopped_because = "host-unavailable" if problems else limit
    faults = list(dict.fromkeys([*failures.values(), *(f"{x}." for x in problems.values())]))
    faults += (_describe_incident(x, registry.site(x.site), controls.clock()) for x in bad_days)
    notices = (*faults, *registry.notices, *advice(db, registry))
    with registry.transaction():
        for start in failures:
            registry.note_failure(start)
        outside.clear_queue(db)
        registry.close_passes()
        sites.end_run(db, controls.state.run, controls.clock(), stopped_because)
    state, counts = controls.state, status.status(db, controls.clock())
    summary = Summary(
        *sites.progress(db, state.run),
        seconds=round(time.monotonic() - state.began, 3),
        complete=stopped_because is None,
        stopped_because=stopped_because,
        changes=status.changes_after(db, state.first_change or 0),
        **{name: getattr(counts, name) for name in (*map(str, State), "links")},
        notices=notices,
        sites=tuple(sorted(site.prefixes[0] for site in registry.active_sites)),
    )
    if has_failed:
        raise CrawlError(" ".join(faults), summary)
    return summary


def _describe_incident(incident: incidents.Incident, site: Site, now: float) -> str:
    kept = f"Its {counted(incident.pages, 'stored page')} stay as they were"
    left = format_duration(max(incident.since + site.settings.hold - now, 0))
    return (
        f"{site.prefixes[0]} has an incident: {incident.seen}. {kept}, unless that lasts another"
        f" {left} (--hold). If it is meant, add --accept-incident."
    )


def failed_starts(
    db: Database, registry: SiteRegistry, problems: Mapping[str, str]
) -> dict[str, str]:
    """Explain each start URL that gave no page. `problems` holds the origins set aside."""
    explained = ((start, _explain(db, start, problems)) for start in registry.starts)
    return {start: text for start, text in explained if text}


def _explain(db: Database, start: str, problems: Mapping[str, str]) -> str | None:
    end = status.landing_of(db, start)
    if end is None:
        return f"{start} redirects in a loop, or too many times. Check it in a browser."
    if urls.is_web(end.url) and (problem := problems.get(urls.origin(end.url))):
        is_bare = not set(urls.hostname(start)) & set(".:") and not urls.is_loopback(start)
        hint = " If you meant a folder, there is none of that name here." if is_bare else ""
        return f"{problem}.{hint}"
    subject = start if end.url == start else f"{start} redirects to {end.url}, which"
    if end.state == State.BLOCKED:
        return f"{subject} is blocked by {end.problem}. If the site is yours, add --ignore-robots."
    if end.problem == OUT_OF_SCOPE:
        return f"{subject} is out of scope. To crawl that: freshmap crawl {shlex.quote(end.url)}"
    if end.state == State.SKIPPED:
        return f"{subject} was skipped: {end.problem}."
    if end.is_failing and (end.status or 0) // 100 != 2:  # With a 2xx, only its rendering failed.
        fix = "Give credentials with --header" if end.status in (401, 403) else "Check the address"
        return f"{subject} could not be fetched: {end.problem}. {fix}."
    return None


def advice(db: Database, registry: SiteRegistry) -> Iterator[str]:
    for site in registry.active_sites:
        count, first, last = status.pages_out_of_scope(db, site.origin, OUT_OF_SCOPE)
        if count and site.record.phase == "landed" and not site.record.directory:
            wider = urls.folder(commonprefix([first, last, site.record.folder]))  # noqa: RUF071
            index = [] if db.location == locate(default_index()) else ["--index", str(db.location)]
            command = shlex.join(
                ["freshmap", "crawl", site.record.starts[0], "--scope", wider, *index]
            )
            yield (
                f"Links to {counted(count, 'URL')} on {site.origin} were out of scope."
                f" To follow them: {command}"
            )
        if families := cut_families(db, site.id):
            yield _describe_families(site, families)
        if shell := _empty_start(db, site):
            yield f"{shell} looks empty without JavaScript. To run its scripts, add --render."
        yield from _sitemap_troubles(sitemap_files.of_site(db, site.id))
    if count := sites.actions_skipped(db, registry.active):
        yield (
            f"Skipped {counted(count, 'URL')} that would do something, such as sign out or delete."
            " To list them: freshmap urls --state skipped"
        )
    for reason, count in status.limits_met(db):
        yield f"{counted(count, 'URL')} met a limit: {reason}."


def _describe_families(site: Site, families: list[tuple[str, int]]) -> str:
    named = [f"{x.removeprefix(site.origin)} ({count:,})" for x, count in families[:_MOST_FAMILIES]]
    more = f" and {len(families) - len(named):,} more" if len(families) > len(named) else ""
    return (
        f"Skipped {counted(sum(count for _, count in families), 'URL')} of {site.origin}, in"
        f" families whose samples gave no real page: {', '.join(named)}{more}."
        " To crawl them whole, add --allow-traps."
    )


def _empty_start(db: Database, site: Site) -> str | None:
    end = status.landing_of(db, site.record.starts[0])
    if end is None or site.settings.for_url(end.url).render:
        return None
    page = responses.load_by_url(db, end.url)
    return page.url if page and looks_empty(page.headers, page.body) else None


def _sitemap_troubles(files: list[sitemap_files.File]) -> Iterator[str]:
    failed = [file for file in files if file.has_failed]
    for file in failed[:3]:
        yield f"The sitemap {file.url} cannot be read: {file.error}."
    if len(failed) > 3:
        yield f"Nor can {len(failed) - 3:,} more. `freshmap sitemap audit` lists them."
