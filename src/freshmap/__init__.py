"""See a website as a search engine does, and keep that view current.

This is the one list of exports. All else is private.
"""

from freshmap.api import Index, open  # noqa: A004
from freshmap.errors import CrawlError, FreshmapError, StorageError, UnusableIndexError, UsageError
from freshmap.index.adhoc import Rows
from freshmap.records import LastCrawl, Link, Page, Progress, Reparsed, Status, Summary, Url
from freshmap.version import VERSION as __version__  # noqa: N811

__all__ = [
    "CrawlError",
    "FreshmapError",
    "Index",
    "LastCrawl",
    "Link",
    "Page",
    "Progress",
    "Reparsed",
    "Rows",
    "Status",
    "StorageError",
    "Summary",
    "UnusableIndexError",
    "Url",
    "UsageError",
    "__version__",
    "open",
]
