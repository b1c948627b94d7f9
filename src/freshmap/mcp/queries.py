"""When the index's pages were fetched."""

from datetime import datetime

from freshmap.index.engine.database import Database
from freshmap.records import moment_at


def fetched_at(db: Database, url: str | None) -> datetime | None:
    at = db.value("SELECT fetched_at FROM url WHERE url = ?", (url,))
    return None if at is None else moment_at(at)


def version(db: Database) -> tuple[object, ...]:
    """Return figures that differ once a crawl has stored anything, begun or ended."""
    return (
        *db.rows("SELECT count(*), count(fetched_at), max(fetched_at) FROM url"),
        *db.rows("SELECT max(id), max(finished_at) FROM run"),
    )
