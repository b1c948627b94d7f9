"""What a site's pages that were compared earlier in a run have shown."""

from freshmap.freshness.compare import Comparison
from freshmap.models import Reading

_ENOUGH_PAGES = 5
_MOST_KEPT = 20_000


class Precedents:
    def __init__(self) -> None:
        self.whole_pages = 0
        self.watched: set[str] = set()  # Slots.
        self.is_document: dict[str, bool] = {}  # Whether all of a slot's blocks were, unmasked.

    def note(self, old: Reading, new: Reading, comparison: Comparison) -> None:
        """Take in the comparison of two whole versions."""
        self.whole_pages += 1
        for page, watched in (old, comparison.old), (new, comparison.new):
            document = {(block.slot, block.text) for block in watched if block.is_content}
            for block in page.blocks:
                is_so_far = self.is_document.get(block.slot, True)
                self.is_document[block.slot] = is_so_far and (block.slot, block.text) in document
            self.watched.update(block.slot for block in watched)

    def is_for_prose(self, slot: str) -> bool:
        """Tell whether a slot is watched, or is on too few pages to be the template's."""
        is_rare = self.whole_pages >= _ENOUGH_PAGES and slot not in self.is_document
        return is_rare or slot in self.watched

    def trim(self) -> None:
        if len(self.is_document) > _MOST_KEPT:
            self.watched.clear()
            self.is_document.clear()
            self.whole_pages = 0
