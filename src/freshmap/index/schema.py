"""The index's format. Only the views `urls` and `links` are public.

Times are Unix seconds. A link's state is derived from its target, and never stored.

To change the format, edit `TABLES` and list the same change under the next number in `MIGRATIONS`.
Columns keep the names that they were released with, and a new one goes last in its table. Every
upgrade rebuilds the views, so a change to them alone needs a number with no steps. Never edit
a migration that has been released.
"""

from collections.abc import Callable
from typing import Any

APPLICATION_ID = 0x46524D50  # "FRMP"


def _format_8_on_postgresql(db: Any) -> None:
    if db.is_shared:
        db.execute("ALTER INDEX link_pkey RENAME TO block_link_pkey")
        for table in ("url", "label"):  # Their ids were given without asking the sequences.
            db.execute(
                f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}"
            )


# Each step is one SQL statement, or a function of the database. A function must not call the rest
# of this package, whose SQL is for today's format.
MIGRATIONS: dict[int, list[str | Callable[[Any], None]]] = {
    4: ["ALTER TABLE url ADD COLUMN action TEXT"],
    5: [
        "ALTER TABLE host ADD COLUMN robots BLOB",
        "ALTER TABLE url ADD COLUMN barred_by TEXT",
        "ALTER TABLE page ADD COLUMN lang TEXT",
        "ALTER TABLE page ADD COLUMN words INTEGER",
        "ALTER TABLE page ADD COLUMN fingerprint INTEGER",
        "ALTER TABLE page ADD COLUMN agent_noindex BOOLEAN NOT NULL DEFAULT FALSE",
        "ALTER TABLE page ADD COLUMN expires_at REAL",
        "ALTER TABLE page ADD COLUMN is_alternate BOOLEAN NOT NULL DEFAULT FALSE",
        "ALTER TABLE page ADD COLUMN forwards_to TEXT",
        "ALTER TABLE page ADD COLUMN is_not_found BOOLEAN NOT NULL DEFAULT FALSE",
        "CREATE INDEX url_barred ON url (site) WHERE barred_by IS NOT NULL",
        "CREATE INDEX page_expiry ON page (expires_at) WHERE expires_at IS NOT NULL",
        # The nearest verdict that the old facts give, until the pages are parsed again.
        "UPDATE url SET barred_by = reason WHERE state = 'blocked' AND site IS NOT NULL",
        "UPDATE page SET agent_noindex = TRUE WHERE noindex",
        "UPDATE page SET is_alternate = TRUE WHERE canonical LIKE 'http%'"
        " AND replace(canonical, '/index.html', '/')"
        " != (SELECT replace(u.url, '/index.html', '/') FROM url u WHERE u.id = page.url)",
    ],
    6: [
        "ALTER TABLE host ADD COLUMN robots_applied BLOB",
        "ALTER TABLE url ADD COLUMN signals TEXT",
        "ALTER TABLE url ADD COLUMN published_digest INTEGER",
        "ALTER TABLE url ADD COLUMN redirected_at REAL",
        "ALTER TABLE page ADD COLUMN file_digest INTEGER",
        "ALTER TABLE change ADD COLUMN details TEXT",
        "CREATE TABLE exported (selection TEXT NOT NULL, url TEXT NOT NULL, source TEXT,"
        " digest TEXT, due_until INTEGER NOT NULL, PRIMARY KEY (selection, url)) WITHOUT ROWID",
        # Documents are read in a new way, so no consumer holds what an export would now give.
        "INSERT INTO exported SELECT selection, url, '', '', 0 FROM url,"
        " (SELECT 'documents' AS selection UNION SELECT 'pages') s"
        " WHERE published = 1 AND (state != 'ok' OR EXISTS ("
        "SELECT 1 FROM page p WHERE p.url = url.id AND p.digest IS NOT NULL))",
        "DELETE FROM counter WHERE name LIKE 'withheld %' OR name LIKE 'unexported %'"
        " OR name LIKE 'omitted %' OR name = 'last export'",
        "INSERT INTO counter SELECT 'last export', coalesce(max(id), 0) FROM (SELECT id FROM change"
        " UNION ALL SELECT value FROM counter WHERE name = 'last change') ids",
    ],
    7: [
        "CREATE TABLE incident (id INTEGER PRIMARY KEY, site INTEGER NOT NULL,"
        " host INTEGER NOT NULL, opened_at REAL NOT NULL, symptom TEXT NOT NULL,"
        " since REAL NOT NULL, seen TEXT NOT NULL, pages INTEGER NOT NULL,"
        " checked_at REAL NOT NULL, believed_at REAL, closed_at REAL)",
        "CREATE TABLE checkup (site INTEGER NOT NULL, host INTEGER NOT NULL,"
        " PRIMARY KEY (site, host)) WITHOUT ROWID",
        "ALTER TABLE site ADD COLUMN unreviewed BOOLEAN NOT NULL DEFAULT FALSE",
        "CREATE TABLE certificate (origin TEXT PRIMARY KEY, expires_at REAL NOT NULL,"
        " warn_at REAL NOT NULL, seen_at REAL NOT NULL) WITHOUT ROWID",
        "CREATE TABLE alert (id INTEGER PRIMARY KEY, site INTEGER NOT NULL,"
        " site_name TEXT NOT NULL, kind TEXT NOT NULL, incident INTEGER, opened_at REAL NOT NULL,"
        " closed_at REAL, severity TEXT NOT NULL, pages INTEGER NOT NULL, rank REAL NOT NULL,"
        " headline TEXT NOT NULL, details TEXT NOT NULL, ending TEXT,"
        " most_pages INTEGER NOT NULL, worst TEXT NOT NULL, grown_at REAL NOT NULL,"
        " held_at REAL, held_until REAL,"
        " first_news INTEGER NOT NULL, news INTEGER NOT NULL, news_at REAL NOT NULL,"
        " news_pages INTEGER NOT NULL)",
        "CREATE TABLE alert_url (site INTEGER NOT NULL, kind TEXT NOT NULL, url INTEGER NOT NULL,"
        " is_new BOOLEAN NOT NULL DEFAULT TRUE, minor_links INTEGER,"
        " PRIMARY KEY (site, kind, url)) WITHOUT ROWID",
        "CREATE TABLE baseline (site INTEGER PRIMARY KEY, version INTEGER NOT NULL,"
        " due_at REAL, reading INTEGER, coverage INTEGER, whole_at REAL, robots BLOB,"
        " sitemaps TEXT)",
        "CREATE TABLE recipient (address TEXT NOT NULL, site INTEGER NOT NULL,"
        " since INTEGER NOT NULL, told INTEGER NOT NULL, PRIMARY KEY (address, site))"
        " WITHOUT ROWID",
    ],
    8: [
        "DROP INDEX link_edge",
        "ALTER TABLE link RENAME TO block_link",
        "ALTER TABLE block_link RENAME COLUMN source TO block",
        "CREATE TABLE shared_block (id INTEGER PRIMARY KEY)",
        "CREATE TABLE page_block (source INTEGER NOT NULL, block INTEGER NOT NULL,"
        " place INTEGER NOT NULL, line INTEGER NOT NULL, PRIMARY KEY (source, block, place))"
        " WITHOUT ROWID",
        "INSERT INTO page_block SELECT DISTINCT block, block, 0, 0 FROM block_link",
        "CREATE INDEX page_block_use ON page_block (block, source)",
        _format_8_on_postgresql,
    ],
}
OLDEST_FORMAT, FORMAT_VERSION = 3, max(MIGRATIONS)

