"""A page's numbered DOM, from the index or from any HTML."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from freshmap.errors import UsageError
from freshmap.records import Element, Heading
from freshmap.settings import Sources

if TYPE_CHECKING:
    from freshmap.parse.content.regions import ContentRules

_NOWHERE = "http://page.invalid/page"


class Dom(Sequence[Element]):
    """A page's elements in document order. The element with id `n` is `dom[n - 1]`."""

    def __init__(
        self, body: bytes, content_type: str | None, rules: "ContentRules", url: str = ""
    ) -> None:
        from freshmap.parse.content.document import read_content

        headers = (("content-type", content_type),) if content_type else ()
        self._content = read_content(url, headers, body, rules)

    @cached_property
    def _elements(self) -> list[Element]:
        from freshmap.parse.dom.numbering import number

        return number(self._content)

    @overload
    def __getitem__(self, place: int) -> Element: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Element]: ...
    def __getitem__(self, place: int | slice) -> Element | Sequence[Element]:
        return self._elements[place]

    def __iter__(self) -> Iterator[Element]:
        return iter(self._elements)

    def __len__(self) -> int:
        return len(self._elements)

    def outline(self) -> tuple[Heading, ...]:
        """Return the headings of the content."""
        from freshmap.parse.dom.numbering import outline

        return outline(self._content)

    def xml(self) -> str:
        """Return the page's own tree, with the relations as attributes in `urn:freshmap:dom`."""
        from freshmap.parse.dom.xml import xml_pieces

        return "".join(xml_pieces(self._content.document, self._elements))


def dom(html: str | bytes, **settings: Any) -> Dom:
    """Number a page on its own. Bytes are decoded as a browser would."""
    from freshmap.parse.content.layout import LARGEST_SAMPLE, SamplePage, learn_template
    from freshmap.parse.content.regions import ContentRules

    chosen = Sources.gather(settings).settings()
    body = html.encode(errors="replace") if isinstance(html, str) else html
    content_type = "text/html; charset=utf-8" if isinstance(html, str) else None
    if len(body) > chosen.max_bytes:
        raise UsageError(f"The page is over {chosen.max_bytes:,} bytes. Raise --max-bytes.")
    headers = [("content-type", content_type)] if content_type else []
    sample = [SamplePage(_NOWHERE, headers, body)] if len(body) <= LARGEST_SAMPLE else []
    return Dom(body, content_type, ContentRules(chosen, learn_template(sample)))
