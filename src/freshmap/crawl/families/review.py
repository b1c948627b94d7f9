"""Going over the skipped members of families, so that no real page is lost.

A skipped URL goes back to the frontier if:
- no family of it is barren any more, or a sitemap or a list names it;
- it is the simplest URL with a value, such as a brand, that no fetched member had;
- it has no query, and a real page's content links to it;
- a real page links to it, and others of its family are missing, so the link may be broken; or
- URLs like it were the first to lead to real pages, as those of a paged list are.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from freshmap import urls
from freshmap.crawl.families.evidence import (
    Evidence,
    Kind,
    Member,
    families_of,
    filters,
    signature,
)
from freshmap.crawl.sites.scope import Site
from freshmap.index import frontier
from freshmap.index.engine.database import Database
from freshmap.index.views import IS_LISTED
from freshmap.models import FAMILY, Role

MOST_VALUES = 30  # Of one parameter, or of the URLs in one folder, that are tried.
_MORE_FOR_A_FIND = 10  # Further URLs to try for each that led to a real page.

_Slot = tuple[str, str]


class _Findings(NamedTuple):
    evidence: Evidence
    tried: dict[_Slot, set[str]]  # The values of the URLs that gave no real page.
    allowances: Counter[str]  # By signature: what finds have earned, less what was fetched.
    real: set[int]


def review(db: Database, site: Site) -> tuple[dict[str, str], dict[str, int]]:
    """Queue what deserves a fetch. Return the barren families, and allowances by signature."""
    skipped = db.rows(
        f"SELECT id, url, is_pinned OR {IS_LISTED} FROM url u"
        f" WHERE site = ? AND state = 'skipped' AND reason LIKE '{FAMILY}%' AND priority IS NULL",
        (site.id,),
    )
    if not skipped or site.settings.allow_traps:
        frontier.queue_samples(db, [url_id for url_id, *_ in skipped])
        return {}, {}
    evidence, tried, allowances, real = _read_evidence(db, site.id)
    barren, left, chosen = evidence.barren(), allowances.copy(), []
    # The simplest first, and the rest scattered, so that a sample is not of one corner.
    for url_id, url, is_named in sorted(
        skipped, key=lambda x: (len(filters(x[1])), crc32(x[1].encode()))
    ):
        shape, slots = signature(url), list(_slots(url))
        is_new = any(len(tried[x]) < MOST_VALUES and value not in tried[x] for x, value in slots)
        cut = [evidence.junk[family] for family in families_of(url) if family in barren]
        may_be_broken = any(kinds[Kind.MISSING] for kinds in cut)
        if (
            is_named
            or is_new
            or left[shape] > 0
            or not cut
            or (
                (may_be_broken or "?" not in url)
                and _is_linked_from(db, url_id, real, in_content=not may_be_broken)
            )
        ):
            chosen.append(url_id)
            left[shape] -= 1
            for slot, value in slots:
                tried[slot].add(value)
    frontier.queue_samples(db, chosen)
    return barren, dict(+left)


def _slots(url: str) -> Iterator[tuple[_Slot, str]]:
    """Yield the parts of a URL that vary within its families, each with its value."""
    path, families = url.partition("?")[0], families_of(url)
    if "?" not in url:
        # Filters in the path give each URL a folder of its own, so those share their outermost.
        is_deep = families[-2].endswith("*/*") and ":" not in urls.path_and_query(path)
        yield (families[-2 if is_deep else 0], ""), path
        return
    place = families[-1].partition("?")[0]
    pairs = filters(url)
    for name, value in [("", path), *pairs]:
        yield (place, name), value
    if len(pairs) == 1:  # Alone, a filter shows what it hides when it is combined.
        yield (families[-1], "alone"), pairs[0][1]


def _read_evidence(db: Database, site: int) -> _Findings:
    start = "SELECT 1 FROM url u JOIN page p ON p.url = u.id WHERE site = ? AND depth = 0"
    evidence = Evidence(heeds_noindex=not db.value(f"{start} AND agent_noindex", (site,)))
    tried: dict[_Slot, set[str]] = defaultdict(set)
    junk: dict[int, str] = {}  # The signature of each.
    finders: dict[int, int] = {}  # Of each real page.
    # Ids rise as URLs are found, so the lowest that links to a page is about the one that found it.
    sql = f"""
        SELECT u.id, (SELECT min(source) FROM inlink WHERE target = u.id),
            u.url, u.status, (SELECT url FROM url WHERE id = u.redirect_to),
            {", ".join(f"p.{name}" for name in Member._fields[3:])}
        FROM url u LEFT JOIN page p ON p.url = u.id
        WHERE u.id > :last AND +u.site = :site AND u.status NOTNULL AND u.role >= {Role.PAGE}
        ORDER BY u.id
    """
    for url_id, finder, *columns in db.paged(sql, site=site):
        kind = evidence.note(member := Member(*columns))
        if kind is not Kind.REAL:
            junk[url_id] = signature(member.url)
            for slot, value in _slots(member.url):
                tried[slot].add(value)
        elif member.fingerprint is not None:
            finders[url_id] = finder
    earned = Counter(junk[finder] for finder in junk.keys() & finders.values())
    allowances = Counter({shape: (_MORE_FOR_A_FIND + 1) * count for shape, count in earned.items()})
    return _Findings(evidence, tried, allowances - Counter(junk.values()), set(finders))


def _is_linked_from(db: Database, url_id: int, pages: set[int], *, in_content: bool) -> bool:
    links = db.rows("SELECT source, in_content FROM inlink WHERE target = ?", (url_id,))
    return any(source in pages and (is_content or not in_content) for source, is_content in links)


def cut_families(db: Database, site: int) -> list[tuple[str, int]]:
    """Return the pattern of each family that was cut with its count of URLs, the largest first."""
    rows = db.rows(
        f"SELECT reason, count(*) FROM url WHERE site = ? AND state = 'skipped'"
        f" AND reason LIKE '{FAMILY}%' GROUP BY reason",
        (site,),
    )
    counts: Counter[str] = Counter()
    for reason, count in sorted(rows):
        counts[reason.removeprefix(FAMILY).split()[0].replace("&…", "").replace(",…", "")] += count
    return counts.most_common()
