"""The circumstances in which a page is rendered: the source of all template noise."""

import posixpath
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from random import Random

from model import Document

START = datetime(2025, 4, 14, 9, 0, tzinfo=UTC)


def clock(version: int) -> datetime:
    """Return when a version was published."""
    return START + version * timedelta(hours=31, minutes=17)


@dataclass
class Visit:
    """One request for one page of one version."""

    seed: str
    version: int
    path: str
    documents: list[Document]

    @cached_property
    def rng(self) -> Random:
        """Randomness that differs for every request."""
        return self.stable(f"{self.version}/{self.path}")

    @cached_property
    def now(self) -> datetime:
        return clock(self.version) + timedelta(seconds=self.rng.randint(300, 900))

    @property
    def redesigned(self) -> bool:
        return self.version >= 3

    @property
    def build(self) -> int:
        """The number of deploys so far: there is one at v1 and one at v3."""
        return (self.version + 1) // 2

    def stable(self, key: str) -> Random:
        """Return randomness that depends only on the site and the key."""
        return Random(f"{self.seed}/{key}")

    def asset_hash(self, name: str) -> str:
        return f"{self.stable(f'{name}/{self.build}').getrandbits(32):08x}"

    def token(self, digits: int) -> str:
        return f"{self.rng.getrandbits(4 * digits):0{digits}x}"

    def counter(self, key: str, scale: int) -> int:
        """Return a count that never falls from one version to the next."""
        rng = self.stable(key)
        return rng.randint(2, 10 * scale) + sum(rng.randint(0, scale) for _ in range(self.version))

    def ago(self, moment: datetime) -> str:
        seconds = int((self.now - moment).total_seconds())
        units = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60}
        unit = next(name for name, length in units.items() if seconds >= length)
        count = seconds // units[unit]
        return f"{count} {unit}{'' if count == 1 else 's'} ago"

    def href(self, path: str) -> str:
        """Return a relative address, naming a folder in place of its index page."""
        relative = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{self.path}"))
        return relative.removesuffix("index.html") or "./"

    def link(self, path: str, text: str) -> str:
        return f'<a href="{self.href(path)}">{text}</a>'
