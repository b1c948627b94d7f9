"""Check that `audit --sources` puts planted broken links on the lines that they were written on.

Each site is really built by its generator, which must be on the PATH. Every miss is printed. The
exit code is 1 if under 90% of a generator's links land on their line, or any on a wrong file.
"""

import contextlib
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import print_table
from planted_sites import BASE, GENERATORS, NAME, Plant, Site

import freshmap

CODES = ("broken-link", "broken-asset", "broken-anchor")
COLUMNS = ("Planted", "On their line", "Wrong line", "Wrong file", "Pages", "On their file")


def audit(site: Site, command: list[str]) -> list[freshmap.AuditFinding]:
    if not shutil.which(command[0]):
        sys.exit(f"{command[0]} is not on the PATH. See docs/reference/benchmarks.md.")
    built = subprocess.run(command, cwd=site.root, capture_output=True, text=True, check=False)
    if built.returncode:
        sys.exit(built.stdout + built.stderr)
    shutil.copytree(site.root / "public", site.root / "last-release")  # One more decoy.
    with contextlib.chdir(site.root):
        return list(freshmap.open("index.db").audit("public", base_url=BASE, sources="."))


def page_of(finding: freshmap.AuditFinding) -> str:
    return (finding.source_url or finding.url or "").removeprefix(BASE).removesuffix("index.html")


def score_links(site: Site, findings: Iterable[freshmap.AuditFinding]) -> Counter[str]:
    """A link is on a wrong file unless that file has it planted, and shows on the link's page."""
    totals, landed = Counter[str](), Counter[tuple[Plant, str]]()
    for finding in findings:
        names = NAME.findall(
            finding.message if finding.code == "broken-anchor" else finding.url or ""
        )
        if finding.code not in CODES or not names or (finding.source or "").startswith("public/"):
            continue
        found, page = Plant(names[-1], finding.source or "", finding.line or 0), page_of(finding)
        pages = site.pages.get(found.file, ())
        if not any(x[:2] == found[:2] for x in site.plants) or not (pages is None or page in pages):
            verdict = "Wrong file"
        elif found not in site.plants:
            verdict = "Wrong line"
        elif finding.region == "template" and pages and found.name in ("gone-1", "gone-2"):
            verdict = "Wrong file"  # A menu's link, put on a page that has the same one.
        else:
            landed[found, page] += 1
            continue
        totals[verdict] += 1
        print(f"{verdict}: {found}, of /{page}")
    for plant in sorted(missed := set(site.plants) - {plant for plant, _ in landed}):
        print(f"Not placed: {plant}")
    planted = len(set(site.plants))
    return totals + Counter({"Planted": planted, "On their line": planted - len(missed)})


def score_pages(site: Site, findings: Iterable[freshmap.AuditFinding]) -> Counter[str]:
    """No page has a description, so each has a finding that belongs on its source."""
    totals = Counter[str]()
    for finding in (x for x in findings if x.code == "missing-description"):
        source = site.source_of.get(page_of(finding))
        totals.update({"Pages": bool(source), "On their file": finding.source == source})
        if finding.source != source and not (finding.source or "").startswith("public/"):
            totals["Wrong file"] += 1
            print(f"Wrong file: {finding.source}, for /{page_of(finding)}")
    return totals


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="GENERATOR", help=", ".join(GENERATORS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3], help="a site for each")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the sites in this folder")
    args = parser.parse_args()
    results = {name: Counter[str]() for name in args.names or GENERATORS}
    with TemporaryDirectory() as scratch:
        for name, totals in results.items():
            for seed in args.seeds:
                site = Site(Path(args.keep or scratch, f"{name}-{seed}"), seed)
                findings = audit(site, GENERATORS[name](site))
                totals += score_links(site, findings) + score_pages(site, findings)
    rows = [(name, *(f"{x[column]:,}" for column in COLUMNS)) for name, x in results.items()]
    print_table(("Generator", *COLUMNS), rows)
    is_met = (
        x["On their line"] >= 0.9 * x["Planted"] and not x["Wrong file"] for x in results.values()
    )
    return int(not all(is_met))


if __name__ == "__main__":
    sys.exit(main())
