"""Stored pages as WARC 1.1 (ISO 28500:2017) `response` records."""

import gzip
import re
import uuid
from base64 import b32encode
from datetime import datetime
from hashlib import sha1
from http.client import responses
from pathlib import Path

from freshmap.common.outputs import replacing
from freshmap.export.increments import updates
from freshmap.export.queries import StoredPage
from freshmap.export.run import ExportRequest
from freshmap.records import moment_at, timestamp
from freshmap.version import VERSION

# These describe the body as it was sent, and it is stored decoded.
_TRANSFER_HEADERS = {
    "content-digest",
    "content-encoding",
    "content-length",
    "content-md5",
    "digest",
    "repr-digest",
    "transfer-encoding",
}
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROLS = re.compile("[\0-\x08\n-\x1f\x7f]")


def write(request: ExportRequest, out: Path) -> dict[str, int]:
    is_zipped = out.name.lower().endswith(".gz")
    info_id, count = _new_id(), 0
    with replacing(out, request.db.location) as file:

        def add(record: bytes) -> None:
            # Each record is a gzip member of its own, so that readers can seek to it.
            file.write(gzip.compress(record, 6, mtime=0) if is_zipped else record)

        add(_info(info_id, moment_at(request.now)))
        for _, page, _ in updates(request):
            if page:
                add(_response(page, info_id))
                count += 1
    return {"pages": count}


def _info(record_id: str, at: datetime) -> bytes:
    about = f"software: freshmap/{VERSION}\r\nformat: WARC File Format 1.1\r\n"
    fields = {"Content-Type": "application/warc-fields"}
    return _record("warcinfo", record_id, at, fields, about.encode())


def _response(page: StoredPage, info_id: str) -> bytes:
    lines = [f"HTTP/1.1 {page.status} {responses.get(page.status, 'OK')}"]
    for name, value in page.headers:
        if _TOKEN.fullmatch(name):
            prefix = "x-archive-orig-" if name in _TRANSFER_HEADERS else ""
            lines.append(f"{prefix}{name}: {_CONTROLS.sub(' ', value)}")
    lines += [f"content-length: {len(page.body)}", "", ""]
    fields = {
        "WARC-Target-URI": page.url,
        "WARC-Warcinfo-ID": info_id,
        "WARC-Payload-Digest": _digest(page.body),
        "Content-Type": "application/http; msgtype=response",
    }
    block = "\r\n".join(lines).encode(errors="replace") + page.body
    return _record("response", _new_id(), page.fetched_at, fields, block)


def _record(kind: str, record_id: str, at: datetime, fields: dict[str, str], block: bytes) -> bytes:
    named = {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id,
        "WARC-Date": timestamp(at),
        **fields,
        "WARC-Block-Digest": _digest(block),
        "Content-Length": len(block),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in named.items())
    return f"WARC/1.1\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def _new_id() -> str:
    return f"<{uuid.uuid4().urn}>"


def _digest(data: bytes) -> str:
    """Return a WARC digest: SHA-1 in Base32, which archive tools index by."""
    return f"sha1:{b32encode(sha1(data, usedforsecurity=False).digest()).decode()}"