TABLES = """
CREATE TABLE site (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL,                  -- The first prefix of its scope, as its name.
    record TEXT NOT NULL,               -- JSON: see index.sites.SiteRecord.
    version INTEGER NOT NULL DEFAULT 0, -- Of the record, by the counter `sites`.
    slots TEXT,                         -- JSON: see freshness.evidence.
    lookout TEXT,                       -- JSON: see freshness.schedule.DeployDetector.
    trust TEXT,                         -- JSON: see freshness.lastmod.Trust.
    lead REAL NOT NULL DEFAULT 0,       -- See index.plans.
    pass_open BOOLEAN NOT NULL DEFAULT FALSE,   -- A pass was begun and not finished.
    dirty BOOLEAN NOT NULL DEFAULT FALSE,       -- Its graph changed since the last graph pass.
    unranked BOOLEAN NOT NULL DEFAULT FALSE,    -- And since it was last ranked.
    unreviewed BOOLEAN NOT NULL DEFAULT FALSE   -- And since its alerts were last reviewed.
);

CREATE TABLE host (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL UNIQUE,
    not_before REAL NOT NULL DEFAULT 0, -- It asked for a pause that outlasted the run.
    problem TEXT,                       -- Why its URLs were left in the queue.
    robots BLOB,                        -- Its robots.txt, as last read,
    robots_applied BLOB                 -- and as the last graph pass had it.
);

CREATE TABLE url (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    site INTEGER,                       -- Null outside every scope.
    host INTEGER,                       -- Null until it is first admitted.
    state TEXT NOT NULL,
    reason TEXT,
    refused BOOLEAN NOT NULL,           -- Skipped by scope or limits, and not by a visit.
    priority REAL,                      -- Its place in the queue, lowest first; else null.
    role INTEGER NOT NULL,              -- See models.Role.
    depth INTEGER NOT NULL,             -- Kept when no path is left, so that traps stay bounded.
    reached BOOLEAN NOT NULL DEFAULT TRUE, -- Whether a path from a start URL leads here.
    is_pinned BOOLEAN NOT NULL DEFAULT FALSE,   -- A list named it, so it needs no link to stay.
    hops INTEGER NOT NULL,              -- Redirects in a row that led here.
    judged_as INTEGER NOT NULL DEFAULT 0,   -- See crawl.store.catalog.
    redirect_to INTEGER,
    duplicate_of INTEGER,
    status INTEGER,
    error TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    published INTEGER NOT NULL DEFAULT 0,   -- See index.feed.Published.
    response_time REAL,
    first_seen REAL NOT NULL,
    fetched_at REAL,
    changed_at REAL,
    fresh_at REAL,                      -- When its content was new, as far as can be told.
    failing_since REAL,
    unreached_since REAL,
    action TEXT,                        -- What a link to it says that it does, such as signing out.
    barred_by TEXT,                     -- The rule of robots.txt that bars the agent of --judge-as.
    signals TEXT,                       -- See crawl.changes.signals.
    published_digest INTEGER,           -- A file's `file_digest`, as the feed last knew it.
    redirected_at REAL                  -- Since when a published page has redirected for now.
);
CREATE INDEX url_queue ON url (host, priority, id) WHERE priority IS NOT NULL;
CREATE INDEX url_site ON url (site, state, id);
CREATE INDEX url_redirect ON url (redirect_to) WHERE redirect_to IS NOT NULL;
CREATE INDEX url_start ON url (id) WHERE depth = 0;
CREATE INDEX url_failing ON url (site) WHERE failing_since IS NOT NULL;
CREATE INDEX url_barred ON url (site) WHERE barred_by IS NOT NULL;
CREATE INDEX url_twin ON url (duplicate_of) WHERE duplicate_of IS NOT NULL;

-- One row for each `ok` URL. Validators live here, so they are kept only with their body.
CREATE TABLE page (
    url INTEGER PRIMARY KEY,
    status INTEGER NOT NULL,
    content_type TEXT,
    size INTEGER,
    etag TEXT,
    last_modified TEXT,
    digest INTEGER,                     -- Null unless it is HTML with a stored body.
    parsed_with INTEGER,                -- -1 while its body waits to be parsed.
    claimed_until REAL,                 -- By the worker that is parsing it.
    is_marked BOOLEAN,                  -- Whether its markup or the user says where its content is.
    problem TEXT,
    links INTEGER NOT NULL DEFAULT 0,
    title TEXT,                         -- From here on, see parse.facts.Facts.
    description TEXT,
    h1 TEXT,
    canonical TEXT,
    noindex BOOLEAN NOT NULL DEFAULT FALSE,
    dated_at REAL,
    lang TEXT,
    words INTEGER,
    fingerprint INTEGER,
    agent_noindex BOOLEAN NOT NULL DEFAULT FALSE,
    expires_at REAL,
    is_alternate BOOLEAN NOT NULL DEFAULT FALSE,
    forwards_to TEXT,
    is_not_found BOOLEAN NOT NULL DEFAULT FALSE,
    file_digest INTEGER
);
CREATE INDEX page_expiry ON page (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX page_unparsed ON page (url) WHERE parsed_with < 0;

CREATE TABLE rank (url INTEGER PRIMARY KEY, rank REAL NOT NULL, content_rank REAL NOT NULL);

-- A URL's last 2xx answer, which outlives its `page` row.
CREATE TABLE response (
    url INTEGER PRIMARY KEY,
    headers TEXT NOT NULL,
    body BLOB                           -- See index.responses.
);

CREATE TABLE dictionary (id INTEGER PRIMARY KEY, site INTEGER NOT NULL, content BLOB NOT NULL);

-- Shared by the links that are worded alike. Equal rows may recur: no index looks them up.
CREATE TABLE label (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    rel TEXT NOT NULL,
    href TEXT NOT NULL,
    text TEXT NOT NULL
);

-- See crawl.store.links for this table and the next two. They are read through the views `link`
-- and `inlink`, which index.views describes.
CREATE TABLE block_link (
    block INTEGER NOT NULL,
    place INTEGER NOT NULL,             -- See models.Links.
    target INTEGER,                     -- Null where the address is invalid.
    label INTEGER NOT NULL,
    line INTEGER NOT NULL,              -- 0 if unknown.
    in_content BOOLEAN NOT NULL,
    edge INTEGER NOT NULL,              -- Its role; 0 if the block has an earlier such link.
    PRIMARY KEY (block, place)
) WITHOUT ROWID;

CREATE TABLE shared_block (id INTEGER PRIMARY KEY);

CREATE TABLE page_block (
    source INTEGER NOT NULL,
    block INTEGER NOT NULL,
    place INTEGER NOT NULL,             -- These two are added to those of the block's links.
    line INTEGER NOT NULL,
    PRIMARY KEY (source, block, place)
) WITHOUT ROWID;
CREATE INDEX page_block_use ON page_block (block, source);

-- A visit that awaits change detection, with the response that it replaced, if it did.
CREATE TABLE observation (url INTEGER PRIMARY KEY, at REAL NOT NULL, headers TEXT, body BLOB);
CREATE INDEX observation_order ON observation (at);

-- See freshness.schedule.Plan. A URL that has never answered well has no TTL.
CREATE TABLE plan (
    url INTEGER PRIMARY KEY,
    site INTEGER,
    ttl INTEGER,
    planned_at REAL,
    visited_at REAL NOT NULL,
    due_at REAL NOT NULL,               -- By its site's clock.
    earliest REAL NOT NULL,
    hub REAL NOT NULL,
    history TEXT NOT NULL
);
CREATE INDEX plan_due ON plan (site, due_at, earliest);
CREATE INDEX plan_visited ON plan (site, visited_at);

-- It holds URLs as text, since it outlives their rows.
CREATE TABLE change (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    "to" TEXT,
    details TEXT                        -- JSON: each signal that changed, before and after.
);
CREATE INDEX change_url ON change (url);

CREATE TABLE revision (
    url INTEGER NOT NULL,
    change INTEGER NOT NULL,
    at REAL NOT NULL,
    edits BLOB NOT NULL,                -- JSON, in Zstandard.
    PRIMARY KEY (url, change)
);

-- A site's bad day on one host. See index.incidents.
CREATE TABLE incident (
    id INTEGER PRIMARY KEY,
    site INTEGER NOT NULL,
    host INTEGER NOT NULL,
    opened_at REAL NOT NULL,
    symptom TEXT NOT NULL,              -- See freshness.diagnosis.Symptom.
    since REAL NOT NULL,                -- When that symptom began. The hold runs from here.
    seen TEXT NOT NULL,                 -- A clause, such as "8 of 8 pages tried answer 404".
    pages INTEGER NOT NULL,             -- That were stored when it opened.
    checked_at REAL NOT NULL,
    believed_at REAL,
    closed_at REAL
);

-- The sites that wait for a look at their robots.txt and a few pages.
CREATE TABLE checkup (
    site INTEGER NOT NULL,
    host INTEGER NOT NULL,
    PRIMARY KEY (site, host)
) WITHOUT ROWID;

-- A TLS certificate, as last read. See alerts.queries.evidence.
CREATE TABLE certificate (
    origin TEXT PRIMARY KEY,
    expires_at REAL NOT NULL,
    warn_at REAL NOT NULL,
    seen_at REAL NOT NULL
) WITHOUT ROWID;

-- See alerts.queries.store for this table and the next three.
CREATE TABLE alert (
    id INTEGER PRIMARY KEY,
    site INTEGER NOT NULL,
    site_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    incident INTEGER,
    opened_at REAL NOT NULL,
    closed_at REAL,
    severity TEXT NOT NULL,
    pages INTEGER NOT NULL,
    rank REAL NOT NULL,
    headline TEXT NOT NULL,
    details TEXT NOT NULL,
    ending TEXT,
    most_pages INTEGER NOT NULL,
    worst TEXT NOT NULL,
    grown_at REAL NOT NULL,
    held_at REAL,
    held_until REAL,
    first_news INTEGER NOT NULL,
    news INTEGER NOT NULL,
    news_at REAL NOT NULL,
    news_pages INTEGER NOT NULL
);

-- The URLs of a site's open alert of a kind: pages that were lost, or targets that are broken.
CREATE TABLE alert_url (
    site INTEGER NOT NULL,
    kind TEXT NOT NULL,
    url INTEGER NOT NULL,
    is_new BOOLEAN NOT NULL DEFAULT TRUE,   -- False for a broken target that is no news.
    minor_links INTEGER,                -- How many link to it. Null if an important page does.
    PRIMARY KEY (site, kind, url)
) WITHOUT ROWID;

CREATE TABLE baseline (
    site INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    due_at REAL,
    reading INTEGER,
    coverage INTEGER,
    whole_at REAL,
    robots BLOB,
    sitemaps TEXT
);

CREATE TABLE recipient (
    address TEXT NOT NULL,              -- A digest: the address itself is a credential.
    site INTEGER NOT NULL,
    since INTEGER NOT NULL,             -- The last news before it was added,
    told INTEGER NOT NULL,              -- and the last that it has been sent.
    PRIMARY KEY (address, site)
) WITHOUT ROWID;

CREATE TABLE run (
    id INTEGER PRIMARY KEY,
    started_at REAL NOT NULL,
    finished_at REAL,
    fetched INTEGER NOT NULL DEFAULT 0,
    stopped_because TEXT,
    not_modified INTEGER NOT NULL DEFAULT 0
);

-- The files in which a site lists its URLs. An index or a redirect is the parent of others.
CREATE TABLE sitemap (
    id INTEGER PRIMARY KEY,
    site INTEGER NOT NULL,
    url TEXT NOT NULL,
    host INTEGER NOT NULL,
    parent INTEGER,
    level INTEGER NOT NULL,
    is_guess BOOLEAN NOT NULL,          -- Nothing names it, so it may well not exist.
    is_queued BOOLEAN NOT NULL DEFAULT TRUE,
    lastmod TEXT,                       -- As its parent gives it.
    kind TEXT,                          -- Null until it has been read.
    status INTEGER,
    error TEXT,
    etag TEXT,
    last_modified TEXT,
    digest INTEGER,
    scope TEXT,                         -- The site's, as it was when the file was read.
    outside INTEGER NOT NULL DEFAULT 0, -- Entries that the scope does not hold.
    first_outside TEXT,
    fetched_at REAL,
    ttl REAL,
    due_at REAL,
    UNIQUE (site, url)
);
CREATE INDEX sitemap_queue ON sitemap (host) WHERE is_queued;

CREATE TABLE listing (
    sitemap INTEGER NOT NULL,
    url INTEGER NOT NULL,
    line INTEGER,
    lastmod TEXT,
    changefreq TEXT,
    PRIMARY KEY (sitemap, url)
) WITHOUT ROWID;
CREATE INDEX listing_url ON listing (url);

-- See freshness.lastmod.LastmodRecord. It stays as a URL moves from one file to another.
CREATE TABLE dating (
    url INTEGER PRIMARY KEY,
    lastmod REAL NOT NULL,
    span INTEGER NOT NULL,
    claim INTEGER NOT NULL,
    since REAL NOT NULL
);
CREATE INDEX dating_claim ON dating (claim) WHERE claim > 0;

-- One request to a search engine. No key is ever stored.
CREATE TABLE submission (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    route TEXT NOT NULL,
    endpoint TEXT NOT NULL,             -- Without its query.
    sitemap TEXT NOT NULL,
    urls INTEGER NOT NULL,
    status INTEGER,
    error TEXT,                         -- Null if it was accepted.
    change INTEGER                      -- The last row of the change feed that it covered.
);

-- See index.leases. Only PostgreSQL has rows in these, and their times are by its clock.
CREATE TABLE worker (
    id INTEGER PRIMARY KEY,
    expires REAL NOT NULL,
    stages TEXT NOT NULL,
    is_leader BOOLEAN NOT NULL,
    is_fetching BOOLEAN NOT NULL DEFAULT FALSE,
    wants INTEGER NOT NULL DEFAULT 0    -- How many more hosts it would take.
);

CREATE TABLE lease (
    host INTEGER PRIMARY KEY,
    worker INTEGER,
    is_set_aside BOOLEAN NOT NULL DEFAULT FALSE,
    gap REAL NOT NULL DEFAULT 0,        -- The pause that the next holder owes the host.
    freed_at REAL NOT NULL DEFAULT 0
);
CREATE INDEX lease_worker ON lease (worker);

CREATE TABLE exported (                 -- See index.ledger.
    selection TEXT NOT NULL,
    url TEXT NOT NULL,
    source TEXT,
    digest TEXT,
    due_until INTEGER NOT NULL,
    PRIMARY KEY (selection, url)
) WITHOUT ROWID;

CREATE TABLE counter (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
"""
