"""Named numbers."""

from freshmap.index.engine.database import Database, upsert

SITES = "sites"  # Rises when a site's record changes, or a site goes.
SWEEPS = "sweeps"  # Rises when URLs or labels may have been deleted.
DROPPED_LINKS = "dropped links"  # Since labels were last swept.
LAST_CHANGE = "last change"  # As rows were last expired, since the newest may be among them.
LAST_EXPORT = "last export"  # The highest cursor that an export has given.
ALERTS = "alerts"  # The last alert's id.
ALERT_NEWS = "alert news"  # Rises when an alert opens, closes, or changes enough to be told again.
REVIEWED_CHANGE = "reviewed change"  # The last row of the feed that alerts have taken in.
JUDGED_BY = "judged by"  # A digest of the rules that every URL was last judged by.


def advance(db: Database, name: str, by: int = 1) -> int:
    sql = """
        INSERT INTO counter (name, value) VALUES (?1, ?2)
        ON CONFLICT (name) DO UPDATE SET value = counter.value + ?2 RETURNING value
    """
    return int(db.value(sql, (name, by)))


def read(db: Database, name: str) -> int:
    return int(db.value("SELECT value FROM counter WHERE name = ?", (name,)) or 0)


def write(db: Database, name: str, value: int) -> None:
    db.execute(upsert("counter", "name", "value"), (name, value))
