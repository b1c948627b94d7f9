"""The last audit, kept so that a long list of findings costs one audit and does not shift."""

import time
from datetime import datetime
from threading import Lock
from typing import NamedTuple

from freshmap.api.index import Index
from freshmap.audit.report import Report
from freshmap.index.engine.connect import connected
from freshmap.mcp import queries
from freshmap.records import moment_at

# A client may give up on a slow audit and ask again. During a crawl, it would never get an answer.
_SLOW_SECONDS, _SLOW_KEPT_SECONDS = 10, 300


class Audit(NamedTuple):
    report: Report
    at: datetime
    site: str | None
    version: tuple[object, ...]
    kept_until: float


class Audits:
    def __init__(self, index: Index) -> None:
        self._index, self._lock = index, Lock()
        self._last: Audit | None = None

    def of(self, site: str | None, *, is_continued: bool) -> Audit:
        """Return an audit of the index as it is, or the last one if its list `is_continued`."""
        with self._lock:
            with connected(self._index.path, "read") as db:
                version = queries.version(db)
            last, began = self._last, time.time()
            is_same_site = last is not None and last.site == site
            if (
                last
                and is_same_site
                and (is_continued or last.version == version or began < last.kept_until)
            ):
                return last
            # An old version in the settings would make this a comparison, which may fetch.
            report = self._index.audit(site=site, against="")
            ended = time.time()
            kept_until = ended + _SLOW_KEPT_SECONDS if ended - began > _SLOW_SECONDS else 0
            self._last = Audit(report, moment_at(began), site, version, kept_until)
            return self._last
