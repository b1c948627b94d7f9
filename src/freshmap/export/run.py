"""Running an export: the table of formats, the request that each is given, and the result."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from freshmap.errors import UsageError
from freshmap.export.cursors import cursor_of
from freshmap.index.engine.database import Database
from freshmap.settings import UrlFilter

if TYPE_CHECKING:
    from freshmap.index.ledger import Ledger

STDOUT = Path("-")
_NOT_KEPT = (
    "The index cannot be written to, so this export was not noted in it. The next increment may"
    " miss a page that changed with no row in the feed. Only a full export is sure to hold it."
)


class Format(StrEnum):
    """Each format's name, its writer in `export.formats`, and whether it takes `--after`.

    A writer takes the export's request and its path, and returns counts of what it wrote, by kind.
    """

    MARKDOWN = "markdown", "markdown:write", True
    JSONL = "jsonl", "jsonl:write", True
    LLMS = "llms", "llms:write"
    CSV = "csv", "tables:write_csv"
    PARQUET = "parquet", "tables:write_parquet"
    GRAPHML = "graphml", "graphml:write"
    WARC = "warc", "warc:write", True

    writer: str  # Named and not imported, so that `--help` loads none of them.
    is_incremental: bool

    def __new__(cls, name: str, writer: str = "", is_incremental: bool = False) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.writer, member.is_incremental = name, writer, is_incremental
        return member


INCREMENTAL = tuple(kind for kind in Format if kind.is_incremental)
OF_DOCUMENTS = (Format.MARKDOWN, Format.JSONL, Format.LLMS)  # The rest record the whole crawl.


class ExportRequest(NamedTuple):
    """One export: which pages it covers, and how."""

    db: Database
    site: int | None
    site_url: str | None
    urls: UrlFilter
    chunk_size: int
    after: int | None  # An id of the feed.
    mark: int  # See `cursors`.
    ledger: "Ledger"
    now: float
    left_out: Mapping[str, str]  # The pages that are no documents, each with its reason.
    unreadable: dict[str, str]  # Filled in as it goes: a notice for each such page, by URL.

    def holds(self, url: str) -> bool:
        """Tell whether a stored page belongs in this export."""
        return url not in self.left_out and self.urls.admits(url)


@dataclass(frozen=True, slots=True)
class Exported:
    """What an export wrote, counted by kind. Pass `cursor` as the next one's `after`.

    `left_out` counts the stored pages that are no documents, by reason.
    """

    out: str
    counts: dict[str, int]
    cursor: int
    notices: tuple[str, ...]
    left_out: dict[str, int]


class Chunks(Iterator[dict[str, Any]]):
    """The rows of a JSONL export, which can be read once. After the last, it has the `cursor`."""

    def __init__(self, steps: Iterator[dict[str, Any] | Exported]) -> None:
        self._steps = steps
        self._summary: Exported | None = None

    def __next__(self) -> dict[str, Any]:
        for step in self._steps:
            if not isinstance(step, Exported):
                return step
            self._summary = step
        raise StopIteration

    @property
    def summary(self) -> Exported:
        """The counts and notices, as `export` returns them."""
        if self._summary is None:
            raise UsageError(
                "Read all the chunks first: a cursor taken sooner would skip the rest."
            )
        return self._summary

    @property
    def cursor(self) -> int:
        """What to pass as the next `after`."""
        return self.summary.cursor


def check_options(chosen: Format, out: Path, after: int | None, chunk_size: int | None) -> None:
    if out == STDOUT and chosen is not Format.JSONL:
        raise UsageError(f"Only jsonl can go to stdout. Give --out a path for {chosen}.")
    if after is not None and chosen not in INCREMENTAL:
        raise UsageError(
            f"{chosen} is always exported whole. Drop --after, which is for"
            f" {', '.join(INCREMENTAL)}."
        )
    if chunk_size is not None and chosen is not Format.JSONL:
        raise UsageError(f"{chosen} has no chunks. Drop --chunk-size, which is for jsonl.")


def check_filter(db: Database, urls: UrlFilter) -> None:
    """Refuse a mistyped pattern, which would replace a good export with an empty one."""
    from freshmap.export import queries

    if urls != UrlFilter() and not any(map(urls.admits, queries.site_urls(db))):
        raise UsageError(
            "No URL of the index is left by --include and --exclude. A pattern must match the"
            " whole path, as '/blog/*' does."
        )


def export(request: ExportRequest, chosen: Format, out: Path) -> Exported:
    counts = resolve_name(f"freshmap.export.formats.{chosen.writer}")(request, out)
    return finish(request, chosen, str(out), counts)


def finish(request: ExportRequest, chosen: Format, out: str, counts: dict[str, int]) -> Exported:
    """Close the ledger of an export that is whole, and sum it up."""
    request.ledger.close()
    notices = list(request.unreadable.values())
    if chosen.is_incremental and not request.ledger.is_kept:
        notices.append(_NOT_KEPT)
    cursor, reasons = cursor_of(request.ledger.cursor, request.mark), request.left_out.values()
    return Exported(out, counts, cursor, tuple(notices), dict(Counter(sorted(reasons))))
