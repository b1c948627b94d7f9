"""The change feed as Atom (RFC 4287)."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from html import escape

from freshmap.cli.terminal import inert
from freshmap.records import Change, Status, timestamp


def write_atom(status: Status, changes: Iterable[Change]) -> None:
    sites = ", ".join(status.sites[:3])
    print('<?xml version="1.0" encoding="UTF-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">')
    print(f"<id>{_urn(sites)}</id>\n<title>Changes to {_text(sites)}</title>")
    print(f"<updated>{timestamp(datetime.now(UTC).replace(microsecond=0))}</updated>")
    print("<author><name>freshmap</name></author>")
    for change in changes:
        at, moved = timestamp(change.at), f" to {change.to}" if change.to else ""
        print(
            f"<entry><id>{_urn(f'{change.url} {at} {change.id}')}</id>"
            f"<title>{change.kind}: {_text(change.url + moved)}</title>"
            f'<link href="{_text(change.url)}"/><category term="{change.kind}"/>'
            f"<updated>{at}</updated></entry>"
        )
    print("</feed>")


def _urn(name: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, name).urn


def _text(text: str) -> str:
    return escape(inert(text))
