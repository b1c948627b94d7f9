"""The tables `urls`, `links` and `changes`, as CSV or Parquet files in a folder."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import fields
from datetime import datetime
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO, get_args

from freshmap.common.formatting import csv_cell, to_json
from freshmap.common.outputs import make_folder, replacing
from freshmap.errors import missing_extra
from freshmap.export.run import ExportRequest
from freshmap.index import feed, listings
from freshmap.records import Change, Link, Url

_GROUP_ROWS = 20_000
_Rows = Iterator[tuple[object, ...]]


def write_csv(request: ExportRequest, out: Path) -> dict[str, int]:
    return _write(request, out, "csv", _csv_table)


def write_parquet(request: ExportRequest, out: Path) -> dict[str, int]:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise missing_extra("parquet", "Parquet") from None
    return _write(request, out, "parquet", _parquet_table)


def _write(
    request: ExportRequest, out: Path, suffix: str, write: Callable[[BinaryIO, type, _Rows], int]
) -> dict[str, int]:
    """Write all the tables from one snapshot, and put none in place until all are written."""
    tables: dict[str, tuple[type, Iterator[Any]]] = {
        "urls": (Url, listings.urls(request.db, None, request.site_url, request.now)),
        "links": (Link, listings.links(request.db, (), None, None, request.site_url)),
        "changes": (Change, feed.changes(request.db, 0, (), None, request.site_url)),
    }
    make_folder(out)
    counts = {}
    with request.db.transaction(writes=False), ExitStack() as files:
        for name, (record, records) in tables.items():
            file = files.enter_context(replacing(out / f"{name}.{suffix}", request.db.location))
            row = attrgetter(*(field.name for field in fields(record)))
            url_of = attrgetter("source" if record is Link else "url")
            kept = (row(x) for x in records if request.urls.admits(url_of(x)))
            counts[name] = write(file, record, kept)
    return counts


def _csv_table(file: BinaryIO, record: type, rows: _Rows) -> int:
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
    writer, count = csv.writer(text, lineterminator="\n"), 0
    try:
        writer.writerow(field.name for field in fields(record))
        for row in rows:
            writer.writerow(map(csv_cell, row))
            count += 1
    finally:
        text.detach()
    return count


def _parquet_table(file: BinaryIO, record: type, rows: _Rows) -> int:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    types |= {datetime: pa.timestamp("ms", "UTC"), dict[str, Any]: pa.string()}
    schema = pa.schema(
        (field.name, types[(get_args(field.type) or (field.type,))[0]]) for field in fields(record)
    )
    count = 0
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            columns = [
                [to_json(value) if isinstance(value, dict) else value for value in column]
                for column in zip(*group, strict=True)
            ]
            writer.write_batch(pa.record_batch(columns, schema=schema))
            count += len(group)
    return count
