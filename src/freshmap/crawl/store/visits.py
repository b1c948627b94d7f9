"""The result of visiting a URL, as the pipeline hands it to the writer."""

from dataclasses import dataclass
from typing import NamedTuple

from freshmap.models import Headers, QueuedUrl
from freshmap.parse.page import Parsed
from freshmap.records import State

EMPTIED = "an empty answer: the stored page is kept until a second one confirms it"


class UrlStatus(NamedTuple):
    """Where a visit leaves a URL."""

    state: State
    status: int | None = None
    error: str | None = None
    reason: str | None = None
    failures: int = 0
    failing_since: float | None = None


@dataclass(slots=True)
class Content:
    """A 2xx answer to store. Only pages have a body."""

    headers: Headers
    content_type: str | None
    size: int | None
    digest: int | None
    body: bytes | None
    parsed: Parsed | None = None
    is_stored: bool = False  # It is the stored one again, and needs no parsing.


@dataclass(slots=True)
class Visit:
    """What became of a due URL. `at` is None if no request was made."""

    queued: QueuedUrl
    url_status: UrlStatus
    at: float | None = None
    response_time: float | None = None
    redirect_to: str | None = None
    content: Content | None = None
    not_modified: Headers | None = None  # Those of a 304.

    @property
    def is_unchanged(self) -> bool:
        """Whether it gave the stored answer again."""
        return self.content.is_stored if self.content else self.not_modified is not None

    @property
    def is_emptied(self) -> bool:
        """Whether a page gave nothing, for the first time or the second."""
        is_blank = bool(self.content and not self.content.size)
        return self.url_status.error == EMPTIED or is_blank
