"""A site's source files: which are read, what kind each is, and what of its text reaches a page."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from html import unescape
from pathlib import Path

from freshmap.audit.sources.addresses import INDEX_NAMES
from freshmap.audit.sources.likeness import words
from freshmap.common import textfiles
from freshmap.errors import UsageError


class Kind(Enum):
    """What a file is for. Each value lists the endings of such files."""

    PROSE = "md markdown mdx mdown qmd rmd rst rest adoc asciidoc org textile txt inc ipynb"
    TEMPLATE = "html htm xhtml jinja jinja2 j2 njk liquid hbs mustache ejs erb twig tmpl gohtml php"
    CODE = "js mjs cjs jsx ts mts tsx vue svelte astro pug haml py rb"
    SETTINGS = "yml yaml toml json csv ini cfg"
    STYLE = "css scss sass less"
    COPY = ""  # Finished HTML: a page that is published as it is.


_KINDS = {f".{ending}": kind for kind in Kind for ending in kind.value.split()}
_MEGABYTES = 2
_SETTINGS_IN_CODE = re.compile(
    r"(?:conf|settings|sidebar|nav|menu|const).*\.(?:[cm]?[jt]s|py)\Z", re.IGNORECASE
)
_NO_SOURCE = re.compile(r"(?:package|pyproject|\.?lychee|freshmap)\.|.*[.-](?:lock|min)\.")
_NO_SOURCE_FOLDER = re.compile(r"\.(?!v\w+press\Z)|(?:node_modules|site-packages|__pycache__)\Z")
_OUR_REPORT = re.compile(r'<!-- freshmap |\W*code\W+severity\W|[\[\s]*\{\s*"code": ?"')
_TEMPLATE_CODE = re.compile(r"\{\{|\{%|<%|<\?(?!xml)|\A---")
_SAMPLE = re.compile(r"<(script|style|pre|code)\b.*?(?:</\1>|\Z)", re.DOTALL)
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html)\b", re.IGNORECASE)
_GENERATOR = re.compile(r"""<meta\s+name=["']?generator\b""", re.IGNORECASE)
_BUILD_FOLDER = re.compile(
    r"(?<![a-z])(?:build|dist|out|output|public|site|old|previous|baseline|backup|release)(?![a-z])"
)
_LEFT_BY_A_BUILD = {"sitemap.xml", ".buildinfo", "searchindex.js"}

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n.*?\n\1$", re.DOTALL | re.MULTILINE)
_NAMED_TITLE = re.compile(r"^title *[:=] *(.+)", re.MULTILINE | re.IGNORECASE)
_HEADING_TITLE = re.compile(
    r"^(?:[#=] +(.+?)(?: *\{.*)?$|(\w.*)\n(?:={3,}|#{3,}|\*{3,})$)|<(?:title|h1)\b[^<>]*>([^<{]+)<",
    re.MULTILINE,
)
_SLUG = re.compile(r"^(?:slug|permalink|url|id) *[:=] *(.+)", re.MULTILINE | re.IGNORECASE)
_INCLUDE = re.compile(r"(?:include|import|8<|readFile)(.*)")
_ORDER = re.compile(r"\A(?:\d+[-_. ])+")  # A date or a number that sorts files.

# What holds an address that never becomes a link. A fence with braces is a directive of MyST.
_FENCE = r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?!\{)[^`\n]*+\n(?s:.*?)^[ \t>]*+(?P=fence)"
_COMMENT = r"<!--(?s:.*?)(?:-->|\Z)"
_QUOTING_TAG = r"\{(?:%-?|\{<) *(?P<tag>comment|highlight)\b(?s:.*?)(?:(?:end|/ ?)(?P=tag)|\Z)"
_QUOTED_IN_RST = re.compile(r"``[^`]++``|^\.\. (?![_|\[])(?!.*::).*", re.MULTILINE)
_QUOTED = {
    Kind.PROSE: re.compile(
        rf"{_FENCE}|{_COMMENT}|{_QUOTING_TAG}|(?<![`}}])`[^`\n]++`(?![`_])", re.MULTILINE
    ),
    Kind.TEMPLATE: re.compile(f"{_COMMENT}|{_QUOTING_TAG}" + r"|\{#[^#]*+#\}|\{\{-? ?/\*[^*]*+\*/"),
    Kind.CODE: re.compile(r"^[ \t]*+(?:#|//).*", re.MULTILINE),
    Kind.SETTINGS: re.compile(r"^[ \t]*+(?:#|//).*", re.MULTILINE),
}
_CODE = re.compile(r"\{\{[^{}]*+\}\}|\{%[^{}]*+\}|<%[^%]*+%>|<\?[^?]*+\?>")
_MARKUP = re.compile(
    rf"""{_COMMENT} | {_CODE.pattern} | <(?!https?:)[^\s<>][^<>]*+> | &\#?\w+;
    | \]\([^()]*+\) | \]\[[^\[\]]*+\] | ^[ ]*+\[[^\]^]++\]:.*    # Markdown's addresses
    | \{{[:\#.][^{{}}\n]*+\}} | ^[ ]*+(?:```|~~~|:::|!!!|--8<--).* # Its attributes and fences
    | ^[ ]*+\.\.[ ](?:_.*|\S+::(?:[ ]\S+$)?) | :[\w:-]++(?<=:)   # reStructuredText's directives
    """,
    re.MULTILINE | re.VERBOSE,
)


@dataclass(eq=False)
class SourceFile:
    path: str  # From the working folder, as a report shows it.
    kind: Kind
    text: str

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    @cached_property
    def live(self) -> str:
        """The text with comments and samples of code blanked. Offsets hold, here and below."""
        quoted = _QUOTED_IN_RST if self.path.endswith(".rst") else _QUOTED.get(self.kind)
        return _blanked(quoted, self.text) if quoted else self.text

    @cached_property
    def plain(self) -> str:
        """The text that a reader of the page would see, roughly."""
        return _blanked(_MARKUP, _blanked(_FRONT_MATTER, self.text))

    @cached_property
    def literal(self) -> str:
        """What a template copies to the page, with a null for each character of its code."""
        return _CODE.sub(lambda code: "\0" * len(code[0]), _blanked(_FRONT_MATTER, self.live))

    @cached_property
    def title(self) -> list[str]:
        """The words of its title. A snippet has none."""
        found = _NAMED_TITLE.search(self.text, 0, 2000) or _HEADING_TITLE.search(self.live, 0, 2000)
        return words(unescape(found[found.lastindex or 0])) if found else []

    @cached_property
    def included_names(self) -> set[str]:
        """The names of the files that it seems to include."""
        return {x for rest in _INCLUDE.findall(self.text) for x in re.findall(r"[\w.-]+", rest)}

    @cached_property
    def has_words(self) -> bool:
        return any(map(str.isalnum, self.plain))

    @property
    def is_index(self) -> bool:
        return self._stem in INDEX_NAMES

    @property
    def is_readme(self) -> bool:
        return self._stem == "readme"

    @cached_property
    def _stem(self) -> str:
        return Path(self.path).name.lower().partition(".")[0]

    @cached_property
    def names(self) -> set[str]:
        """What the last part of its page's address may be, each as its words joined."""
        path = Path(self.path)
        names = [path.parent.name] if self.is_index else [path.stem, self._stem]
        names += (x.strip("\"'/ ").rpartition("/")[2] for x in _SLUG.findall(self.text, 0, 2000))
        return {"".join(words(x)) for name in names for x in (name, _ORDER.sub("", name))} - {""}


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: "\n".join(" " * len(x) for x in found[0].split("\n")), text)


