"""What `show`, `diff` and `dom` return for one stored page."""

from freshmap.errors import UsageError
from freshmap.freshness.schedule import explain
from freshmap.freshness.ttl import bounds_of
from freshmap.index import feed, listings, plans, responses, sites
from freshmap.index.engine.database import Database
from freshmap.inspection import queries
from freshmap.inspection.dom import Dom
from freshmap.models import header
from freshmap.records import Diff, Page, PastVisit, moment_at
from freshmap.settings import Sources


def show(db: Database, url: str, now: float, *, with_outline: bool = True) -> Page:
    """The outline alone takes parsing the page."""
    with db.transaction(writes=False):
        page = listings.url_id(db, url)
        dom = _stored_dom(db, page, Sources({})) if with_outline else None
        return listings.page(
            db,
            page,
            now,
            queries.path_from_start(db, page),
            queries.top_inlinks(db, page),
            () if dom is None else dom.outline(),
            *_schedule(db, page, url),
        )


def _schedule(db: Database, page: int, url: str) -> tuple[str | None, tuple[PastVisit, ...]]:
    plan, site = plans.load(db, [page]).get(page), sites.of_url(db, page)
    if plan is None or site is None:
        return None, ()
    settings = Sources({}).settings(site.memory).for_url(url)
    visits = (PastVisit(moment_at(at), outcome, ttl) for at, outcome, ttl in plan.history)
    return explain(plan, bounds_of(settings)), tuple(visits)


def diff(db: Database, url: str, change: int | None) -> Diff | None:
    kept = feed.diffs(db, listings.url_id(db, url))
    chosen = [found for found in kept if change in (None, found.change)]
    if change is not None and not chosen:
        ids = ", ".join(str(found.change) for found in kept) or "none"
        raise UsageError(
            f"{change} is not a content change that is kept of {url}. These are: {ids}."
        )
    return chosen[0] if chosen else None


def dom_of(db: Database, url: str, sources: Sources) -> Dom:
    with db.transaction(writes=False):
        page = listings.url_id(db, url)
        if (dom := _stored_dom(db, page, sources)) is not None:
            return dom
        known = listings.page(db, page, 0, (), (), (), None, ())
    if known.redirect_to:
        raise UsageError(f"{url} has no page of its own: it redirects to {known.redirect_to}")
    raise no_html(known, url)


def no_html(page: Page, asked: str) -> UsageError:
    why = page.reason or page.error or page.content_type or page.status or "run `freshmap crawl`"
    way = "" if asked == page.url else f"{asked} leads to {page.url}. "
    return UsageError(f"{way}No HTML is stored for {page.url}, which is {page.state} ({why}).")


def _stored_dom(db: Database, page: int, sources: Sources) -> Dom | None:
    stored, site = responses.load_current(db, page), sites.of_url(db, page)
    if stored is None or site is None:
        return None
    from freshmap.parse.content.regions import ContentRules

    rules = ContentRules(sources.settings(site.memory), site.template)
    return Dom(stored.body, header(stored.headers, "content-type"), rules, stored.url)
