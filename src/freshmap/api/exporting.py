"""Exporting an index."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from freshmap.api.handle import Handle, identity, member, several
from freshmap.errors import StorageError, UnusableIndexError, UsageError
from freshmap.export import cursors, run
from freshmap.export.run import Chunks, Exported, ExportRequest, Format
from freshmap.index import listings
from freshmap.index.engine.database import Database
from freshmap.index.ledger import Ledger, Selection, try_writing
from freshmap.settings import Settings, Sources, UrlFilter, check

Globs = str | Iterable[str]


class Exporting(Handle):
    def export(
        self,
        out: str | PathLike[str],
        *,
        format: str,  # noqa: A002
        after: int | None = None,
        site: str | None = None,
        all: bool = False,  # noqa: A002
        include: Globs = (),
        exclude: Globs = (),
        chunk_size: int | None = None,
    ) -> Exported:
        """Write the index as markdown, jsonl, llms, csv, parquet, graphml or warc.

        With `after`, the cursor of an earlier export, write only what has changed since.
        The first three hold one document for each real page, or with `all` every stored page.
        `include` and `exclude` are patterns for URLs, such as `/blog/*`.
        """
        chosen = Format(member(Format, format))
        if not out:
            raise UsageError("--out is empty. Give it a path.")
        path, urls = Path(out).expanduser(), _url_filter(include, exclude)
        run.check_options(chosen, path, after, chunk_size)
        with self._request(chosen, after, site, all, urls, chunk_size) as request:
            return run.export(request, chosen, path)

    def chunks(
        self,
        *,
        after: int | None = None,
        site: str | None = None,
        all: bool = False,  # noqa: A002
        include: Globs = (),
        exclude: Globs = (),
        chunk_size: int | None = None,
    ) -> Chunks:
        """List, as dictionaries, the rows that a jsonl export with these arguments writes.

        Once all are read, the result has the `cursor` to pass as the next `after`.
        """
        from freshmap.export.formats import jsonl

        urls = _url_filter(include, exclude)

        def steps() -> Iterator[Any]:
            counts: dict[str, int] = {}
            with self._request(Format.JSONL, after, site, all, urls, chunk_size) as request:
                rows = jsonl.rows(request, counts)
                yield None
                yield from rows
                yield run.finish(request, Format.JSONL, "", counts)

        started = steps()
        next(started)  # So that a bad call fails where it is made.
        return Chunks(started)

    @contextmanager
    def _request(
        self,
        chosen: Format,
        after: int | None,
        site: str | None,
        keeps_all: bool,
        urls: UrlFilter,
        chunk_size: int | None,
    ) -> Iterator[ExportRequest]:
        from freshmap.index import documents, feed

        site_url, selection = identity(site), _selection(chosen, keeps_all=keeps_all)
        size = Settings.chunk_size
        if chosen is Format.JSONL:
            size = Sources.gather({"chunk_size": chunk_size}).settings().chunk_size
        mark = cursors.mark_of(urls, size) if chosen.is_incremental else 0
        with self._connected("read") as db, ExitStack() as stack:
            site_id, writer = listings.site_id(db, site_url), None
            if after is None:
                run.check_filter(db, urls)
            change = None if after is None else cursors.change_of(after, mark, feed.last_id(db))
            if chosen.is_incremental:
                with suppress(StorageError, UnusableIndexError):
                    writer = stack.enter_context(self._ledger_writer())
            ledger = Ledger(db, writer, selection, change)
            omitted = documents.left_out(db, site_id) if selection is Selection.DOCUMENTS else {}
            ledger.open()
            yield ExportRequest(
                db=db,
                site=site_id,
                site_url=site_url,
                urls=urls,
                chunk_size=size,
                after=change,
                mark=mark,
                ledger=ledger,
                now=self._clock(),
                left_out=documents.reasons_within(omitted, urls),
                unreadable={},
            )

    @contextmanager
    def _ledger_writer(self) -> Iterator[Database]:
        with self._connected("write") as db:
            try_writing(db)
            yield db


def _url_filter(include: Globs, exclude: Globs) -> UrlFilter:
    given = {"include": several(include), "exclude": several(exclude)}
    return UrlFilter(**check(given, "--{}".format))


def _selection(chosen: Format, *, keeps_all: bool) -> Selection:
    if chosen not in run.OF_DOCUMENTS:
        return Selection.RESPONSES
    return Selection.PAGES if keeps_all else Selection.DOCUMENTS
