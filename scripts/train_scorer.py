"""Train the scorer of passages, and write src/freshmap/parse/content/scorer.json.

Usage: python scripts/train_scorer.py PAGES.jsonl.zst [--all]    (needs lightgbm)

PAGES holds the development set of WCXB v1.0, the Web Content Extraction Benchmark by Murrough
Foley (CC BY 4.0): one JSON object a line, with `id`, `url`, `html`, and `content` as plain text.
A quarter of the hosts are held out, to score on. With --all they are trained on too.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit
from zlib import crc32

import lightgbm
import numpy as np
import zstandard

from freshmap.parse.content.features import measure
from freshmap.parse.content.selection import may_be_kept, read_page
from freshmap.parse.content.sure import sure_passages
from freshmap.parse.tree import read_document
from freshmap.settings import Settings

MODEL = Path(__file__).resolve().parents[1] / "src/freshmap/parse/content/scorer.json"
CREDIT = (
    "Trained on WCXB v1.0, the Web Content Extraction Benchmark, by Murrough Foley"
    " (https://github.com/Murrough-Foley/web-content-extraction-benchmark), CC BY 4.0"
)
TREES = 200
LIGHT = 2  # The weight of a passage that matters little.
PARAMETERS = dict(
    objective="cross_entropy",
    num_leaves=48,
    max_depth=7,
    learning_rate=0.07,
    feature_fraction=0.35,
    extra_trees=True,
    min_sum_hessian_in_leaf=20,
    lambda_l2=100,
    force_col_wise=True,
    num_threads=1,
    seed=0,
    verbose=-1,
)


def host_of(page):
    return (urlsplit(page["url"]).hostname or page["id"]).removeprefix("www.")


def is_held_out(page):
    return crc32(host_of(page).encode()) % 4 == 0


def words_of(text):
    return tuple(re.findall(r"\w+", text.lower()))


def triples(words):
    return list(zip(words, words[1:], words[2:], strict=False))


def shares_wanted(texts, content, is_in_region):
    """Return how much of each passage is in the labelled content. A text is a tuple of words."""
    wanted = words_of(content)
    runs, lines = set(triples(wanted)), set(map(words_of, content.splitlines()))
    # Runs reach across passages, so that a short one is told by its neighbours.
    flat = [word for text in texts for word in text]
    starts = np.array([run in runs for run in triples(flat)] + [False, False])
    covered = np.convolve(starts, np.ones(3)) > 0
    shares, at = np.zeros(len(texts)), 0
    for place, text in enumerate(texts):
        end = at + len(text)
        if len(text) > 2:
            shares[place] = (covered[at:end].mean() + starts[at : end - 2].mean()) / 2
        elif text:
            shares[place] = covered[at:end].mean()
        if text and text in lines:
            shares[place] = 1
        at = end
    # Of a text that the page repeats more than the labels do, the copies amid content count.
    support = np.convolve(shares, np.ones(7))[3:-3] + 2 * np.array(is_in_region)
    joined, copies = f" {' '.join(wanted)} ", Counter()
    for place in np.argsort(-support, kind="stable"):
        if shares[place]:
            copies[text := texts[place]] += 1
            if copies[text] > 1 and copies[text] > joined.count(f" {' '.join(text[:8])} "):
                shares[place] = 0
    return shares


def examples(labelled):
    """Return the measures, the share wanted and the weight of each of a page's passages."""
    document = read_document(labelled["html"].encode(), "text/html; charset=utf-8")
    _, page = read_page(document, Settings())
    if page is None or not page.passages:
        return None
    texts = [words_of(" ".join(_strings(box))) for box in page.passages]
    in_region = [box.is_content for box in page.passages]
    shares = shares_wanted(texts, labelled["content"], in_region)
    counts = np.array([len(text) for text in texts])
    if shares @ counts <= 10:  # The labels are empty, or ask for what the HTML does not hold.
        return None
    # F1 is averaged over pages, so a word weighs more on a short page.
    scale = 2 * len(words_of(labelled["content"])) + 0.3 * counts[in_region].sum() + 100
    sure = sure_passages(page)
    is_used = [box in sure or may_be_kept(box, page) for box in page.passages]
    return measure(page, sure, page.passages), shares, 600 * counts * is_used / scale


def _strings(box):
    """Cells and terms may be parted by tags alone."""
    return box.element.strings if box.tag in ("dl", "table") and box.boxes == 1 else [box.text]


def nested(node):
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    limit = int(np.floor(node["threshold"]))
    return [node["split_feature"], limit, nested(node["left_child"]), nested(node["right_child"])]


def train(pages):
    columns = zip(*filter(None, map(examples, pages)), strict=True)
    measures, shares, weights = map(np.concatenate, columns)
    # A sample of the light passages stands for them all.
    used = np.random.default_rng(0).random(len(weights)) < weights / LIGHT
    weights = np.maximum(weights, LIGHT)
    data = lightgbm.Dataset(measures[used].astype(np.float32), shares[used], weight=weights[used])
    model = lightgbm.train(PARAMETERS, data, TREES)
    return [nested(tree["tree_structure"]) for tree in model.dump_model()["tree_info"]]


def main(path, *options):
    with zstandard.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        pages = map(json.loads, lines)
        trees = train(x for x in pages if "--all" in options or not is_held_out(x))
    listed = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in trees)
    MODEL.write_text(f'{{\n"credit": {json.dumps(CREDIT)},\n"trees": [\n{listed}\n]\n}}\n')


if __name__ == "__main__":
    main(*sys.argv[1:])
