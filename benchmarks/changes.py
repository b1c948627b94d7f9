"""Score change detection on labelled versions of sites, beside three simpler signatures.

Each argument is an archive or a folder that holds SITE/v0, SITE/v1... and SITE/labels.json, which
gives each later version's pages as `content` or `template` (or `same`). Other labels are not
scored. freshmap crawls each version from a loopback server, as a user would. The script fails if
a version is taken for an incident.
"""

import hashlib
import json
import re
import sys
import tarfile
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from measure import no_incident, print_table
from selectolax.lexbor import LexborHTMLParser

import freshmap

Pages = dict[str, bytes]
Labels = dict[str, str]
FEW_PAGES = 3
PRICE = re.compile(rb"(&pound;|\$)(\d+)(?=\.\d\d)")


def read_site(folder: Path) -> tuple[list[Pages], list[Labels]]:
    labels = json.loads((folder / "labels.json").read_text())
    versions = [
        {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*.html")}
        for root in (folder / name for name in ["v0", *labels])
    ]
    return versions, list(labels.values())


@contextmanager
def serving(pages: Pages) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = pages.get(file_of(self.path.partition("?")[0][1:]))
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def file_of(path: str) -> str:
    return f"{path}index.html" if path.endswith("/") or not path else path


def detect(versions: list[Pages], at_once: int | None) -> Iterator[set[str]]:
    """Yield the files that freshmap finds changed at each step. Each run publishes for good."""
    served = dict(versions[0])
    with TemporaryDirectory() as folder, chdir(folder), serving(served) as url:
        index, cursor = freshmap.open(), 0
        index.crawl(url, exclude="*?*")
        for number, version in enumerate(versions[1:], 1):
            served.clear()
            served.update(version)
            with no_incident(index, f"Version {number}"):
                while not index.crawl(max_pages=at_once).complete:
                    pass
            changes = list(index.changes(after=cursor, kind="content"))
            cursor = max((change.id for change in changes), default=cursor)
            yield {file_of(change.url.removeprefix(url)) for change in changes}


def by_signature(sign: Callable[[bytes], object]) -> Callable[[list[Pages]], Iterator[set[str]]]:
    def changed(versions: list[Pages]) -> Iterator[set[str]]:
        signed = [{path: sign(body) for path, body in pages.items()} for pages in versions]
        for old, new in zip(signed, signed[1:], strict=False):  # noqa: RUF007
            yield {path for path in new if old.get(path) != new[path]}

    return changed


def visible_text(body: bytes) -> list[str]:
    tree = LexborHTMLParser(body)
    tree.strip_tags(["script", "style"])
    return tree.root.text(separator=" ").split()


def extracted_text(body: bytes) -> str | None:
    import trafilatura

    return trafilatura.extract(body, include_links=True, include_images=True)


METHODS: dict[str, Callable[[list[Pages]], Iterator[set[str]]]] = {
    "freshmap": lambda versions: detect(versions, None),
    f"freshmap, {FEW_PAGES} pages at a time": lambda versions: detect(versions, FEW_PAGES),
    "hash of the bytes": by_signature(lambda body: hashlib.sha256(body).digest()),
    "hash of the visible text": by_signature(visible_text),
}
if find_spec("trafilatura"):
    METHODS["hash of trafilatura's text"] = by_signature(extracted_text)


def judge(found: set[str], labels: Labels) -> Iterator[tuple[str, str]]:
    for path, label in labels.items():
        if label == "content":
            yield path, "hit" if path in found else "missed"
        elif label in ("template", "same") and path in found:
            yield path, "false alarm"


def f1(verdicts: Counter[str]) -> float:
    return 2 * verdicts["hit"] / max(verdicts.total() + verdicts["hit"], 1)


def every_price_raised(name: str, versions: list[Pages], labels: Labels) -> None:
    """Make the first step again, raising every price. Pages without one keep their labels."""
    raised = {
        path: PRICE.sub(lambda price: b"%s%d" % (price[1], int(price[2]) + 1), body)
        for path, body in versions[1].items()
    }
    priced = {path for path, body in raised.items() if body != versions[1][path]}
    if len(priced) * 2 > len(raised):
        for at_once in None, FEW_PAGES:
            [found] = detect([versions[0], raised], at_once)
            verdicts = Counter(
                v for _, v in judge(found, labels | dict.fromkeys(priced, "content"))
            )
            pace = f", {at_once} pages at a time" if at_once else ""
            print(f"Every price raised on {name}{pace}: F1 {f1(verdicts):.3f} {dict(verdicts)}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="+", type=Path, metavar="ARCHIVE|FOLDER")
    parser.add_argument("--errors", action="store_true", help="list freshmap's wrong answers")
    parser.add_argument("--alone", action="store_true", help="score only freshmap's full passes")
    args = parser.parse_args()
    scores: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for source in args.sites:
        with TemporaryDirectory() as unpacked:
            if source.is_file():
                with tarfile.open(source) as archive:
                    archive.extractall(unpacked, filter="data")
            folder = next(
                (Path(unpacked) if source.is_file() else source).rglob("labels.json")
            ).parent
            versions, steps = read_site(folder)
        print(f"Crawling {folder.name}", file=sys.stderr)
        for method, changed in list(METHODS.items())[: 1 if args.alone else None]:
            for step, (found, labels) in enumerate(zip(changed(versions), steps, strict=True), 1):
                for path, verdict in judge(found, labels):
                    scores[method][folder.name][verdict] += 1
                    if args.errors and verdict != "hit" and method.startswith("freshmap"):
                        print(f"{method}: {verdict}: {folder.name}/v{step}/{path}")
        if not args.alone:
            every_price_raised(folder.name, versions, steps[0])
    print("No version was taken for an incident.\n")
    print_table(
        ["F1", *scores["freshmap"], "All"],
        [
            [method, *(f"{f1(v):.3f}" for v in [*sites.values(), sum(sites.values(), Counter())])]
            for method, sites in scores.items()
        ],
    )


if __name__ == "__main__":
    main()
