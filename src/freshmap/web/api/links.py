"""The list of links."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from freshmap.errors import UsageError
from freshmap.records import Link
from freshmap.web.queries import links as queries
from freshmap.web.queries.filters import Paging
from freshmap.web.queries.links import End, LinkQuery
from freshmap.web.responses import Download
from freshmap.web.view import Paged, View

After = Annotated[str | None, "The `next` of the answer before, in place of `offset`."]


@dataclass(frozen=True)
class Links(Paged):
    """To go on, raise `offset`, or pass `next` as `after`. It is null at the end."""

    items: list[Link]
    next: str | None
    sort: End


def links(view: View, query: LinkQuery, paging: Paging, after: After = None) -> Links:
    """Links, one for each occurrence. `q` looks in their texts and in both addresses."""
    if after is not None:
        if not re.fullmatch(r"[0-9]{1,16}", after):
            raise UsageError("`after` must be the `next` of an earlier answer, or be left out.")
        paging = replace(paging, offset=int(after))
    items, total = queries.some(view.db, query, paging)
    following = str(paging.rows.stop) if paging.rows.stop < total else None
    return Links(total, paging.offset, paging.limit, items, following, query.sort)


def links_csv(view: View, query: LinkQuery) -> Download:
    """All the links that pass the filters."""
    return Download("links", Link, queries.every(view.db, query))
