"""Score `freshmap audit --against`: what it finds lost, the successors it names, and its cost.

    python benchmarks/compare.py histories ARCHIVE... | moves [--seed N] | cost

- histories: the lost pages and anchors between real versions, beside those of a short script.
- moves: a manual has a tenth of its pages moved and edited. nginx is then given the written rules.
- cost: the JDK manual against a copy in which every page differs, beside a crawl of each.
"""

import csv
import json
import random
import re
import socket
import subprocess
import sys
import tarfile
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urljoin, urlsplit

from measure import measure, print_table
from selectolax.lexbor import LexborHTMLParser

FRESHMAP = [sys.executable, "-m", "freshmap"]
DOCS = Path("/usr/share/doc")
MANUALS = {"Python": DOCS / "python3.11/html", "PostgreSQL": DOCS / "postgresql-doc-15/html"}
JDK = DOCS / "openjdk-17-jre-headless/api"
MOVED_MODULE = "java.management/"
NGINX = """
daemon off; master_process off; pid {here}/pid; error_log stderr crit; events {{}}
http {{
    types {{ text/html html; }} access_log off;
    client_body_temp_path {here}; proxy_temp_path {here}; fastcgi_temp_path {here};
    uwsgi_temp_path {here}; scgi_temp_path {here};
    server {{ listen 127.0.0.1:{port}; root {root}; {rules} }}
}}
"""


@contextmanager
def nginx(root: Path, rules: Path | None = None) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as here:
        included = f"include {rules};" if rules else ""
        conf = Path(here, "conf")
        conf.write_text(NGINX.format(here=here, port=port, root=root, rules=included))
        with subprocess.Popen(["nginx", "-e", "stderr", "-c", conf]) as server:
            while server.poll() is None and not Path(here, "pid").exists():
                time.sleep(0.02)
            try:
                yield f"http://127.0.0.1:{port}/"
            finally:
                server.terminate()


def compare(work: Path, new: object, old: object, *flags: str) -> list[dict]:
    command = [*FRESHMAP, "audit", str(new), "--against", str(old), "--format", "json", *flags]
    return json.loads(measure(command, work, 1)[1])


def read_map(path: Path) -> list[tuple[str, str]]:
    with path.open(encoding="utf-8") as file:
        return [(row["old"], row["new"]) for row in csv.DictReader(file)]


def read_pages(root: Path) -> dict[str, str]:
    files = (file for file in sorted(root.rglob("*.html")) if file.is_file())
    return {x.relative_to(root).as_posix(): x.read_text("utf-8", "replace") for x in files}


def write_pages(root: Path, pages: dict[str, str]) -> Path:
    for name, html in pages.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(html, "utf-8")
    return root


def file_of(url: str, files: dict[str, str]) -> str:
    path = unquote(urlsplit(url).path)[1:]
    return next((x for x in (path, f"{path}index.html", f"{path}.html") if x in files), path)


def expected_losses(old: dict[str, str], new: dict[str, str], content: str) -> set[str]:
    """Files that are gone, and anchors gone from the content: all but counters such as cb17."""
    lost = old.keys() - new.keys()
    for name in old.keys() & new.keys():
        before, after = LexborHTMLParser(old[name]), LexborHTMLParser(new[name])
        kept = {x.attrs.get(key) for x in after.css("[id], a[name]") for key in ("id", "name")}
        before.strip_tags(["button"])
        for node in (x for root in before.css(content) for x in root.css("[id], a[name]")):
            anchor = node.attrs.get("id") or node.attrs.get("name")
            is_heading = re.fullmatch(r"h\d|dt|a|section", node.tag)
            is_counter = re.search(r"(?<!\d)\d{1,3}$", anchor or "") and not is_heading
            if anchor and anchor not in kept and not is_counter:
                lost.add(f"{name}#{anchor}")
    return lost


def score_history(work: Path, archive: Path) -> list[str]:
    with tarfile.open(archive) as packed:
        packed.extractall(work, filter="data")
    site = next(work.rglob("selectors.json")).parent
    content = json.loads((site / "selectors.json").read_text())["select"]
    versions, expected, found = sorted(site.glob("v[0-9]")), set(), set()
    for old, new in pairwise(versions):
        files = read_pages(old)
        expected |= {(old.name, x) for x in expected_losses(files, read_pages(new), content)}
        for finding in compare(work, new, old):
            if finding["code"] in ("lost-page", "lost-anchor"):
                anchor = finding["message"].partition(" #")[2] * (finding["code"] == "lost-anchor")
                found.add((old.name, file_of(finding["url"], files) + f"#{anchor}" * bool(anchor)))
    for version, loss in sorted(expected ^ found):
        who = "freshmap" if (version, loss) in found else "the script"
        print(f"Only {who}: {site.name} {version} {loss}", file=sys.stderr)
    anchors = sum("#" in loss for _, loss in expected)
    itself = compare(work, versions[-1], versions[-1])
    figures = len(expected) - anchors, anchors, len(expected ^ found), len(itself)
    return [site.name, *map(str, figures)]


