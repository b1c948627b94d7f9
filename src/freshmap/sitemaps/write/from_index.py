"""Writing the sitemap of one site of an index."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from freshmap import urls
from freshmap.errors import UsageError
from freshmap.index.engine.database import Database
from freshmap.index.listings import site_id
from freshmap.records import SitemapEntry, WhyNot
from freshmap.sitemaps.protocol import Move
from freshmap.sitemaps.write import queries
from freshmap.sitemaps.write.fields import Fields, alternates, changefreq
from freshmap.sitemaps.write.parts import Notices, WrittenSitemap, standing, write_entries
from freshmap.sitemaps.write.queries import Indexable, is_canonical
from freshmap.urls import without_index_file

# Noindex needs no notice: the page asked for it.
_LEFT_OUT: dict[str, str] = {
    WhyNot.BLOCKED: "Left out as robots.txt bars the search engine",
    WhyNot.REDIRECT: "Left out as they only redirect",
    WhyNot.NOT_FOUND: "Left out as error pages",
    WhyNot.CANONICAL: "Left out as their canonical is another URL",
}


def write(
    db: Database,
    out: Path,
    *,
    now: float,
    site: str | None = None,
    base_url: str | None = None,
    gzip: bool = False,
    images: bool = False,
    force: bool = False,
) -> WrittenSitemap:
    """Raise UsageError, with `out` as it was, if the crawl is unfinished or finds nothing to list.

    `site` and `base_url` are in normal form, and `base_url` ends in a slash. `db` is only read.
    """
    remarks, notices = [], Notices()
    with db.transaction(writes=False):  # One moment's view, though a crawl may be running.
        number, name = _chosen_site(db, site)
        base = base_url or urls.folder(name)
        until = None if force else queries.held_sites(db, now).get(number)
        if is_held := until is not None:
            remarks.append(f"{queries.describe_hold(name, until)}: the last good sitemap stays.")
            # One that lost pages before the loss was seen to be site-wide gets them back.
            good = sum(1 for _ in queries.pages(db, number, base_url, is_held=True))
            if (kept := standing(out, base)).urls >= max(good, 1):
                return replace(kept, notices=tuple(remarks), held=True)
        if unfinished := _unfinished(db, number, name):
            if not force:
                raise UsageError(
                    f"{unfinished} Finish it with `freshmap crawl`, or add --force to list the"
                    " pages found so far."
                )
            remarks.append(unfinished)
        fields = Fields(queries.pages(db, number, base_url, is_held=is_held), now)
        move = Move.of(name, base_url)

        def entries() -> Iterator[SitemapEntry]:
            for page in _listed_pages(db, number, name, base_url, notices, is_held):
                loc = move(_preferred_spelling(page))
                yield SitemapEntry(
                    loc,
                    fields.lastmod(page),
                    changefreq(page),
                    fields.priority(page),
                    alternates=alternates(db, page, loc, move, notices),
                    images=tuple(map(move, queries.images(db, page.id))) if images else (),
                )

        written = write_entries(entries(), out, base, notices, gzip=gzip, force=force)
    if fields.has_build_stamp:
        remarks.append(
            "Most pages share one date, which is taken for a build's. They get a lastmod once a"
            " crawl sees them change."
        )
    return replace(written, notices=(*remarks, *written.notices), held=is_held)


def _chosen_site(db: Database, site: str | None) -> tuple[int, str]:
    names = queries.site_names(db)
    if (number := site_id(db, site)) is not None:
        return number, names[number]
    if not names:
        raise UsageError("The index holds no site. Crawl one with `freshmap crawl URL`.")
    crawled = [n for n in names if _has_pages(db, n)] or list(names)
    if len(crawled) > 1:
        listed = ", ".join(names[number] for number in crawled[:5])
        raise UsageError(f"A sitemap is for one site. Choose it with --site, such as: {listed}")
    return crawled[0], names[crawled[0]]


def _has_pages(db: Database, site: int) -> bool:
    return any(
        page.why_not != WhyNot.NOINDEX for page in queries.candidates(db, site, is_held=True)
    )


def _unfinished(db: Database, site: int, name: str) -> str | None:
    unfetched, is_mid_pass = queries.backlog(db, site)
    if unfetched:
        left = "1 URL is" if unfetched == 1 else f"{unfetched:,} URLs are"
        return f"The crawl of {name} is unfinished: {left} still queued."
    return f"The crawl of {name} is unfinished: known pages await a visit." if is_mid_pass else None


def _listed_pages(
    db: Database, site: int, name: str, base: str | None, notices: Notices, is_held: bool
) -> Iterator[Indexable]:
    """Yield what `queries.pages` does, with a notice for each page that is left out."""
    for page in queries.candidates(db, site, base, is_held=is_held):
        is_copy = page.why_not == WhyNot.CANONICAL
        if page.why_not is None:
            if page.canonical and not urls.is_web(page.canonical):
                notices.add("Listed, though their canonical is no web address", page.url)
            yield page
        elif is_copy and not notices.is_full and (home := _published_at(page, name)):
            notices.add(f"Left out as copies of {home} (--base-url {home} lists them)", page.url)
        elif page.why_not in _LEFT_OUT:
            notices.add(_LEFT_OUT[page.why_not], page.url)


def _published_at(page: Indexable, site: str) -> str | None:
    """Return the base URL, on another origin, under which a page would be its own canonical."""
    canonical = without_index_file(page.canonical or page.url)
    tail = without_index_file(page.url).removeprefix(urls.folder(site))
    if urls.origin(canonical) == urls.origin(site) or not canonical.endswith(f"/{tail}"):
        return None
    base = canonical.removesuffix(tail)
    return base if is_canonical(page.url, page.canonical, base, site) else None


def _preferred_spelling(page: Indexable) -> str:
    """List `/index.html` as `/` where the page itself asks for that."""
    names_its_folder = page.canonical and urls.is_web(page.canonical) and page.canonical[-1] == "/"
    return without_index_file(page.url) if names_its_folder else page.url
