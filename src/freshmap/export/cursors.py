"""An export's cursor: an id of the change feed, and a mark of the options that shaped the export.

An increment suits only a store that was filled with the same URL filters and chunk size. The mark
travels in the cursor, so the index need not remember its consumers. With neither option there is
no mark, and the cursor is the feed's.
"""

from xxhash import xxh3_64_intdigest

from freshmap.errors import UsageError
from freshmap.settings import Settings, UrlFilter

# Together they stay under 2**53, which every reader of JSON can hold.
_IDS, _MARKS = 10**10, 900_000


def mark_of(urls: UrlFilter, chunk_size: int) -> int:
    options = sorted(set(urls.include)), sorted(set(urls.exclude)), chunk_size
    if options == ([], [], Settings.chunk_size):
        return 0
    return 1 + xxh3_64_intdigest(ascii(options).encode()) % (_MARKS - 1)


def cursor_of(change: int, mark: int) -> int:
    return mark * _IDS + change


def change_of(cursor: int, mark: int, last: int) -> int:
    """Return the id in a cursor. Refuse one of another index, or of an export unlike this one."""
    given, change = divmod(cursor, _IDS)
    if cursor < 0 or change > last or given >= _MARKS:
        raise UsageError(
            f"{cursor} is not a cursor of this index, whose last change is {last}."
            " Export without --after, and replace what you hold."
        )
    if cursor and given != mark:
        raise UsageError(
            f"{cursor} is the cursor of an export with another --include, --exclude or"
            " --chunk-size. Give the same ones again, or export without --after and replace what"
            " you hold."
        )
    return change
