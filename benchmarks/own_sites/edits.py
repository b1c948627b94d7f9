"""Changes to the content model. Each is small, and always changes its document."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from random import Random
from typing import TypeVar

from model import Block, Document, Figure, Image, Link, Notice, Paragraph, Post, Table
from prose import Vocabulary

B = TypeVar("B", bound=Block)


class NotApplicableError(Exception):
    """The document has nothing for this kind of edit to change."""


class Editor:
    """Makes one step's edits."""

    def __init__(self, rng: Random, vocabulary: Vocabulary, now: datetime, notice: str) -> None:
        self.rng = rng
        self.vocabulary = vocabulary
        self.now = now
        self.notice_text = notice

    def apply(self, documents: list[Document], kinds: list[str]) -> dict[str, str]:
        """Make each kind of edit, named by its method, to another document; return path: kind."""
        done: dict[str, str] = {}
        for kind in kinds:
            untouched = [doc for doc in documents if doc.section and doc.path not in done]
            for document in self.rng.sample(untouched, len(untouched)):
                try:
                    getattr(self, kind)(document)
                except NotApplicableError:
                    continue
                done[document.path] = kind
                break
        return done

    def word(self, document: Document) -> None:
        qualities = self.vocabulary.words["quality"]

        def spots(paragraph: Paragraph) -> list[tuple[int, str]]:
            numbered = enumerate(paragraph.sentences)
            return [(i, word) for i, text in numbered for word in qualities if f" {word} " in text]

        def change(paragraph: Paragraph) -> Paragraph:
            index, old = self.rng.choice(spots(paragraph))
            new = self.rng.choice([word for word in qualities if word != old])
            sentences = list(paragraph.sentences)
            sentences[index] = sentences[index].replace(f" {old} ", f" {new} ", 1)
            return Paragraph(tuple(sentences))

        self._change(document, Paragraph, change, lambda old: bool(spots(old)))

    def number(self, document: Document) -> None:
        step = self.rng.randint(1, 40)
        self._change(document, Figure, lambda old: replace(old, value=old.value + step))

    def table_cell(self, document: Document) -> None:
        def change(table: Table) -> Table:
            rows = [list(row) for row in table.rows]
            row, column = self.rng.choice(rows), self.rng.randint(1, 2)
            row[column] = str(int(row[column]) + self.rng.randint(1, 9))
            return replace(table, rows=tuple(map(tuple, rows)))

        self._change(document, Table, change)

    def link_target(self, document: Document) -> None:
        self._change(document, Link, lambda old: replace(old, url=_renumber(old.url)))

    def image(self, document: Document) -> None:
        self._change(document, Image, lambda old: replace(old, name=_renumber(old.name)))

    def title(self, document: Document) -> None:
        old = document.title
        while document.title == old:
            document.title = self.vocabulary.title(self.rng)

    def paragraph_added(self, document: Document) -> None:
        blocks = self.rng.choice(document.posts).blocks
        blocks.insert(self.rng.randint(1, len(blocks)), self.vocabulary.paragraph(self.rng))

    def sentence_deleted(self, document: Document) -> None:
        def change(paragraph: Paragraph) -> Paragraph:
            sentences = list(paragraph.sentences)
            del sentences[self.rng.randrange(len(sentences))]
            return Paragraph(tuple(sentences))

        self._change(document, Paragraph, change, lambda old: len(old.sentences) > 1)

    def notice(self, document: Document) -> None:
        blocks = document.posts[0].blocks
        blocks.insert(self.rng.choice([0, len(blocks)]), Notice(self.notice_text))

    def reorder(self, document: Document) -> None:
        blocks = document.posts[0].blocks
        places = [i for i, block in enumerate(blocks) if isinstance(block, Paragraph)]
        if len(places) < 2:
            raise NotApplicableError
        first, second = self.rng.sample(places, 2)
        blocks[first], blocks[second] = blocks[second], blocks[first]

    def reply_added(self, document: Document) -> None:
        author = self.rng.choice(self.vocabulary.words["author"])
        document.posts.append(Post(author, self.now, [self.vocabulary.paragraph(self.rng, 1)]))

    def _change(
        self,
        document: Document,
        kind: type[B],
        change: Callable[[B], B],
        suits: Callable[[B], bool] = lambda _: True,
    ) -> None:
        """Replace one suitable block of the given kind."""
        candidates = [
            (post, index, block)
            for post in document.posts
            for index, block in enumerate(post.blocks)
            if isinstance(block, kind) and suits(block)
        ]
        if not candidates:
            raise NotApplicableError
        post, index, block = self.rng.choice(candidates)
        post.blocks[index] = change(block)


def _renumber(address: str) -> str:
    """Point at another resource by changing every digit."""
    return address.translate(str.maketrans("0123456789", "3456789120"))
