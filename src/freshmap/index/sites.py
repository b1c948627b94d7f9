"""What the index remembers of sites and runs."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from freshmap.index import counters, incidents, sitemap_files
from freshmap.index.engine.database import Database, id_list
from freshmap.settings import Memory

_RUNS_KEPT = 100
MOVE_PLANS = """
    UPDATE plan SET site = ?1, due_at = due_at + coalesce((SELECT lead FROM site WHERE id = ?1), 0)
        - coalesce((SELECT lead FROM site WHERE id = plan.site), 0)
"""


@dataclass
class SiteRecord:
    starts: list[str]  # The one that founded it, and where that has redirected to.
    folder: str  # Its scope unless settings name one. A guess until a start URL has answered.
    phase: Literal["new", "failed", "landed"] = "new"
    later_starts: list[str] = field(default_factory=list)
    former_origins: list[str] = field(default_factory=list)  # Before it gained https or www.
    memory: Memory = field(default_factory=dict)
    is_public: bool | None = None
    needs_credentials: bool = False
    witness: str | None = None  # A page that offered to sign out. See crawl.pipeline.session.
    template: list[str] = field(default_factory=list)  # Selectors learnt from its pages.
    is_template_a_guess: bool = False  # Then it is never remembered as an older theme.
    former_template: list[str] = field(default_factory=list)  # For pages of an older theme.
    bounds: str = ""  # The TTL bounds that its plans were made under.
    has_been_crawled: bool = False  # In full. What is found after that is new to the world too.
    directory: str | None = None  # The built site that is read in place of a server.
    is_list: bool = False  # It was founded by --list, so its links are not followed.
    barren: dict[str, str] = field(default_factory=dict)  # See crawl.families.review.
    allowances: dict[str, int] = field(default_factory=dict)

    @property
    def all_starts(self) -> list[str]:
        return self.starts + self.later_starts


def load(db: Database) -> dict[int, SiteRecord]:
    rows = db.rows("SELECT id, record FROM site ORDER BY id")
    return {site: SiteRecord(**json.loads(record)) for site, record in rows}


def changed_since(db: Database, version: int) -> dict[int, SiteRecord | None]:
    """Return every site, with its record if that is newer than `version`."""
    rows = db.rows("SELECT id, CASE WHEN version > ? THEN record END FROM site", (version,))
    return {site: record and SiteRecord(**json.loads(record)) for site, record in rows}


def of_url(db: Database, url_id: int) -> SiteRecord | None:
    sql = "SELECT record FROM site WHERE id = (SELECT site FROM url WHERE id = ?)"
    record = db.value(sql, (url_id,))
    return SiteRecord(**json.loads(record)) if record else None


def add(db: Database, record: SiteRecord) -> int:
    row = record.folder, json.dumps(vars(record)), counters.advance(db, counters.SITES)
    sql = "INSERT INTO site (url, record, version) VALUES (?, ?, ?) RETURNING id"
    return int(db.value(sql, row))


def save(
    db: Database, site: int, name: str, record: SiteRecord, *, changes_graph: bool = True
) -> None:
    db.execute(
        "UPDATE site SET url = :name, record = :record, dirty = dirty OR :changes_graph,"
        " version = :version WHERE id = :site AND (url != :name OR record != :record)",
        {
            "site": site,
            "name": name,
            "record": json.dumps(vars(record)),
            "version": counters.advance(db, counters.SITES),
            "changes_graph": changes_graph,
        },
    )


def remove(db: Database, site: int, heir: int | None = None) -> None:
    """Hand a site's URLs to another, or to none, so that the next graph pass deletes them."""
    db.execute("UPDATE url SET site = ? WHERE site = ?", (heir, site))
    db.execute(f"{MOVE_PLANS} WHERE site = ?2", (heir, site))
    sitemap_files.forget(db, site)
    incidents.forget(db, site)
    counters.advance(db, counters.SITES)
    db.execute("DELETE FROM site WHERE id = ?", (site,))
    db.execute("UPDATE site SET dirty = TRUE")


def actions_skipped(db: Database, sites: Collection[int]) -> int:
    """Count the sites' URLs that were not fetched because they do something."""
    chosen = f"site IN {id_list(sites)} AND state = 'skipped' AND reason LIKE 'action:%'"
    return int(db.value(f"SELECT count(*) FROM url WHERE {chosen}"))


def mark_dirty(db: Database, *sites: int) -> None:
    if sites:
        db.execute(f"UPDATE site SET dirty = TRUE WHERE id IN {id_list(sites)} AND NOT dirty")


def mark_unreviewed(db: Database, *sites: int) -> None:
    """Have the sites' alerts reviewed, though their graphs are as they were."""
    db.execute(f"UPDATE site SET unreviewed = TRUE WHERE id IN {id_list(sites)}")


def begin_run(db: Database, now: float) -> int:
    run = int(db.value("INSERT INTO run (started_at) VALUES (?) RETURNING id", (now,)))
    db.execute("DELETE FROM run WHERE id <= ?", (run - _RUNS_KEPT,))
    return run


def note_progress(db: Database, run: int | None, fetched: int, not_modified: int) -> None:
    """Add to a run's counts. A worker has no run of its own, and adds to the latest open one."""
    db.execute(
        "UPDATE run SET fetched = fetched + ?, not_modified = not_modified + ?"
        " WHERE id = coalesce(?, (SELECT max(id) FROM run WHERE finished_at IS NULL))",
        (fetched, not_modified, run),
    )


def progress(db: Database, run: int | None) -> tuple[int, int]:
    rows = db.rows("SELECT fetched, not_modified FROM run WHERE id = ?", (run,))
    return rows[0] if rows else (0, 0)


def end_run(db: Database, run: int | None, now: float, stopped_because: str | None) -> None:
    db.execute(
        "UPDATE run SET finished_at = ?, stopped_because = ? WHERE id = ?",
        (now, stopped_because, run),
    )
