"""Patterns that cost next to nothing until a text may match them.

Those of stamps take longer to compile than a small site does to crawl, and few texts need them.
"""

import re
from functools import cached_property


class AnyOf:
    """Matches any of some patterns, in any case.

    `cue` is a far simpler one, which finds something in the lower case of each text that they do.
    """

    def __init__(self, *patterns: str, cue: str = "") -> None:
        self.pattern, self._cue = "|".join(patterns), cue

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE)

    @cached_property
    def _compiled_cue(self) -> re.Pattern[str]:
        return re.compile(self._cue)

    def may_match(self, text: str) -> bool:
        return self._compiled_cue.search(text.lower()) is not None

    def search(self, text: str) -> re.Match[str] | None:
        return self._compiled.search(text) if self.may_match(text) else None

    def sub(self, new: str, text: str) -> str:
        return self._compiled.sub(new, text) if self.may_match(text) else text
