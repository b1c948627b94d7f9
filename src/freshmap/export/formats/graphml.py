"""The graph of pages as GraphML. A node's id is its URL."""

from html import escape
from pathlib import Path

from freshmap.common.formatting import legal_in_xml
from freshmap.common.outputs import replacing
from freshmap.export import queries
from freshmap.export.run import ExportRequest

_NODE_KEYS = {
    "state": "string",
    "status": "int",
    "site": "string",
    "content_type": "string",
    "title": "string",
    "depth": "int",
    "inlinks": "int",
    "rank": "double",
    "content_rank": "double",
    "freshness": "double",
    "in_sitemap": "boolean",
    "noindex": "boolean",
    "duplicate_of": "string",
}
_EDGE_KEYS = {"kind": "string", "text": "string", "region": "string", "passes_rank": "boolean"}


def write(request: ExportRequest, out: Path) -> dict[str, int]:
    counts, admits = {"nodes": 0, "edges": 0}, request.urls.admits
    nodes = queries.nodes(request.db, request.site, request.now)
    edges = queries.edges(request.db, request.site)
    # In one snapshot, so that every edge has both its ends.
    with replacing(out, request.db.location) as file, request.db.transaction(writes=False):
        file.write(_opening().encode())
        for url in (x for x in nodes if admits(x.url)):
            file.write(f'<node id="{_text(url.url)}">{_data(url, _NODE_KEYS)}</node>\n'.encode())
            counts["nodes"] += 1
        for edge in (x for x in edges if admits(x.source) and admits(x.target)):
            ends = f'source="{_text(edge.source)}" target="{_text(edge.target)}"'
            file.write(f"<edge {ends}>{_data(edge, _EDGE_KEYS)}</edge>\n".encode())
            counts["edges"] += 1
        file.write(b"</graph>\n</graphml>\n")
    return counts


def _opening() -> str:
    keys = "".join(
        f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
        for owner, named in (("node", _NODE_KEYS), ("edge", _EDGE_KEYS))
        for name, kind in named.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'{keys}<graph edgedefault="directed">\n'
    )


def _data(record: object, keys: dict[str, str]) -> str:
    values = ((name, getattr(record, name)) for name in keys)
    return "".join(f'<data key="{name}">{_text(x)}</data>' for name, x in values if x is not None)


def _text(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return escape(legal_in_xml(text))
