"""Which source file a built page was made from, and which other files show on it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from freshmap.audit.sources.addresses import Address
from freshmap.audit.sources.files import Kind, SourceFile
from freshmap.audit.sources.likeness import Shingle, leaders, share, shingles, words
from freshmap.parse.excerpts import PageText

_PAGE_KINDS = (Kind.PROSE, Kind.TEMPLATE, Kind.COPY)
_SAMPLES = 24  # Shingles by which a file is looked up.
_MOST_CANDIDATES = 40
_MOSTLY = 0.5
_SELDOM = 0.15
_FEW_SHINGLES = 30
_ONE_WORD = 2  # A changed word costs three shingles, so a smaller lead is chance.
_PATH_PART = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")


def _path_parts(path: str) -> set[str]:
    return set(_PATH_PART.findall(path.lower()))


class Catalog:
    """The files that can be a page's source, by their names and by samples of their text."""

    def __init__(self, files: Sequence[SourceFile], root: str, urls: Iterable[str]) -> None:
        self.root = Address.of(root).path
        self.by_name: dict[str, list[SourceFile]] = defaultdict(list)
        self.by_sample: dict[Shingle, list[SourceFile]] = defaultdict(list)
        paths = list(filter(None, map(self.path_of, urls)))
        self.folders = {part for path in paths for part in _path_parts(" ".join(path[:-1]))}
        self._page_names = {"".join(words(path[-1])) for path in paths}
        self.shingles_of = lru_cache(256)(lambda file: frozenset(shingles(words(file.plain))))
        self._samples: dict[SourceFile, int] = {}
        for file in (x for x in files if x.kind in _PAGE_KINDS):
            for name in file.names | ({""} if file.is_index else set()):
                self.by_name[name].append(file)
            found = shingles(words(file.plain))
            samples = set(found[:: len(found) // _SAMPLES + 1])
            self._samples[file] = len(samples)
            for sample in samples:
                self.by_sample[sample].append(file)

    def path_of(self, url: str) -> tuple[str, ...]:
        path = Address.of(url).path
        return path[len(self.root) :] if path[: len(self.root)] == self.root else path

    def has_page_named(self, file: SourceFile) -> bool:
        return not self._page_names.isdisjoint(file.names)

    def showing(self, text: set[Shingle]) -> list[SourceFile]:
        """Return the files of which a text seems to hold a good part."""
        hits = Counter(x for sample in text & self.by_sample.keys() for x in self.by_sample[sample])
        found = (file for file, count in hits.items() if count / self._samples[file] > 2 * _SELDOM)
        return sorted(found, key=lambda file: (-hits[file] / self._samples[file], file.path))


class BuiltPage:
    """A page of the site, set against the source files."""

    def __init__(self, content: PageText, catalog: Catalog) -> None:
        self.content, self._catalog = content, catalog
        self._shingles_of = catalog.shingles_of
        self._path = catalog.path_of(content.url)
        self._name = "".join(words(self._path[-1])) if self._path else ""
        self._words = words(content.text)
        self._shingles = set(shingles(self._words))
        self._coverages: dict[SourceFile, float] = {}

    @cached_property
    def source(self) -> SourceFile | None:
        """The file that it was made from, if two of its text, name and title say so of one file."""
        namesakes = self._catalog.by_name.get(self._name, [])
        near = sorted(namesakes, key=self.affinity, reverse=True)[:_MOST_CANDIDATES]
        files = [x for x in dict.fromkeys([*self._showing, *near]) if self._signs(x) >= 2]
        # Finished HTML beside another source of the same page is an earlier build of it.
        files = leaders(files, lambda file: -_PAGE_KINDS.index(file.kind))
        # A README may open as the home page does, and have the better title.
        if fullest := max(filter(self._is_named, files), key=self._overlap, default=None):
            files = [file for file in files if not self._is_part_of(file, fullest)]
        files = leaders(files, self._signs)
        files = leaders(files, self._overlap, _ONE_WORD)
        files = leaders(files, self.affinity)
        files = leaders(
            files, lambda file: -len(self._shingles_of(file) - self._shingles), _ONE_WORD
        )
        return files[0] if len(files) == 1 else None

    @cached_property
    def includes(self) -> list[SourceFile]:
        """The other prose that it shows whole, and that its source does not hold too."""
        own = self._shingles_of(self.source) if self.source else frozenset()
        return [
            file
            for file in self._showing
            if file.kind is Kind.PROSE and self.coverage(file) >= _MOSTLY
            if len(self._shingles_of(file) & own) < _MOSTLY * len(self._shingles_of(file))
        ]

    @cached_property
    def links_by_key(self) -> dict[str, list[int]]:
        """The ids of the elements that hold an address, by its key."""
        found = defaultdict(list)
        for element, references in self.content.references.items():
            for href, url in references:
                found[Address.of_link(url, href).key].append(element)
        return found

    def coverage(self, file: SourceFile) -> float:
        """Return the share of a file's text that is on the page."""
        if file not in self._coverages:
            found = self._shingles_of(file)
            is_shown = not found and file.has_words and self.shows(file.plain)
            self._coverages[file] = len(found & self._shingles) / len(found) if found else is_shown
        return self._coverages[file]

    def shows(self, text: str) -> bool:
        """Tell whether most of a text is on the page."""
        found = words(text)
        if len(found) < 3:
            return f" {' '.join(found)} " in f" {' '.join(self._words)} "
        return share(shingles(found), self._shingles) > _MOSTLY

    def includes_by_name(self, file: SourceFile) -> bool:
        return bool(self.source and PurePosixPath(file.path).name in self.source.included_names)

    def signs_of_quoting(self, file: SourceFile) -> int:
        """Count what tells a post that it quotes from a draft: a page of its own, and its title."""
        return self._catalog.has_page_named(file) + self.shows(" ".join(file.title))

    def affinity(self, file: SourceFile) -> int:
        """Score how well a file's path suits the address, to tell languages and versions apart."""
        ours, theirs = _path_parts(" ".join(self._path)), _path_parts(file.path)
        return len(ours & theirs) - len((theirs - ours) & self._catalog.folders)

    @cached_property
    def _showing(self) -> list[SourceFile]:
        return self._catalog.showing(self._shingles)[:_MOST_CANDIDATES]

    def _overlap(self, file: SourceFile) -> int:
        return len(self._shingles_of(file) & self._shingles)

    def _is_part_of(self, file: SourceFile, other: SourceFile) -> bool:
        """Tell whether `other` has what the page shows of a file, and clearly more of the page."""
        shown = list(self._shingles_of(file) & self._shingles)
        has_more = self._overlap(other) > len(shown) + _ONE_WORD
        return has_more and share(shown, self._shingles_of(other)) > _MOSTLY

    def _is_named(self, file: SourceFile) -> bool:
        # A home page has no name, and may show whole posts that are each an index file.
        is_home = not self._name and file.is_index and not self._catalog.has_page_named(file)
        return is_home or self._name in file.names

    def _signs(self, file: SourceFile) -> int:
        """Count which of a file's text, name and title agree with the page."""
        coverage = self.coverage(file)
        if coverage < _SELDOM and len(self._shingles_of(file)) > _FEW_SHINGLES:
            return 0
        # Most READMEs are not published, and have the site's name as their title.
        if file.is_readme and not (coverage >= _MOSTLY and self._is_named(file)):
            return 0
        if self._name in file.names and file.kind is Kind.PROSE and not file.has_words:
            coverage = 1  # A page of images has no text to disagree with.
        title = file.title
        titles = map(words, self.content.titles)
        # The site's name may come before or after it.
        has_title = bool(title) and any(
            title in (x[: len(title)], x[-len(title) :]) for x in titles
        )
        return (coverage >= _MOSTLY) + self._is_named(file) + has_title
