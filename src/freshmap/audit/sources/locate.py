"""Placing a fault on its source file and line.

A wrong file is worse than none, so:
- An address alone places nothing. The words or the markup around it must agree with the page.
- A mention that suits another link of the page better belongs to that link.
- Where two files are as likely, the fault is not placed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import PurePosixPath
from typing import TypeVar

from freshmap.audit.check import Fault
from freshmap.audit.queries.links import in_template
from freshmap.audit.queries.pages import met_addresses
from freshmap.audit.sources.addresses import Address, Fit, find_addresses
from freshmap.audit.sources.evidence import NEAR, WINDOW, Element, Mention, Place
from freshmap.audit.sources.files import Kind, SourceFile, read_sources
from freshmap.audit.sources.likeness import leaders, phrase_pattern, words
from freshmap.audit.sources.pages import BuiltPage, Catalog
from freshmap.audit.subject import Subject
from freshmap.index import responses
from freshmap.parse.excerpts import PageText

T = TypeVar("T")

# Pairs of words in agreement. Chance gives one or two.
_SURE, _SURE_ELSEWHERE, _MARGIN = 3, 6, 0.75
_MOST_PHRASES = 200  # Places in one file that have a link's text.
_MOST_ALIKE = 12  # Of a page's links to one name, each of which is weighed against the others.

_LINK_OPENS = re.compile(r"""[\[`>|"][\s*_`]*\Z""")
_LINK_KEY = re.compile(r"(?:href|src|url|link|pageref)[\"']? *[:=][^,\n]*\Z", re.IGNORECASE)
_MENU_FILE = re.compile(r"_?(?:summary|sidebar|navbar|nav|menu|toc)\.", re.IGNORECASE)
_TOCTREE_ENTRY = re.compile(r"^[^`<\n]*\w[^`<\n]* <\Z", re.MULTILINE)


class Locator:
    """Places the faults of one site. The sources are read when the first fault needs them."""

    def __init__(self, subject: Subject, old_folder: str | None) -> None:
        self._subject = subject
        self._builds = list(filter(None, (subject.record.directory, old_folder)))
        self._page = lru_cache(8)(self._read_page)
        self.mentions = lru_cache(256)(self._find_mentions)
        self.in_template = lru_cache(8)(partial(in_template, subject.db))
        self._source_of = lru_cache(None)(self._find_source)

    def place(self, fault: Fault) -> Place | None:
        url = fault.source or fault.url
        if url is None:
            return None
        try:
            if not (fault.element or fault.line):
                return self._source_of(url)
            if (page := self._page(url)) is None:
                return self._in_style_sheet(fault)
            return _Search(self, page, fault).place() if fault.element else None
        except Exception as error:  # noqa: BLE001 (one bad page never stops an audit)
            self._subject.notes.append(f"No source was found for {url}: {error!r:.200}")
            return None

    def _find_mentions(self, built: Address) -> dict[Mention, Fit]:
        found = (x for key in {built.key, built.name} for x in self._mentions.get(key, ()))
        return {x: fit for x in sorted(found, key=_in_order) if (fit := x.address.fit(built))}

    def template_reads(self, key: str) -> bool:
        """Tell whether a template reads a setting, as in `site.params.key`."""
        return bool(key) and key.replace(" ", "") in self._keys_read

    @cached_property
    def _keys_read(self) -> set[str]:
        texts = (file.live for file in self._files if file.kind is Kind.TEMPLATE)
        return {"".join(words(key)) for text in texts for key in re.findall(r"\.([\w-]+)", text)}

    @cached_property
    def _files(self) -> list[SourceFile]:
        subject = self._subject
        folders = subject.settings.sources
        if not (files := list(read_sources(folders, self._builds))):
            subject.notes.append(f"No source file was found in {', '.join(folders)}.")
        return files

    @cached_property
    def _mentions(self) -> dict[str, list[Mention]]:
        found = defaultdict(list)
        for file in self._files:
            for key, start, end in find_addresses(file.live):
                found[key].append(Mention(file, start, end))
        return found

    @cached_property
    def _catalog(self) -> Catalog:
        subject = self._subject
        return Catalog(self._files, subject.record.folder, met_addresses(subject.db, subject.site))

    def _read_page(self, url: str) -> BuiltPage | None:
        stored = responses.load_by_url(self._subject.db, url)
        if stored:
            return BuiltPage(PageText(url, stored.headers, stored.body), self._catalog)
        file = self._subject.folder and self._subject.folder.file_of(url)
        if file and file.suffix in (".html", ".htm"):  # An orphan, which was not crawled.
            with file.open("rb") as stream:
                body = stream.read(self._subject.settings.max_bytes)
            return BuiltPage(PageText(url, (), body), self._catalog)
        return None

    def _find_source(self, url: str) -> Place | None:
        page = self._page(url)
        return Place(page.source.path, None) if page and page.source else None

    def _in_style_sheet(self, fault: Fault) -> Place | None:
        sheet = Address.of(fault.source or "").name
        if not fault.url or not sheet.endswith(".css"):
            return None
        found = [
            mention
            for mention, fit in self.mentions(Address.of(fault.url)).items()
            if mention.file.kind is Kind.STYLE and fit is Fit.PATH
        ]
        found = leaders(found, lambda x: PurePosixPath(x.file.path).stem == sheet.split(".")[0])
        found = leaders(found, lambda x: x.place.line == fault.line)
        return found[0].place if len({x.file for x in found}) == 1 else None


def _in_order(mention: Mention) -> tuple[str, int]:
    return mention.file.path, mention.start


class _Search:
    """The search for the line that made one element."""

    def __init__(self, locator: Locator, page: BuiltPage, fault: Fault) -> None:
        self._locator, self._page, self._is_content = locator, page, fault.region != "template"
        self._element = Element(page.content, fault.element or 0)
        self._address = _address_at_fault(page.content, fault)
        self._mentions = locator.mentions(self._address) if self._address else {}

    def place(self) -> Place | None:
        """Try each way of writing a link, from the surest."""
        ways = self._inline, self._by_name, self._included, self._in_layout, self._by_elimination
        for way in ways:
            if found := way():
                chosen = self._choose(found)
                return chosen.place if chosen else None
        return None

    def _inline(self) -> list[Mention]:
        """The page's own source has the address, among the same words."""
        own = [x for x in self._mentions if x.file is self._page.source]
        if len(own) > 1:  # Rows of a table may be all alike, but are in the order of their lines.
            outer = self._locator.in_template(self._page.content.url) - {self._element.number}
            links = [number for number in self._namesakes if number not in outer]
            nth = links.index(self._element.number) * len(own) // len(links)
            is_paired, paired, own = len(own) == len(links), own[nth], _around(own, nth)
            enough = max(_SURE, 0.6 * max(map(self._element.score, own)))
            if is_paired and self._is_content and self._element.score(paired) >= enough:
                return [paired]
        return self._ours(x for x in own if self._element.agreement(x) >= _SURE)

    def _by_name(self) -> list[Mention]:
        """The link's text names a definition or a setting, which has the address."""
        if (spot := self._spot) is None:
            return []
        before, after = spot.sides(spot.file.text, NEAR)
        near = f" {' '.join(words(before[-40:] + after))} "
        # Another page's definitions do not reach this one.
        local = (x for x in self._mentions if x.file is spot.file)
        for found in local, (x for x in self._fitting if not _is_page(x)):
            names = {x: x.definition or ("{" in after and x.key) for x in found}
            if named := [x for x, name in names.items() if name and f" {name} " in near]:
                return named
        return []

    def _included(self) -> list[Mention]:
        """A snippet has it, or a page that this one quotes, as a list of posts does."""
        element, page = self._element, self._page
        if self._spot and self._spot.file is page.source:
            return []
        found = []
        for mention in (x for x in self._mentions if _is_prose(x) and x.file is not page.source):
            file = mention.file
            if file.title and not self._quotes(mention):
                continue
            needed = _SURE if file in page.includes else _SURE_ELSEWHERE
            if element.agreement(mention) >= needed:
                found.append(mention)
        found = leaders(self._ours(found, _MARGIN * 3), lambda x: not x.file.title)
        if not any(map(_is_page, found)):
            return found
        found = leaders(found, lambda x: page.includes_by_name(x.file))
        return leaders(found, lambda x: page.signs_of_quoting(x.file))

    def _quotes(self, mention: Mention) -> bool:
        """Tell whether the page includes a file by name, or shows it from its start."""
        file, page = mention.file, self._page
        return page.includes_by_name(file) or page.shows(file.plain[: mention.start][:WINDOW])

    def _in_layout(self) -> list[Mention]:
        """A template, a menu or a setting has it."""
        found = self._ours(filter(self._is_laid_out, self._fitting), _MARGIN)
        if found and self._is_content:  # What explains a link of the template was written for it.
            outer = self._locator.in_template(self._page.content.url)
            rivals, score = [x for x in self._rivals if x.number in outer], self._element.score
            found = [x for x in found if all(y.score(x) < score(x) - _MARGIN for y in rivals)]
        if self._spot:  # Its text is in the prose, so a menu with the same link did not make it.
            return [x for x in found if x.file.kind is Kind.TEMPLATE]
        return found

    def _is_laid_out(self, mention: Mention) -> bool:
        element, file = self._element, mention.file
        before = mention.sides(file.text, NEAR)[0]
        is_text = file.kind is Kind.PROSE and not self._is_menu(mention)
        if is_text or file.kind in (Kind.COPY, Kind.STYLE):
            return False
        if file.kind is Kind.TEMPLATE:
            needed = 0.5 if element.has_label(mention) or not element.label else 0.75
            return element.markup_agreement(mention) >= needed
        if file.kind is Kind.CODE and element.agreement(mention) >= _SURE_ELSEWHERE:
            return True  # A docstring.
        is_link, is_read = bool(_LINK_KEY.search(before)), self._locator.template_reads(mention.key)
        if element.has_label(mention):
            return is_link or is_read or file.kind is not Kind.CODE
        is_plain = is_link or mention.address.host or not element.label
        return not self._is_content and bool(is_read or (is_plain and file.kind is Kind.SETTINGS))

    def _is_menu(self, mention: Mention) -> bool:
        """Tell whether prose is laid out on many pages: a menu, or a snippet of a few words."""
        file = mention.file
        if not self._is_content:
            is_entry = _TOCTREE_ENTRY.search(mention.sides(file.text, NEAR)[0])
            return bool(is_entry or _MENU_FILE.match(PurePosixPath(file.path).name))
        return not file.title and len(file.plain) < WINDOW and self._page.shows(file.plain)

    def _by_elimination(self) -> list[Mention]:
        """The source has the address and no other link explains it, or has the text alone."""
        home = self._spot.file if self._spot else self._page.source
        own = [x for x in self._fitting if x.file is home]
        if self._element.label and not self._is_content:
            own = list(filter(self._element.has_label, own))
        if found := self._ours(own):
            return found
        spot = None if self._fitting else self._spot
        return [spot] if spot and self._element.agreement(spot) >= self._needed else []

    @property
    def _needed(self) -> int:
        """The agreement that places an element by text alone. A link's may be a stock phrase."""
        return _SURE_ELSEWHERE if self._address else _SURE

    @cached_property
    def _fitting(self) -> list[Mention]:
        return [mention for mention, fit in self._mentions.items() if fit is Fit.PATH]

    @cached_property
    def _spot(self) -> Mention | None:
        """Where the element's text is written, in the page's source or in what that includes."""
        element, page = self._element, self._page
        if not element.label or not self._is_content:
            return None
        others = [] if any(x.file is page.source for x in self._fitting) else self._fitting
        quoted = (x.file for x in others if _is_page(x) and x.definition and self._quotes(x))
        phrase = phrase_pattern(element.label[:8])
        spots = [
            Mention(file, found.start(), found.start())
            for file in dict.fromkeys(filter(None, (page.source, *page.includes, *quoted)))
            for found in islice(phrase.finditer(file.plain), _MOST_PHRASES)
            if not self._address or _is_marked_as_link(file.text, *found.span())
        ]
        spots = leaders(spots, element.agreement, _MARGIN)
        spots = leaders(leaders(spots, lambda x: x.file is page.source), element.agreement)
        return spots[0] if len(spots) == 1 and element.agreement(spots[0]) >= _SURE else None

    @cached_property
    def _namesakes(self) -> list[int]:
        """The page's links to the same name, this one among them, in order."""
        links = self._page.links_by_key.get(self._address.key, ()) if self._address else ()
        return sorted({*links, self._element.number})

    @cached_property
    def _rivals(self) -> list[Element]:
        nearest = _around(self._namesakes, self._namesakes.index(self._element.number))
        return [Element(self._page.content, number) for number in nearest]

    def _ours(self, mentions: Iterable[Mention], margin: float = 0) -> list[Mention]:
        """Leave out the mentions that suit another link of the page better."""
        scores = {mention: self._element.score(mention) + margin for mention in mentions}
        return [x for x, most in scores.items() if all(y.score(x) <= most for y in self._rivals)]

    def _choose(self, found: Sequence[Mention]) -> Mention | None:
        """Return the likeliest mention, unless another file's is as likely."""
        page, score = self._page, self._element.score
        found = leaders(found, score, _MARGIN)
        found = leaders(found, lambda x: page.coverage(x.file) if _is_prose(x) else 1, 0.1)
        found = leaders(found, lambda x: page.affinity(x.file))
        if len({PurePosixPath(x.file.path).name for x in found}) == 1:  # One overrides a theme's.
            found = leaders(found, lambda x: "themes" not in x.file.path.split("/"))
        return max(found, key=score) if len({x.file for x in found}) == 1 else None


def _around(items: list[T], nth: int) -> list[T]:
    start = max(min(nth - _MOST_ALIKE // 2, len(items) - _MOST_ALIKE), 0)
    return items[start : start + _MOST_ALIKE]


def _is_marked_as_link(text: str, start: int, end: int) -> bool:
    return text[end : end + 1] == "_" or bool(_LINK_OPENS.search(text, max(start - 20, 0), start))


def _is_prose(mention: Mention) -> bool:
    return mention.file.kind is Kind.PROSE


def _is_page(mention: Mention) -> bool:
    """Tell whether a mention is in the source of some page, as opposed to a snippet."""
    return _is_prose(mention) and bool(mention.file.title)


def _address_at_fault(page: PageText, fault: Fault) -> Address | None:
    """Return the address that a fault is about, with the fragment that its element gives."""
    held = page.references.get(fault.element or 0, [])
    if link := next((x for x in held if x.url == fault.url), held[0] if held else None):
        return Address.of_link(link.url, link.href)
    return Address.of(fault.url) if fault.url and fault.url != fault.source else None
