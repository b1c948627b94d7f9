"""How much of the old version a comparison speaks for."""

from collections.abc import Iterator
from dataclasses import replace

from freshmap.audit.compare.comparison import Comparison
from freshmap.audit.compare.fates import Fate
from freshmap.audit.compare.versions import Version
from freshmap.audit.extent import CrawlExtent
from freshmap.common.formatting import counted


def notes(comparison: Comparison) -> Iterator[str]:
    move, pairs = comparison.move, comparison.pairs
    where = f", with {move.old} read as {move.new}" * (move.old != move.new)
    yield f"Compared {counted(len(pairs), 'old URL')}{where}."
    if _is_partial(comparison.old):
        yield "The crawl of the old version is partial, so it may have had more pages."
    if comparison.new.is_held and not comparison.new.was_asked:
        yield "The new version's index holds back an incident, so its pages may be out of date."
    for fate, what in (
        (Fate.UNKNOWN, "that were not fetched in the new version, and may be lost"),
        (Fate.ELSEWHERE, "that redirect out of the site, and were not followed"),
    ):
        if some := [pair.url for pair in pairs if pair.fate is fate]:
            yield f"Old URLs {what}: {len(some):,}, as {some[0]}"


def extent(comparison: Comparison, new: CrawlExtent) -> CrawlExtent:
    """Return how much was compared. It goes by the old URLs, however the new crawl ended."""
    unknown = sum(pair.fate is Fate.UNKNOWN for pair in comparison.pairs)
    known = replace(new, pages=len(comparison.pairs) - unknown)
    if new.state in ("empty", "held"):
        return known
    if not comparison.pairs:
        return replace(known, state="empty", caveat="The old version has no page to compare.")
    if unknown:
        caveat = f"The comparison left out {counted(unknown, 'old URL')}, which may be lost."
    elif _is_partial(comparison.old):
        caveat = "Only part of the old version was crawled. The rest may be lost."
    else:
        return replace(known, state="whole", caveat=None)
    return replace(known, state="partial", caveat=caveat)


def _is_partial(old: Version) -> bool:
    return not old.is_whole and not old.record.is_list