def edited(html: str, chance: random.Random) -> str:
    """Change one word in twenty, drop a paragraph and add one. Half the pages get new headings."""

    def reword(text: re.Match[str]) -> str:
        return re.sub(
            r"\b[a-z]{3,}\b(?!;)", lambda x: x[0][::-1] if chance.random() < 0.05 else x[0], text[0]
        )

    head, mark, body = html.partition("<body")
    body = re.sub(r"(?<=>)[^<]+", reword, body)
    paragraphs = [x for x in re.findall(r"(?s)<p>.*?</p>", body) if " id=" not in x]
    if len(paragraphs) > 3:
        added = "<p>This page was moved when the manual was reorganised for the new release.</p>"
        body = body.replace(chance.choice(paragraphs), added, 1)
    html = head + mark + body
    return re.sub(r"<(?:title|h1)[^>]*>", r"\g<0>Guide: ", html) if chance.random() < 0.5 else html


def reorganised(pages: dict[str, str], moves: dict[str, str], seed: int) -> dict[str, str]:
    """Move and edit some pages, and correct every link to them."""
    chance, new = random.Random(seed), {}
    for name, html in pages.items():

        def relink(link: re.Match[str], name: str = name) -> str:
            path = urljoin(f"/{name}", link[1])[1:]
            return f'href="/{moves.get(path, path)}'

        html = re.sub(r'href="([^":#?]+\.html)', relink, html)
        new[moves.get(name, name)] = edited(html, chance) if name in moves else html
    return new


def score_moves(work: Path, name: str, seed: int, deletes: bool) -> list[str]:
    pages, chance = read_pages(MANUALS[name]), random.Random(seed)
    chosen = chance.sample(sorted(pages.keys() - {"index.html"}), len(pages) // 10 * (1 + deletes))
    moved, deleted = chosen[: len(pages) // 10], chosen[len(pages) // 10 :]
    moves = {page: f"n{chance.randrange(9)}/{chance.getrandbits(40):x}.html" for page in moved}
    kept = {page: html for page, html in pages.items() if page not in deleted}
    old = write_pages(work / "old", pages)
    new = write_pages(work / "new", reorganised(kept, moves, seed))
    compare(work, new, old, "--write-redirects", "map.csv")
    files = dict.fromkeys([*pages, *moves.values()], "")
    named = {file_of(x, files): file_of(y, files) for x, y in read_map(work / "map.csv")}
    right = sum(moves.get(page) == successor for page, successor in named.items())
    for page in sorted({*moves, *named}):
        if moves.get(page) != named.get(page):
            print(f"{'Wrong' if page in named else 'Missed'}: {page}", file=sys.stderr)
    errors = "" if deletes else errors_behind_nginx(work, new, old)
    figures = len(moved), len(deleted), f"{right} ({right / len(moved):.1%})", len(named) - right
    return [name, *map(str, (*figures, errors))]


def errors_behind_nginx(work: Path, new: Path, old: Path) -> int:
    compare(work, new, old, "--write-redirects", "redirects.conf")
    with nginx(new, work / "redirects.conf") as url:
        return sum(finding["severity"] == "error" for finding in compare(work, url, old))


def cost(work: Path) -> list[str]:
    """Every page of the copy differs, and those of one module are moved and edited."""
    moved = 0
    for file in JDK.rglob("*.html"):
        name = file.relative_to(JDK).as_posix()
        html = file.read_text("utf-8").replace("</body>", "<!-- Built again --></body>")
        if name.startswith(MOVED_MODULE):
            html, moved = html.replace(" the ", " this "), moved + 1
        name, html = (x.replace(MOVED_MODULE, "moved/") for x in (name, html))
        write_pages(work / "new", {name: html})
    with nginx(JDK) as old, nginx(work / "new") as new:
        crawls = [[*FRESHMAP, "crawl", x, "--index", f"{n}.db"] for n, x in enumerate((old, new))]
        audit = [*FRESHMAP, "audit", new, "--against", old, "--write-redirects", "map.csv"]
        both = measure(crawls[0], work)[0].cpu_seconds
        whole = measure(audit, work, 1)[0].cpu_seconds
        both += measure(crawls[1], work)[0].cpu_seconds
    rows = read_map(work / "map.csv")
    right = sum(x.replace(old + MOVED_MODULE, f"{new}moved/") == y for x, y in rows)
    figures = moved, right, len(rows) - right, f"{both:.1f}", f"{whole:.1f}", f"{whole / both:.2f}"
    return ["JDK", *map(str, figures)]


def in_scratch(score: Callable[..., list[str]], *arguments: object) -> list[str]:
    with TemporaryDirectory() as work:
        return score(Path(work), *arguments)


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("histories").add_argument("archives", nargs="+", type=Path)
    moves = parts.add_parser("moves")
    moves.add_argument("--manual", choices=MANUALS, default="Python")
    moves.add_argument("--seed", type=int, default=1)
    moves.add_argument("--delete", action="store_true", help="also delete a tenth of the pages")
    parts.add_parser("cost")
    args = parser.parse_args()
    if args.part == "histories":
        header = ["Site", "Lost pages", "Lost anchors", "Disagreements", "Against itself"]
        rows = [in_scratch(score_history, archive) for archive in args.archives]
    elif args.part == "moves":
        header = ["Manual", "Moved", "Deleted", "Right", "Wrong", "Errors behind nginx"]
        rows = [in_scratch(score_moves, args.manual, args.seed, args.delete)]
    else:
        header = ["Manual", "Moved", "Right", "Wrong", "Two crawls, s", "Comparison, s", "Ratio"]
        rows = [in_scratch(cost)]
    print_table(header, rows)


if __name__ == "__main__":
    main()
