"""The web view's background jobs. Each is a process of its own, and writes a snapshot."""

import json
import os
import sys
from pathlib import Path

from freshmap.api import index as api
from freshmap.errors import FreshmapError
from freshmap.index.engine.connect import connected
from freshmap.sitemaps.write.queries import site_names
from freshmap.web.queries import figures, findings, nodes, snapshot
from freshmap.web.queries.snapshot import Snapshot


def count(index: api.Index, out: Snapshot, now: float) -> None:
    from freshmap.index import documents
    from freshmap.rank import queries
    from freshmap.web.coverage import sitemap_coverage
    from freshmap.web.folders import Tree

    with connected(index.path, "read") as db:
        figures.store(out, figures.counts(db, now), documents.left_out(db))
        nodes.create(out)
        for site, name in site_names(db).items():
            figures.store_coverage(out, site, *sitemap_coverage(db, site, name, now))
            tree, aliases = Tree(nodes.mapped(db, site, now)), dict(queries.aliases(db, site))
            edges = tree.edges(queries.votes(db, site, content=False), aliases)
            nodes.store(out, site, tree.nodes(), edges)


def audit(index: api.Index, out: Snapshot, now: float) -> None:
    with findings.storing(out):
        for site in dict.fromkeys(index.status().sites):
            try:  # An old version in the settings would make this a comparison.
                findings.store(out, site, index.audit(site=site, against=""))
            except FreshmapError as error:
                if type(error) is not FreshmapError:
                    raise
                findings.store_failure(out, site, str(error))  # The other sites may have worked.


def compare(
    index: api.Index,
    out: Snapshot,
    now: float,
    against: str | None,
    old_base_url: str | None,
    site: str | None,
) -> None:
    # Serving writes no file, whatever the settings ask of `audit`.
    report = index.audit(
        against=against, old_base_url=old_base_url, site=site, write_redirects="default"
    )
    with findings.storing(out):
        findings.store(out, report.sites[0], report)


def main() -> None:
    """Run one job. Its arguments come on stdin, as an index's address may hold a password."""
    name, location, path, now, options = json.load(sys.stdin)
    if hasattr(os, "nice"):
        os.nice(5)  # Requests and crawls come first.
    job = {"count": count, "audit": audit, "compare": compare}[name]
    try:
        with snapshot.writing(Path(path)) as out:
            job(api.open(location, clock=lambda: now), out, now, *options)  # type: ignore[operator]
    except FreshmapError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
