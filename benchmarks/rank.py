"""Rank a generated site of a million pages, and compare the solver with networkx and igraph."""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from measure import measure, print_table

LINKS_PER_PAGE = 20
NETWORKX_PAGES = 100_000  # It needs gigabytes for more.


def generate(pages: int) -> tuple[Any, Any]:
    """Half of each page's links go to its neighbours, and half favour a few popular pages."""
    import numpy as np

    chance, half = np.random.default_rng(1), LINKS_PER_PAGE // 2
    source = np.arange(pages)[:, None]
    near = (source + chance.integers(-200, 200, (pages, half))) % pages
    popular = (pages * chance.random((pages, half)) ** 4).astype(np.int64)
    return source.repeat(LINKS_PER_PAGE), np.hstack([near, popular]).ravel()


def write_index(path: Path, pages: int) -> None:
    """Fill the private tables directly: crawling this many pages would take an hour."""
    import numpy as np

    from freshmap.index import sites
    from freshmap.index.engine.sqlite import connected
    from freshmap.models import LINKS_OF_AN_ELEMENT, Role

    sources, targets = generate(pages)
    with connected(path, "create") as db, db.transaction():
        site = sites.add(db, sites.SiteRecord(["http://site.test/0"], "http://site.test/"))
        db.execute(
            "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT ?)"
            " INSERT INTO url (id, url, site, state, refused, role, depth, hops, first_seen)"
            " SELECT i + 1, 'http://site.test/' || i, ?, 'ok', 0, ?, 1, 0, 0 FROM n",
            (pages, site, Role.PAGE),
        )
        db.execute("INSERT INTO page (url, status, digest) SELECT id, 200, id FROM url")
        db.execute("INSERT INTO page_block SELECT id, id, 0, 0 FROM url")
        for part in np.array_split(np.arange(len(sources)), 100):
            nth, one = part % LINKS_PER_PAGE, np.ones_like(part)
            place = (nth + 1) * LINKS_OF_AN_ELEMENT
            rows = [sources[part] + 1, place, targets[part] + 1, one, one, nth % 2, one * Role.VOTE]
            db.insert_flat("block_link", len(rows), np.column_stack(rows).ravel().tolist())
        db.build_inlinks()


def solve(peer: str, pages: int) -> None:
    """Print the CPU seconds of both solvers on graphs already built, and how far they differ."""
    import numpy as np
    from scipy import sparse

    from freshmap.rank import large

    sources, targets = generate(pages)
    edges = sparse.csr_array((sources != targets, (targets, sources)), shape=(pages, pages))
    edges.eliminate_zeros()
    rows = targets.reshape(pages, LINKS_PER_PAGE)
    with large.spooled(range(pages), (), (",".join(map(str, x.tolist())) for x in rows)) as spool:
        began = time.process_time()
        ours = large.pagerank(spool)
        our_seconds = time.process_time() - began
    if peer == "igraph":
        import igraph

        graph = igraph.Graph(pages, np.column_stack(edges.T.nonzero()), directed=True)
        began = time.process_time()
        theirs = graph.pagerank()
    else:
        import networkx

        graph = networkx.from_scipy_sparse_array(edges.T, create_using=networkx.DiGraph)
        began = time.process_time()
        theirs = list(networkx.pagerank(graph, tol=large.TOLERANCE / pages, max_iter=999).values())
    print(json.dumps([our_seconds, time.process_time() - began, np.abs(ours - theirs).sum()]))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--step", help="internal: run one step in a process of its own")
    args = parser.parse_args()
    if args.step == "write":
        return write_index(Path("freshmap.db"), args.pages)
    if args.step:
        return solve(args.step, args.pages)

    def step(name: str, pages: int, folder: str) -> str:
        command = [sys.executable, Path(__file__).resolve(), "--step", name, "--pages", str(pages)]
        return subprocess.check_output(command, cwd=folder, text=True)

    with TemporaryDirectory() as folder:
        step("write", args.pages, folder)
        cost, _ = measure([sys.executable, "-m", "freshmap", "rank", "--limit", "1"], Path(folder))
        print(
            f"freshmap rank, {args.pages:,} pages and {args.pages * LINKS_PER_PAGE:,} links:"
            f" {cost.cpu_seconds:.0f} s of CPU, {cost.peak_bytes / 1e6:.0f} MB at the peak\n"
        )
        rows = []
        for peer, pages in ("igraph", args.pages), ("networkx", min(args.pages, NETWORKX_PAGES)):
            ours, theirs, distance = json.loads(step(peer, pages, folder))
            figures = f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}", f"{distance:.0e}"
            rows.append([peer, f"{pages:,}", *figures])
    return print_table(["Peer", "Pages", "Our CPU s", "Its CPU s", "Ratio", "L1 distance"], rows)


if __name__ == "__main__":
    main()
