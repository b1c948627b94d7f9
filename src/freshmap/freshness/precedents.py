"""What a site's pages that were compared earlier in a run have shown."""

from collections import Counter

from freshmap.freshness.compare import Comparison
from freshmap.models import Reading

_ENOUGH_PAGES = 5
_MOST_KEPT = 20_000


class Precedents:
    def __init__(self) -> None:
        self.whole_pages = 0
        self.watched: set[str] = set()  # Slots.
        self.is_document: dict[str, bool] = {}  # Whether all of a slot's blocks were, unmasked.
        self._template_edits: Counter[int] = Counter()  # By `edit_digest`.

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

    def note_edit(self, edit: int, *, is_template: bool) -> None:
        if is_template:
            self._template_edits[edit] += 1
        else:
            self._template_edits.pop(edit, None)

    def is_template_edit(self, edit: int) -> bool:
        return self._template_edits[edit] >= _ENOUGH_PAGES

    def trim(self) -> None:
        if len(self.is_document) + len(self._template_edits) > _MOST_KEPT:
            for known in (self.watched, self.is_document, self._template_edits):
                known.clear()
            self.whole_pages = 0
