"""Searching the stored pages, and pulling fields from them."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping

from freshmap.api.handle import Handle, checked_limit, identity, several
from freshmap.records import Hit, Rows
from freshmap.settings import url_test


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
        """List the pages that hold the words, from the best: each real page once, or `all`.

        Pages that are new or changed are indexed first. Meanwhile `progress` is given the
        steps done, and the steps in all. `on_notice` is told of each page that cannot be read.
        Before the first hit, `on_left_out` is given the number of matches that only `all` lists.
        """
        from freshmap.search.find import search
        from freshmap.search.query import read_query

        query, chosen, most = read_query(words), identity(site), checked_limit(limit)
        return self._listing(
            lambda db: search(
                db,
                query,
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

        checked, included, excluded = read_fields(fields), _globs(include), _globs(exclude)

        def is_wanted(url: str) -> bool:
            is_included = not included or any(matches(url) for matches in included)
            return is_included and not any(matches(url) for matches in excluded)

        rows = self._listing(
            lambda db: extract(db, checked, identity(site), is_wanted, on_notice), limit
        )
        return Rows(("url", *(field.name for field in checked)), rows)


def _globs(patterns: str | Iterable[str]) -> list[Callable[[str], bool]]:
    return list(map(url_test, several(patterns)))
