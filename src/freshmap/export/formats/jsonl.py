"""Chunks for search and RAG, one JSON object to a line.

The index keeps no old pages, so an increment cannot name the chunks that went. It gives, for each
URL that changed, a `delete` of all its chunks but those to `keep`, and then those chunks.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from freshmap.common.formatting import to_json
from freshmap.common.outputs import replacing
from freshmap.errors import UsageError
from freshmap.export import queries
from freshmap.export.chunks import Chunk, SectionReader, chunks_of
from freshmap.export.increments import updates
from freshmap.export.queries import StoredPage
from freshmap.export.run import STDOUT, ExportRequest
from freshmap.parse.content.sections import section_url


def write(request: ExportRequest, out: Path) -> dict[str, int]:
    counts: dict[str, int] = {}
    lines = (to_json(row) + "\n" for row in rows(request, counts))
    if out == STDOUT:
        sys.stdout.writelines(lines)
        sys.stdout.flush()
    else:
        with replacing(out, request.db.location) as file:
            file.writelines(map(str.encode, lines))
    return counts


def rows(request: ExportRequest, counts: dict[str, int]) -> Iterator[dict[str, Any]]:
    """Check the request at once, and list its rows. `counts` is filled in as they are read."""
    after = request.after or 0
    is_by_feed = after and not request.ledger.knows(after)
    if is_by_feed and queries.may_have_lost_deletions(request.db, after, request.now):
        raise UsageError(
            f"The change feed may no longer hold every deletion after {after}: it keeps them"
            " for a year. Export without --after, and replace what you hold."
        )
    counts |= {"pages": 0, "chunks": 0, "deletions": 0}
    return _rows(request, counts)


def _rows(request: ExportRequest, counts: dict[str, int]) -> Iterator[dict[str, Any]]:
    for url, page, sections in updates(request, SectionReader(request).sections):
        chunks = list(chunks_of(url, sections, request.chunk_size))
        if request.after is not None:
            yield {"op": "delete", "url": url, "keep": [chunk.id for chunk in chunks]}
            counts["deletions"] += page is None
        if page:
            yield from (_upsert(page, chunk) for chunk in chunks)
            counts["pages"] += 1
            counts["chunks"] += len(chunks)


def _upsert(page: StoredPage, chunk: Chunk) -> dict[str, Any]:
    return {
        "op": "upsert",
        "id": chunk.id,
        "url": page.url,
        "title": page.title,
        "headings": list(chunk.headings),
        "anchor": chunk.anchor,
        "text": chunk.text,
        "hash": chunk.hash,
        "section_url": section_url(page.url, chunk.anchor),
        "lang": page.lang,
    }
