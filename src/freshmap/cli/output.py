"""Printing records in the format that was asked for."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from freshmap.cli import machine
from freshmap.cli.table import write_table
from freshmap.cli.terminal import say

_WRITERS = {"json": machine.write_json, "jsonl": machine.write_jsonl, "csv": machine.write_csv}


def field_names(record: Any) -> list[str]:
    return [field.name for field in fields(record)]


def write_records(
    args: Namespace, kind: type, records: Iterable[object], table: Sequence[str], empty: str
) -> None:
    """A table shows the columns in `table`, or says `empty`. Other formats hold every field."""
    columns = table if args.format == "table" else field_names(kind)
    rows = ([getattr(record, name) for name in columns] for record in records)
    write_rows(args, columns, rows, empty)


def write_rows(
    args: Namespace, columns: Sequence[str], rows: Iterable[Sequence[object]], empty: str
) -> None:
    if args.format != "table":
        _WRITERS[args.format](columns, rows)
    elif not write_table(columns, rows, is_limited=args.limit is not None) and args.limit != 0:
        say(empty)


def write_object(args: Namespace, record: object) -> None:
    """Print a summary in a machine format: one object, or one row."""
    columns = field_names(record)
    write = machine.write_csv if args.format == "csv" else machine.write_jsonl
    write(columns, [[getattr(record, name) for name in columns]])
