"""What the lists' queries share: their common parameters, searching, and sorting."""

import re
import string
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated
from urllib.parse import quote

from freshmap.api.handle import identity
from freshmap.index import listings
from freshmap.index.engine.database import Database
from freshmap.urls import DELIMITERS

SITE_ID = "(SELECT min(id) FROM site WHERE url = :site)"


def site_name(db: Database, text: str) -> str:
    site = listings.site_id(db, text if listings.id_of(db, text) else identity(text))
    return str(db.value("SELECT url FROM site WHERE id = ?", (site,)))


def stored_url(db: Database, text: str) -> str:
    """The index holds addresses of any scheme, which nobody could type as an argument."""
    return text if listings.id_of(db, text) else identity(text) or text


Site = Annotated[str | None, "Only this site of the index: its name, or any URL in it.", site_name]


@dataclass(frozen=True)
class Paging:
    offset: Annotated[int, "How many to skip."] = 0
    limit: Annotated[int, "How many to return.", range(1, 1001)] = 50

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


@dataclass(frozen=True, kw_only=True)
class Query:
    """Which rows a list holds, and in what order. Its fields are the request's parameters."""

    site: Site = None
    q: Annotated[str | None, "Only those that hold this text, in any case."] = None

    @property
    def parameters(self) -> dict[str, object]:
        return asdict(self) | self._patterns

    def holds(self, *columns: str) -> str:
        """Return SQL for whether any of `columns` holds `q`.

        LIKE ignores the case of ASCII alone, on both engines. `translate` folds the other letters
        of `q`, in the few rows that match without them.
        """
        in_url = [f"{{0}} LIKE :{x} ESCAPE '!'" for x in self._patterns if x.startswith("q_url")]
        in_text = "{0} LIKE :q_ascii ESCAPE '!'"
        if self._patterns.get("q_letters"):
            in_text += " AND translate({0}, :q_letters, :q_folded_letters) LIKE :q ESCAPE '!'"
        tests = ((" OR ".join(in_url) if x.endswith("url") else in_text).format(x) for x in columns)
        return " OR ".join(tests)

    @cached_property
    def _patterns(self) -> dict[str, str]:
        if self.q is None:
            return {}
        text = unicodedata.normalize("NFC", self.q)
        cases = dict.fromkeys((text, text.lower(), text.upper(), text.title(), text.capitalize()))
        folds = {x: x.lower() if len(x.casefold()) > 1 else x.casefold() for x in "".join(cases)}
        folds = {x: y for x, y in folds.items() if x != y and len(y) == 1 and not x.isascii()}
        # In a URL, `é` is spelt `%C3%A9`, so each likely case is a pattern of its own.
        # A screen shows `%3A` as `:` too, and what is copied from it must be found.
        kept = string.punctuation, DELIMITERS
        in_urls = {quote(x, safe, errors="replace").lower() for x in cases for safe in kept}
        return {
            "q": _pattern(text.translate(str.maketrans(folds))),
            "q_ascii": re.sub(r"[^\0-\x7f]+", "%", _pattern(text)) if folds else _pattern(text),
            "q_letters": "".join(folds),
            "q_folded_letters": "".join(folds.values()),
        } | {f"q_url{n}": _pattern(x) for n, x in enumerate(sorted(in_urls))}


def _pattern(text: str) -> str:
    return "%" + re.sub(r"[!%_]", r"!\g<0>", text) + "%"


def all_of(tests: Mapping[str, object]) -> str:
    """Join the tests whose value was given. Leaving out the others lets indexes be used."""
    return " AND ".join(f"({test})" for test, given in tests.items() if given is not None) or "TRUE"


def both_ways(fields: Iterable[str]) -> tuple[str, ...]:
    """List the values of a `sort`. A minus sign reverses the order."""
    return tuple(sign + name for name in fields for sign in ("", "-"))


def order_by(sort: str, orders: Mapping[str, str]) -> str:
    direction = "DESC" if sort.startswith("-") else "ASC"
    return f"{orders[sort.removeprefix('-')]} {direction} NULLS LAST"