def check_folders(folders: Collection[str]) -> None:
    for folder in folders:
        if not os.path.isdir(os.path.expanduser(folder)):  # noqa: PTH111, PTH112 (never raise)
            raise UsageError(
                f"--sources {folder} is not a folder. Name the one that the site is built from."
            )


def shown_path(path: Path) -> Path:
    """Return a path as reports give it: relative to the working folder."""
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        return Path(os.path.relpath(path))
    return path


def read_sources(folders: Collection[str], builds: Iterable[str]) -> Iterator[SourceFile]:
    """Yield the source files under `folders`, but none in `builds` or in any other build."""
    skipped = {Path(build).resolve() for build in builds}
    # The deepest come first, so that one which is named is read even if Git ignores it.
    for root in sorted((Path(folder).expanduser().resolve() for folder in folders), reverse=True):
        for place, inner, names in os.walk(root):
            folder = Path(place)
            if folder in skipped or (folder != root and _is_generated(folder, names)):
                inner.clear()
                continue
            skipped.add(folder)  # In case a later root holds it.
            skipped |= _ignored(folder) if ".gitignore" in names else set()
            inner[:] = sorted(name for name in inner if not _NO_SOURCE_FOLDER.match(name))
            paths = (folder / name for name in sorted(names))
            yield from filter(None, (_read(path) for path in paths if path not in skipped))


def _ignored(folder: Path) -> set[Path]:
    """Return what a folder's `.gitignore` names outright. That is output, which nobody edits."""
    try:
        lines = textfiles.read_text(folder / ".gitignore").splitlines()
    except (UsageError, UnicodeError):
        return set()
    return {folder / line.strip().strip("/") for line in lines}


def _is_generated(folder: Path, names: Collection[str]) -> bool:
    """Tell whether a tool made a folder: a virtual environment, or a built site."""
    if "pyvenv.cfg" in names:
        return True
    start = _read(folder / "index.html") if "index.html" in names else None
    if start is None or start.kind is not Kind.COPY:
        return False
    is_marked = _GENERATOR.search(start.text) or not _LEFT_BY_A_BUILD.isdisjoint(names)
    return bool(is_marked) or _BUILD_FOLDER.search(folder.name.lower()) is not None


def _read(path: Path) -> SourceFile | None:
    kind = _KINDS.get(path.suffix.lower())
    if kind is None or os.path.islink(path):  # noqa: PTH114 (it never raises)
        return None
    if kind is not Kind.PROSE and _NO_SOURCE.match(path.name):
        return None
    try:
        text = textfiles.read_text(path, _MEGABYTES) if path.is_file() else ""
    except (OSError, UsageError, UnicodeError):
        return None
    if not text or _OUR_REPORT.match(text):
        return None
    if kind is Kind.TEMPLATE and _WHOLE_PAGE.search(text, 0, 1000) and not _has_code(text):
        kind = Kind.COPY
    elif kind is Kind.CODE and _SETTINGS_IN_CODE.search(path.name):
        kind = Kind.SETTINGS
    # A name that is not valid Unicode could be neither stored nor printed.
    name = shown_path(path).as_posix()
    return SourceFile(name, kind, text) if name.isprintable() else None


def _has_code(html: str) -> bool:
    """Tell whether HTML holds a template's code, outside its scripts and samples."""
    return _TEMPLATE_CODE.search(_SAMPLE.sub("", html)) is not None
