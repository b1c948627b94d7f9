"""Searching the stored pages, and pulling fields from them."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping

from freshmap.api.handle import Handle, checked_limit, identity, several
from freshmap.records import Hit, Rows
from freshmap.settings import UrlFilter


def _warn(notice: str) -> None:
    warnings.warn(notice, RuntimeWarning, stacklevel=2)


class Searching(Handle):
    def search(
        self,
        words: str,
        *,
        site: str | None = None,
        limit: int | None = None,
        all: bool = False,  # noqa: A002
        progress: Callable[[int, int], None] | None = None,
        on_notice: Callable[[str], None] = _warn,
        on_left_out: Callable[[int], None] | None = None,
    ) -> Iterator[Hit]:
        """List the pages that answer a question or hold the words, each with its best section.

        The best comes first. Each real page is listed once, or with `all` every page.

        Pages that are new or changed are indexed first. Meanwhile `progress` is given the
        steps done, and the steps in all. `on_notice` is told of each page that cannot be read.
        Before the first hit, `on_left_out` is given the number of matches that only `all` lists.
        """
        from freshmap.search.find import search
        from freshmap.search.query import check_query

        check_query(words)
        chosen, most = identity(site), checked_limit(limit)
        return self._listing(
            lambda db: search(
                db,
                words,
                chosen,
                self._clock(),
                progress,
                on_notice,
                everything=all,
                on_left_out=on_left_out,
            ),
            most,
        )

    def extract(
        self,
        fields: Mapping[str, str],
        *,
        include: str | Iterable[str] = (),
        exclude: str | Iterable[str] = (),
        site: str | None = None,
        limit: int | None = None,
        on_notice: Callable[[str], None] = _warn,
    ) -> Rows:
        """Give a row for each stored page, by URL. `fields` maps names to CSS or XPath.

        A field holds its first match, or None. One named as `name[]` holds a list of them all.
        `on_notice` is told of each page that cannot be read, which has no row.
        """
        from freshmap.search.extract import extract, read_fields

        checked = read_fields(fields)
        is_wanted = UrlFilter(tuple(several(include)), tuple(several(exclude))).admits
        rows = self._listing(
            lambda db: extract(db, checked, identity(site), is_wanted, on_notice), limit
        )
        return Rows(("url", *(field.name for field in checked)), rows)
