"""Reading the stored pages that a comparison needs. Each document is read once, if at all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from freshmap.audit.compare.likeness import Phrases, phrases_of, words_of
from freshmap.audit.compare.queries import Answer
from freshmap.audit.compare.versions import Version
from freshmap.index import responses
from freshmap.index.responses import Stored
from freshmap.parse.content.document import read_document, take_text
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.scan.anchors import Anchor, lost_anchors
from freshmap.parse.tree import unreadable
from freshmap.processes import Call, Pool
from freshmap.settings import Settings


class Text(NamedTuple):
    """A page's document, as a comparison needs it."""

    words: int
    phrases: Phrases


_NO_TEXT = Text(0, phrases_of(()))


class Reader:
    """A page that cannot be read has no text and no anchors, and gets a line in `notes`."""

    def __init__(self, workers: int | None, notes: list[str]) -> None:
        self._workers, self._notes = workers, notes
        self._texts: dict[tuple[Version, int | None], Text] = {}

    def texts(self, version: Version, pages: Sequence[Answer]) -> list[Text]:
        unread = {x.digest: x for x in pages if (version, x.digest) not in self._texts}
        stored = filter(None, map(_stored, unread.values()))
        calls = (((page, version.settings), len(page.body)) for page in stored)
        with Pool(self._workers) as pool:
            for (page, _), text in chain.from_iterable(pool.map(_text, calls)):
                if isinstance(text, str):
                    self._notes.append(text)
                else:
                    self._texts[version, page.digest] = text
        return [self._texts.setdefault((version, page.digest), _NO_TEXT) for page in pages]

    def lost_anchors(
        self, old: Version, pairs: Iterable[tuple[Answer, Answer]]
    ) -> Iterator[tuple[str, list[Anchor]]]:
        """Yield the URL of each old page with the anchors that its new version lacks."""
        rules = ContentRules(old.settings, old.record.template)

        def calls() -> Iterator[tuple[Call, int]]:
            for pair in pairs:
                if pair[0].digest != pair[1].digest:
                    before, after = map(_stored, pair)
                    if before and after:
                        yield (before, after, rules), len(before.body) + len(after.body)

        with Pool(self._workers) as pool:
            for (page, _, _), anchors in chain.from_iterable(pool.map(_anchors, calls())):
                if isinstance(anchors, str):
                    self._notes.append(anchors)
                elif anchors:
                    yield page.url, anchors


def _stored(page: Answer) -> Stored | None:
    return responses.load_current(page.db, page.id) if page.db and page.digest else None


def _text(page: Stored, settings: Settings) -> Text | str:
    try:
        content = read_document(page.url, page.headers, page.body, settings)
        words = words_of(take_text(content)[0].decode())
    except Exception as error:  # noqa: BLE001 (one bad page never stops an audit)
        return unreadable(page.url, error)
    return Text(len(words), phrases_of(words))


def _anchors(old: Stored, new: Stored, rules: ContentRules) -> list[Anchor] | str:
    try:
        return lost_anchors(old.url, (old.headers, old.body), (new.headers, new.body), rules)
    except Exception as error:  # noqa: BLE001 (one bad page never stops an audit)
        return unreadable(old.url, error)
