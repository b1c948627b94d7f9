"""What exports last held of each page, so that an increment does not depend on the change feed.

An export that finds a page to differ from its entry marks it *due* for every cursor given so far.
So each consumer is sent it once, whoever noticed it, and even if that export then fails.
"""

from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from freshmap.errors import StorageError
from freshmap.index import counters, feed
from freshmap.index.engine.database import Database, upsert

_BATCH = 500
_TURNS = "export turns"  # Rises with each write, which tells an export that it is not alone.


class Selection(StrEnum):
    """Exports that hold different things have a ledger each."""

    DOCUMENTS = "documents"
    PAGES = "pages"
    RESPONSES = "responses"


class Entry(NamedTuple):
    url: str
    source: str | None = None  # What the digest was made from. While that stands, so does it.
    digest: str | None = None  # Of what was exported. None where that was nothing.
    due_until: int = 0  # Increments after this cursor, or a lower one, must cover it.


def try_writing(db: Database) -> None:
    """Fail now if the ledger cannot be kept: PostgreSQL lets in a role that may only read."""
    with db.transaction():
        db.execute("DELETE FROM exported WHERE 1 = 0")


class Ledger:
    """One export's use of a ledger. With no `writer`, it is read and not kept up."""

    def __init__(
        self, db: Database, writer: Database | None, selection: Selection, after: int | None
    ) -> None:
        self._db, self._writer, self._selection = db, writer, selection.value
        self._start = f"first export of {selection}"
        self._unwritten: list[tuple[Entry, bool]] = []
        self._turn, self._is_alone, self._has_news = 0, True, False
        self._given = after or 0  # The highest cursor that other exports gave.
        self.cursor = feed.last_id(db)  # Taken first, so that no change falls between.
        self._first = counters.read(db, self._start) - 1
        self.is_kept = False

    def open(self) -> None:
        if db := self._writer:
            with suppress(StorageError):
                with db.transaction():
                    self._turn = counters.advance(db, _TURNS)
                    latest = counters.read(db, counters.LAST_EXPORT)
                    self._given = max(self._given, latest)
                    counters.write(db, counters.LAST_EXPORT, max(latest, self.cursor))
                    if self.is_new:
                        counters.write(db, self._start, self.cursor + 1)
                self.is_kept = True

    @property
    def is_new(self) -> bool:
        return self._first < 0

    def knows(self, cursor: int) -> bool:
        """Tell whether it goes back as far as a cursor."""
        return self.is_kept and 0 <= self._first <= cursor

    def entries(self) -> Iterator[Entry]:
        sql = (
            "SELECT url, source, digest, due_until FROM exported"
            " WHERE selection = :selection AND url > :last ORDER BY url"
        )
        return map(Entry._make, self._db.paged(sql, "", selection=self._selection))

    def note(self, entry: Entry, *, is_news: bool) -> None:
        self._unwritten.append((entry, is_news))
        if len(self._unwritten) >= _BATCH:
            self._write(is_last=False)

    def close(self) -> None:
        if self._unwritten or self._has_news:
            self._write(is_last=True)

    def _write(self, *, is_last: bool) -> None:
        notes, self._unwritten = self._unwritten, []
        if (db := self._writer) is None or not self.is_kept:
            return
        with db.transaction():
            previous, self._turn = self._turn, counters.advance(db, _TURNS)
            if self._turn != previous + 1:
                self._is_alone, self._given = False, counters.read(db, counters.LAST_EXPORT)
            self._has_news |= any(is_news for _, is_news in notes)
            db.execute_many(
                upsert("exported", "selection, url", "source, digest, due_until"),
                [
                    (self._selection, *x[:3], self._given if is_news else x.due_until)
                    for x, is_news in notes
                ],
            )
            if is_last and self._has_news and self._is_alone:
                self._move_on(db)

    def _move_on(self, db: Database) -> None:
        """Where the feed has stood still, give a new cursor, or the news would stay due."""
        if self._given >= self.cursor == feed.last_id(db):
            self.cursor = feed.skip_id(db)
            counters.write(db, counters.LAST_EXPORT, self.cursor)
