"""Following the redirects of a list's URLs to their ends, on whichever host those lie."""

from collections.abc import Iterable

from freshmap.crawl.outside import OutsideLinks
from freshmap.index import frontier
from freshmap.index.engine.database import Database
from freshmap.models import MAX_REDIRECTS, OUT_OF_SCOPE

_REDIRECTS = """
    SELECT u.url, t.url, t.id, t.site IS NULL FROM url u JOIN url t ON t.id = u.redirect_to
    WHERE u.redirect_to IS NOT NULL AND (NOT t.refused OR t.reason = ?)
"""


class RedirectFollower:
    """Each call of `queue` takes the redirects one hop further. No URL is fetched twice."""

    def __init__(self, db: Database, listed: Iterable[str], outside: OutsideLinks) -> None:
        self._db, self._listed, self._outside = db, listed, outside
        self._last: Iterable[str] = listed
        self._followed: set[str] = set()
        self._hops = 0

    def queue(self) -> None:
        """Call this when the queue is empty."""
        self._hops += 1
        if not self._last or self._hops > MAX_REDIRECTS:
            return
        targets = {url: target for url, *target in self._db.rows(_REDIRECTS, (OUT_OF_SCOPE,))}
        rows = (targets[url] for url in self._last if url in targets)
        onward = {url: rest for url, *rest in rows if url not in self._followed}
        for url in self._listed if onward else ():
            onward.pop(url, None)
        self._followed.update(onward)
        self._last = list(onward)
        with self._db.transaction():
            frontier.open_list(self._db, [x for x, (_, is_out) in onward.items() if not is_out])
            self._outside.queue_these((n, url) for url, (n, is_out) in onward.items() if is_out)
