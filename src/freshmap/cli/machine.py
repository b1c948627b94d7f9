"""The machine formats. They stream, and cut nothing."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, is_dataclass
from datetime import datetime

from freshmap.cli.terminal import inert
from freshmap.records import timestamp

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return timestamp(value)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.hex() if isinstance(value, bytes) else str(value)


_encode = json.JSONEncoder(default=_plain, allow_nan=False).encode


def json_object(columns: Sequence[str], row: Sequence[object]) -> str:
    try:
        return _encode(dict(zip(columns, row, strict=True)))
    except ValueError:  # SQL can give an infinity, which JSON cannot spell.
        finite = [None if value in (math.inf, -math.inf) else value for value in row]
        return _encode(dict(zip(columns, finite, strict=True)))


def write_json(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    separator = "[\n"
    for row in rows:
        sys.stdout.write(separator + json_object(columns, row))
        separator = ",\n"
    print("[]" if separator == "[\n" else "\n]")


def write_jsonl(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    sys.stdout.writelines(json_object(columns, row) + "\n" for row in rows)


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    on_terminal = sys.stdout.isatty()

    def cell(value: object) -> object:
        match value:
            case str():  # A leading quote keeps a spreadsheet from running text as a formula.
                text = f"'{value}" if value.lstrip(" \n").startswith(_FORMULA_STARTS) else value
                return inert(text) if on_terminal else text.replace("\r", "\n")
            case bool():
                return "true" if value else "false"
            case None | int() | float():
                return value
            case datetime() | bytes():
                return _plain(value)
        return _encode(value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(cell, row) for row in rows)
