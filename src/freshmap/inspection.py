"""All that is known of one stored page."""

from freshmap.errors import UsageError
from freshmap.index import listings, responses, sites, surroundings
from freshmap.index.sqlite import Database
from freshmap.messages import header
from freshmap.numbered import Dom
from freshmap.records import Page
from freshmap.settings import Sources


def show(db: Database, url: str) -> Page:
    with db.transaction(writes=False):
        page = listings.url_id(db, url)
        dom = _stored_dom(db, page, Sources({}))
        return listings.page(
            db,
            page,
            surroundings.path_from_start(db, page),
            surroundings.top_inlinks(db, page, url),
            () if dom is None else dom.outline(),
        )


def dom_of(db: Database, url: str, sources: Sources) -> Dom:
    with db.transaction(writes=False):
        page = listings.url_id(db, url)
        if (dom := _stored_dom(db, page, sources)) is not None:
            return dom
        known = listings.page(db, page, (), (), ())
    if known.redirect_to:
        raise UsageError(f"{url} has no page of its own: it redirects to {known.redirect_to}")
    why = known.reason or known.error or known.content_type or "run `freshmap crawl`"
    raise UsageError(f"No HTML is stored for {url}, which is {known.state} ({why}).")


def _stored_dom(db: Database, page: int, sources: Sources) -> Dom | None:
    if (stored := responses.load_current(db, page)) is None:
        return None
    from freshmap.parse.page import selectors_for

    site = sites.load(db)[stored.site]
    settings = sources.settings(site.memory).for_url(stored.url)
    selectors = selectors_for(settings, site.template)
    return Dom(stored.body, header(stored.headers, "content-type"), selectors)
