"""The API's records as JSON, and its lists as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from starlette.responses import JSONResponse, Response, StreamingResponse

from freshmap.common.formatting import csv_cell
from freshmap.records import timestamp

_CHUNK = 2**16


@dataclass(frozen=True)
class Download:
    """Records of one kind, to be sent as CSV."""

    name: str
    record: Any
    rows: Iterable[object]


@dataclass(frozen=True)
class Error:
    """`message` says what went wrong, and what to do."""

    status: int
    message: str


class RecordResponse(JSONResponse):
    def render(self, content: object) -> bytes:
        def plain(value: object) -> object:
            return timestamp(value) if isinstance(value, datetime) else columns(value)

        return json.dumps(content, default=plain, allow_nan=False, separators=(",", ":")).encode()


def response_of(answer: object) -> Response:
    if isinstance(answer, Download):
        saved = {"Content-Disposition": f'attachment; filename="{answer.name}.csv"'}
        return StreamingResponse(_csv(answer), headers=saved, media_type="text/csv")
    return RecordResponse(answer)


def columns(record: Any) -> dict[str, Any]:
    return {x.name: getattr(record, x.name) for x in fields(record)}


def _csv(download: Download) -> Iterator[bytes]:
    names = [x.name for x in fields(download.record)]
    text = io.StringIO()
    text.write("\N{BYTE ORDER MARK}")  # Without it, Excel reads the file in the system's code page.
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(names)
    for row in download.rows:
        if text.tell() >= _CHUNK:
            yield text.getvalue().encode(errors="backslashreplace")
            text.seek(0)
            text.truncate()
        writer.writerow([csv_cell(getattr(row, name)) for name in names])
    yield text.getvalue().encode(errors="backslashreplace")
