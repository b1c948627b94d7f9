"""Asking the new version's server or folder for the old addresses that its crawl did not meet."""

from pathlib import Path

from freshmap.api.comparing.scratch import Scratch, for_a_folder
from freshmap.audit.compare.comparison import Comparison
from freshmap.audit.compare.versions import Version
from freshmap.crawl.controls import Seeds
from freshmap.errors import CrawlError
from freshmap.index import sites
from freshmap.index.engine import connect
from freshmap.index.sites import SiteRecord
from freshmap.records import State
from freshmap.settings import Sources

_INDEX = "asked"


def ask(scratch: Scratch, comparison: Comparison, sources: Sources) -> None:
    """Fetch them, and where they redirect to. If that cannot be done, a note says why."""
    if why := _ask(scratch, comparison, sources.without("scope")):
        cannot = "The new version could not be asked for pages that its crawl did not meet."
        comparison.notes.append(f"{cannot} {why}")


def _ask(scratch: Scratch, comparison: Comparison, sources: Sources) -> str | None:
    new = comparison.new
    if not (wanted := comparison.unasked()):
        return None
    if directory := new.record.directory:
        if not Path(directory).is_dir():
            return f"The folder {directory} is gone."
        sources = for_a_folder(sources)
    with connect.connected(scratch.location(_INDEX), "create") as db, db.transaction():
        sites.add(db, _as_a_list(new))
    # The start page shows whether it is still this site that answers.
    witnesses = [new.start.url] if new.start and new.start.state == State.OK else []
    asked, wanted = set[str](), [*witnesses, *wanted]
    while wanted:
        try:
            fetched = scratch.crawl(_INDEX, Seeds(listed=wanted), sources)
        except CrawlError as error:
            return str(error)
        for start in (fetched.answers[url] for url in witnesses):
            if start.state != State.OK and not start.is_queued:
                return f"{start.url} no longer works: {start.problem or 'it redirects'}."
        new.add_answers(fetched)
        asked.update(wanted)
        wanted = [url for url in comparison.unasked() if url not in asked]
    return None


def _as_a_list(version: Version) -> SiteRecord:
    """Return a site that is fetched as the version was, on its whole host, following no links."""
    record = version.record
    return SiteRecord(
        [version.reach],
        version.reach,
        "landed",
        memory={key: Sources(x).without("scope").given for key, x in record.memory.items()},
        is_public=record.is_public,
        needs_credentials=record.needs_credentials,
        directory=record.directory,
        is_list=True,
    )
