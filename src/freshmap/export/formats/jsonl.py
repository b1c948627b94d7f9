"""Chunks for search and RAG, one JSON object to a line.

The index keeps no old pages, so an increment cannot name the chunks that went. It gives, for each
URL that changed, a `delete` of all its chunks but those to `keep`, and then those chunks.
"""

import sys
from collections.abc import Callable

from freshmap.common.formatting import to_json
from freshmap.common.outputs import replacing
from freshmap.errors import UsageError
from freshmap.export import queries
from freshmap.export.chunks import SectionReader, chunks_of
from freshmap.export.increments import updates
from freshmap.export.run import STDOUT, ExportRequest


def write(request: ExportRequest) -> dict[str, int]:
    after = request.after or 0
    is_by_feed = after and not request.ledger.knows(after)
    if is_by_feed and queries.may_have_lost_deletions(request.db, after, request.now):
        raise UsageError(
            f"The change feed may no longer hold every deletion after {after}: it keeps them"
            " for a year. Export without --after, and replace what you hold."
        )
    if request.out == STDOUT:
        counts = _write(request, sys.stdout.write)
        sys.stdout.flush()
        return counts
    with replacing(request.out, request.db.location) as file:
        return _write(request, lambda line: file.write(line.encode()))


def _write(request: ExportRequest, emit: Callable[[str], object]) -> dict[str, int]:
    reader, counts = SectionReader(request), {"pages": 0, "chunks": 0, "deletions": 0}
    for url, page, sections in updates(request, reader.sections):
        chunks = list(chunks_of(url, sections))
        if request.after is not None:
            emit(to_json({"op": "delete", "url": url, "keep": [c.id for c in chunks]}) + "\n")
            counts["deletions"] += page is None
        if page:
            for chunk in chunks:
                about = {"op": "upsert", "id": chunk.id, "url": url, "title": page.title}
                emit(to_json(about | chunk._asdict()) + "\n")
            counts["pages"] += 1
            counts["chunks"] += len(chunks)
    return counts
