"""Generate two labelled sites for testing change detection.

    python benchmarks/own_sites OUT [--seed N]

Writes OUT/<site>/v0 to v3, labels.json and edits.json. Every step edits about ten documents.
Besides that, v1 is a new build, v2 adds and removes pages, and v3 has a new theme.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Iterator
from copy import deepcopy
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from types import ModuleType

import forum
import forum_theme
import newsroom
import newsroom_theme
from edits import Editor
from model import Document, Listing, Page
from prose import choices, slug
from visit import START, Visit, clock

Renderer = Callable[[Page, Visit], str]
Snapshot = dict[str, tuple[Page, str]]

SITES = {"newsroom": (newsroom, newsroom_theme.render), "forum": (forum, forum_theme.render)}
DOCUMENTS = 40
EDITS = choices(
    "table_cell, number, link_target, image, reorder, word, title, paragraph_added, "
    "sentence_deleted, notice, notice"
)


def publish(site: ModuleType, rng: Random, documents: list[Document], when: datetime) -> None:
    """Add a document with a title of its own, taking the sections in turn."""
    taken = {slug(doc.title) for doc in documents}
    section = site.SECTIONS[len(documents) % len(site.SECTIONS)]
    while True:
        document = site.document(rng, site.VOCABULARY.title(rng), section, when)
        if slug(document.title) not in taken and all(d.path != document.path for d in documents):
            documents.append(document)
            return


def history(site: ModuleType, rng: Random) -> Iterator[tuple[list[Document], dict[str, str]]]:
    """Yield each version's documents, and the edits that led to it."""
    documents = [site.document(rng, title, None, START) for title in site.STANDING_PAGES]
    for age in range(DOCUMENTS, 0, -1):
        publish(site, rng, documents, START - timedelta(hours=9 * age, minutes=rng.randrange(60)))
    yield documents, {}
    for version, notice in enumerate(site.NOTICES, 1):
        documents = deepcopy(documents)
        editor = Editor(rng, site.VOCABULARY, clock(version), notice)
        edits = editor.apply(documents, EDITS + site.EXTRA_EDITS)
        if version == 2:
            untouched = [doc for doc in documents if doc.section and doc.path not in edits]
            for hours in (12, 8, 4):
                publish(site, rng, documents, clock(version) - timedelta(hours=hours))
            for document in rng.sample(untouched, 2):
                documents.remove(document)
        yield documents, edits


def label(path: str, before: Snapshot, after: Snapshot) -> str:
    """Compare two versions of a page: by its model first, and only then by its bytes."""
    if path not in before:
        return "new"
    if path not in after:
        return "gone"
    (old, old_html), (new, new_html) = before[path], after[path]
    if old != new:
        return "content"
    if _reply_counts(old) != _reply_counts(new):
        return "either"
    return "same" if old_html == new_html else "template"


def _reply_counts(page: Page) -> list[int]:
    return [entry.replies for entry in page.entries] if isinstance(page, Listing) else []


def write_version(folder: Path, snapshot: Snapshot) -> None:
    """Replace a version's folder, so that no page from another seed lingers."""
    if folder.exists():
        shutil.rmtree(folder)
    for path, (_, html) in snapshot.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(html.encode())


def generate(folder: Path, site: ModuleType, render: Renderer, seed: str) -> None:
    """Write one site's versions, labels and edits."""
    labels: dict[str, dict[str, str]] = {}
    kinds: dict[str, dict[str, str]] = {}
    before: Snapshot = {}
    for version, (documents, edits) in enumerate(history(site, Random(seed))):
        name = f"v{version}"
        after = {
            page.path: (page, render(page, Visit(seed, version, page.path, documents)))
            for page in [*documents, *site.listings(documents)]
        }
        write_version(folder / name, after)
        if before:
            labels[name] = {path: label(path, before, after) for path in sorted(before | after)}
            changed = [path for path, value in labels[name].items() if value == "content"]
            kinds[name] = {path: edits.get(path, "listing") for path in changed}
        before = after
    for filename, data in (("labels.json", labels), ("edits.json", kinds)):
        (folder / filename).write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Generate labelled sites for change detection.")
    parser.add_argument("out", type=Path, help="folder to write the sites into")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for name, (site, render) in SITES.items():
        generate(args.out / name, site, render, f"{name}/{args.seed}")


if __name__ == "__main__":
    main()
