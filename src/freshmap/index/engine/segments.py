"""SQLite's index of links by target, kept in segments so that its writes stay close together.

Links point anywhere, so each commit would rewrite pages all over a single B-tree. Here a commit
adds only to the newest segment, which is kept small beside what the commit brings. Old segments are
merged in order, and a look-up searches each of the few that there are.

It holds nothing of its own: `block_link` tells all of it.
"""

from collections.abc import Collection

from freshmap.index.engine.database import Database, id_list

TABLES = [
    "CREATE TABLE segment (id INTEGER PRIMARY KEY, edges INTEGER NOT NULL)",
    "CREATE TABLE edge (segment INTEGER, target INTEGER, edge INTEGER,"
    " in_content BOOLEAN, block INTEGER, PRIMARY KEY (segment, target, edge, in_content, block))"
    " WITHOUT ROWID",
]
INLINKS = """
    SELECT e.target, b.source, e.edge, e.in_content
    FROM segment CROSS JOIN edge e ON e.segment = segment.id
    CROSS JOIN page_block b ON b.block = e.block
"""

_LEAST_EDGES = 10_000  # Of a full segment.
_COMMITS = 8  # That fill one.
_MOST_SEGMENTS, _MERGED_AT_ONCE = 16, 8
_EDGE = "coalesce(l.target, 0), l.edge, l.in_content, l.block"


def add(db: Database, blocks: Collection[int]) -> None:
    _add(db, f"l.block IN {id_list(blocks)}")


def build(db: Database) -> None:
    if not db.value("SELECT 1 FROM sqlite_master WHERE sql = ?", TABLES[:1]):
        for table in TABLES:
            db.execute(table)
    if not db.value("SELECT 1 FROM segment LIMIT 1"):
        _add(db, "TRUE")


def remove(db: Database, blocks: Collection[int]) -> None:
    db.execute_many(
        "DELETE FROM edge WHERE (segment, target, edge, in_content, block) IN ("
        f" SELECT segment.id, {_EDGE} FROM block_link l CROSS JOIN segment"
        " WHERE l.block = ? AND l.edge > 0)",
        [[block] for block in blocks],
    )


def _add(db: Database, which: str) -> None:
    newest = db.value("SELECT max(id) FROM segment") or _begin(db)
    added = _fill(db, newest, f"SELECT :segment, {_EDGE} FROM block_link l WHERE {which} AND edge")
    size = db.value("SELECT edges FROM segment WHERE id = ?", [newest])
    if size >= max(_LEAST_EDGES, _COMMITS * added):
        if db.value("SELECT count(*) FROM segment") >= _MOST_SEGMENTS:
            _merge_smallest(db)
        _begin(db)


def _merge_smallest(db: Database) -> None:
    rows = db.rows(f"SELECT id FROM segment ORDER BY edges, id LIMIT {_MERGED_AT_ONCE}")
    # Each part is in order already, so SQLite merges them as it reads, and sorts nothing.
    part = "SELECT :segment, target, edge, in_content, block FROM edge WHERE segment = {}"
    _fill(db, _begin(db), " UNION ALL ".join(part.format(segment) for (segment,) in rows))
    smallest = id_list([segment for (segment,) in rows])
    db.execute(f"DELETE FROM edge WHERE segment IN {smallest}")
    db.execute(f"DELETE FROM segment WHERE id IN {smallest}")


def _begin(db: Database) -> int:
    return int(db.value("INSERT INTO segment (edges) VALUES (0) RETURNING id"))


def _fill(db: Database, segment: int, edges: str) -> int:
    """OR IGNORE spares SQLite a journal for the statement."""
    sql = f"INSERT OR IGNORE INTO edge {edges} ORDER BY 2, 3, 4, 5"
    added = db.execute(sql, {"segment": segment}).rowcount
    db.execute("UPDATE segment SET edges = edges + ? WHERE id = ?", (added, segment))
    return added
