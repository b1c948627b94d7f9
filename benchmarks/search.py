"""Ask manuals the questions of search_questions.tsv, beside plain FTS5 BM25 on the same text."""

import re
import sqlite3
import statistics
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from measure import print_table

import freshmap
from freshmap.search import words
from freshmap.search.store import cached_pages
from freshmap.search.store.cache import Cache

Search = Callable[[str], list[str]]
TOP = 3


class Question(NamedTuple):
    text: str
    pages: list[str]


class Result(NamedTuple):
    is_right: bool
    seconds: float


def questions(manual: str, of_set: str) -> list[Question]:
    lines = Path(__file__).with_name("search_questions.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if line.startswith(f"{of_set}\t{manual}\t"))
    return [Question(text, pages.split()) for _, _, text, pages in rows]


def plain_fts5(index: freshmap.Index) -> Search:
    """Index each page's title and text as a row, and search for any word, by FTS5's own rank."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE page USING fts5(url UNINDEXED, title, text, tokenize=porter)")
    with closing(Cache(index.path, words.VERSION)) as cache:
        for (page,) in cache.rows("SELECT id FROM page"):
            url, title, _, passages = cached_pages.text(cache, page)
            text = "\n".join(
                line for passage in passages for line in (*passage.names, passage.text)
            )
            db.execute("INSERT INTO page VALUES (?, ?, ?)", (url, title, text))

    def search(question: str) -> list[str]:
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        sql = "SELECT url FROM page(?) ORDER BY rank LIMIT 10"
        return [url for (url,) in db.execute(sql, (match,))]

    return search


def ask(search: Search, asked: list[Question], *, show_misses: bool = False) -> Iterator[Result]:
    for text, pages in asked:
        began = time.process_time()
        urls = search(text)[:TOP]
        seconds = time.process_time() - began
        is_right = any(url.endswith(f"/{page}") for url in urls for page in pages)
        if show_misses and not is_right:
            print(f"{text}\n    wanted {' '.join(pages)}\n    got {' '.join(urls)}")
        yield Result(is_right, seconds)


def cells(results: list[Result]) -> list[str]:
    right, times = sum(x.is_right for x in results), [1000 * x.seconds for x in results]
    return [
        f"{right} ({right / len(results):.1%})",
        f"{statistics.median(times):.0f} / {max(times):.0f}",
    ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("indexes", nargs="+", metavar="MANUAL=INDEX", help="as python=py.db")
    parser.add_argument("--set", choices=("tuning", "held-out"), default="tuning")
    parser.add_argument("--misses", action="store_true", help="show the questions that fail")
    args = parser.parse_args()
    rows, all_ours, all_plain = [], [], []
    for manual, _, path in (argument.partition("=") for argument in args.indexes):
        if not (asked := questions(manual, args.set)):
            parser.error(f"search_questions.tsv has no questions for {manual}")
        index = freshmap.open(path)

        def search(text: str, index: freshmap.Index = index) -> list[str]:
            return [hit.url for hit in index.search(text, limit=10)]

        search(asked[0].text)  # It builds the search index.
        ours = list(ask(search, asked, show_misses=args.misses))
        plain = list(ask(plain_fts5(index), asked))
        rows.append([manual, str(len(asked)), *cells(ours), *cells(plain)])
        all_ours += ours
        all_plain += plain
    rows.append(["All", str(len(all_ours)), *cells(all_ours), *cells(all_plain)])
    times = "CPU ms, median / most"
    print_table(["Manual", "Questions", "In the top three", times, "Plain FTS5", times], rows)


if __name__ == "__main__":
    main()
