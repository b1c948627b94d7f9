"""Text that a page holds twice: once for phones and once for desktops, say, or again as a quote.

A copy is a run of passages that repeats an earlier run, with its links and images, in the same
order. An edit to either makes them differ, so both are then in the document.
"""

from collections.abc import Iterator

from freshmap.parse.content.hints import word_set
from freshmap.parse.content.passages import Box

_VARIANTS = word_set(
    "<blockquote> <dialog> clone cloned desktop duplicate hidden hide mobile modal none phone popup"
    " sticky tablet"
)
# Bytes. Authors repeat themselves too, as in the features of two plans, but seldom at such length.
_IN_A_VARIANT, _ANYWHERE = 60, 600


def find_copies(passages: list[Box]) -> Iterator[Box]:
    """Yield the passages that only repeat earlier ones."""
    for run in _repeated_runs(passages):
        size = sum(copy.own_size for copy, _ in run)
        if size >= _ANYWHERE or (size >= _IN_A_VARIANT and all(_is_variant(*x) for x in run)):
            yield from (copy for copy, first in run if _addresses(copy) == _addresses(first))


def _repeated_runs(passages: list[Box]) -> list[list[tuple[Box, Box]]]:
    """Return runs of pairs: a passage, and the earlier one with its text."""
    runs: list[list[tuple[Box, Box]]] = []
    firsts: dict[str, int] = {}
    source = None  # The place of what the last passage repeated.
    for place, box in enumerate(passages):
        first = firsts.setdefault(box.text, place)
        if first == place:
            source = None
        elif source is not None and passages[source + 1].text == box.text:
            source += 1
            runs[-1].append((box, passages[source]))
        else:
            source = first
            runs.append([(box, passages[source])])
    return runs


def _is_variant(copy: Box, first: Box) -> bool:
    """Tell whether a box that holds only one of the two is named as a variant or a quote."""
    return any(not _VARIANTS.isdisjoint(x.names) for x in {*copy.lineage()} ^ {*first.lineage()})


def _addresses(box: Box) -> list[str | None]:
    elements = (box.element, *box.element.iter_elements(("a", "img", "iframe", "video")))
    return [x.attr("href") or x.attr("src") for x in elements]
