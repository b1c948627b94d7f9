"""The change feed, with its diffs."""

from dataclasses import dataclass
from typing import Annotated, Any

from freshmap.records import Change, ChangeGroup, Edit
from freshmap.web.queries import changes as queries
from freshmap.web.queries.changes import ChangeQuery
from freshmap.web.queries.filters import Paging
from freshmap.web.responses import Download, columns
from freshmap.web.view import Paged, View, not_found

ChangeId = Annotated[int, "The change's id."]
_EDITS_LISTED = 5


@dataclass(frozen=True, slots=True)
class ChangeRow(ChangeGroup):
    """A change, and its edits if they are still kept. A list gives the first 5 of `edit_count`.

    With `group`, `urls` holds every page on which the edit was made, and `summary` spells it.
    """

    edits: tuple[Edit, ...]
    edit_count: int


@dataclass(frozen=True)
class Changes(Paged):
    """`kinds` counts the single changes of each kind that pass the other filters."""

    items: list[ChangeRow]
    kinds: dict[str, int]


def changes(view: View, query: ChangeQuery, paging: Paging) -> Changes:
    """Changes, the newest first. `q` looks in their URLs."""
    found, total = queries.some(view.db, query, paging, view.now)
    items = [_row(view, change, _EDITS_LISTED) for change in found]
    return Changes(
        total, paging.offset, paging.limit, items, queries.kinds(view.db, query, view.now)
    )


def change(view: View, id: ChangeId) -> ChangeRow:  # noqa: A002
    """One change with all of its edits."""
    if (found := queries.one(view.db, id)) is None:
        raise not_found(f"There is no change {id}: it may have expired. See the list of changes.")
    return _row(view, found, None)


def changes_csv(view: View, query: ChangeQuery) -> Download:
    """All the changes that pass the filters."""
    record = ChangeGroup if query.group else Change
    return Download("changes", record, queries.every(view.db, query, view.now))


def _row(view: View, change: Change, most: int | None) -> ChangeRow:
    edits = queries.edits(view.db, change)
    alone: dict[str, Any] = {"pages": 1, "urls": (change.url,), "summary": None}
    return ChangeRow(**alone | columns(change), edits=edits[:most], edit_count=len(edits))
