"""A screen's address, and the links that lead on from it."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import quote, urlencode


@dataclass(frozen=True)
class Address:
    """`given` holds the query's values as the server read them, so the controls match the rows."""

    path: str
    given: Mapping[str, object] = field(default_factory=dict)

    @property
    def section(self) -> str:
        """The path of the menu's entry that this screen belongs to."""
        name = self.path.lstrip("/").partition("/")[0]
        return "/urls" if name in ("page", "document") else f"/{name}"

    def value(self, name: str) -> str:
        return _text(self.given.get(name, ""))

    def others(self, names: Collection[str]) -> dict[str, str]:
        """Return what a form must carry besides `names`. A new choice starts at the first row."""
        return {x: self.value(x) for x in self.given if x not in (*names, "offset")}

    def here(self, **changes: object) -> str:
        """Link to this screen, from its first row unless `offset` is among the changes."""
        return _link(self.path, {**self.given, "offset": None, **changes})

    def to(self, path: str, **query: object) -> str:
        """Link to another screen, on the same site."""
        return _link(path, {"site": self.given.get("site"), **query})

    def download(self, name: str, query: Any, **more: object) -> str:
        """Link to all the rows of a list, by the very query that its screen was made with."""
        return _link(f"/api/{name}.csv", asdict(query) | more)


def _link(path: str, query: Mapping[str, object]) -> str:
    given = {name: _text(value) for name, value in query.items() if value is not None}
    return quote(path) + (f"?{urlencode(given, safe=':/')}" if given else "")


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
