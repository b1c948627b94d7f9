"""A folder of Markdown, with a file for each page.

The folder is its own record: a file is ours if its front matter names the URL that its path comes
from. So pages that are missing or gone are found whatever the feed remembers, and no other file
is ever deleted.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from freshmap import urls
from freshmap.common.outputs import replace, staging
from freshmap.errors import UsageError
from freshmap.export import queries
from freshmap.export.chunks import SectionReader
from freshmap.export.increments import updates
from freshmap.export.paths import path_of
from freshmap.export.queries import StoredPage
from freshmap.export.run import ExportRequest

_OPENING = re.compile(rb'---\r?\nurl: ("[^\r\n]*")\r?\n')
_OPENING_BYTES = 20_000
# YAML forbids these or reads them as line breaks, and some readers cut at any `---`.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff<]|(?<=--)-")


def write(request: ExportRequest, out: Path) -> dict[str, int]:
    with staging(out) as stage:
        return {"pages": _write_pages(request, out, stage), "deletions": _delete_gone(request, out)}


def _write_pages(request: ExportRequest, out: Path, stage: Path) -> int:
    def is_missing(url: str) -> bool:
        path = _checked_path(out, url)
        return not path.is_file() or path.is_symlink()

    written = 0
    for url, page, sections in updates(request, SectionReader(request).sections, is_missing):
        if page:
            blocks = [_front_matter(page), *(section.markdown for section in sections)]
            data = ("\n\n".join(blocks) + "\n").encode(errors="replace")
            path = _checked_path(out, url)
            if is_missing(url) or path.read_bytes() != data:  # Else its date stays true.
                replace(path, data, request.db.location, stage)
            written += 1
    return written


def _checked_path(out: Path, url: str) -> Path:
    relative = path_of(url)
    for folder in relative.parents[:-1]:
        if os.path.islink(out / folder):  # noqa: PTH114 (Path raises on a name that is too long)
            raise UsageError(
                f"{out / folder} is a symbolic link, which an export does not follow."
                " Remove it, or give another --out."
            )
    return out / relative


def _front_matter(page: StoredPage) -> str:
    fields = {"url": page.url, "title": page.title, "description": page.description}
    lines = (f"{name}: {_quoted(text)}\n" for name, text in fields.items() if text)
    return f"---\n{''.join(lines)}---"


def _quoted(text: str) -> str:
    """Quote text for YAML, of which JSON's strings are a subset."""
    quoted = json.dumps(text, ensure_ascii=False)
    return _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _delete_gone(request: ExportRequest, out: Path) -> int:
    """Delete the files of pages that are gone or left out, and folders left empty.

    Files outside the export's site or filters stay: another export may have written them.
    """
    deleted = 0
    for folder, _, names in os.walk(out, topdown=False):
        for path in (Path(folder, name) for name in names if name.endswith(".md")):
            url = _url_of(path, out)
            if (
                url
                and request.urls.admits(url)
                and not (request.holds(url) and queries.is_page(request.db, url))
                and queries.belongs(request.db, url, request.site)
            ):
                path.unlink()
                deleted += 1
                with suppress(OSError):
                    for emptied in path_of(url).parents[:-1]:
                        (out / emptied).rmdir()
    return deleted


def _url_of(path: Path, out: Path) -> str | None:
    """Return the URL that a file was exported from, or None if no export wrote it."""
    if path.is_symlink() or not path.is_file():
        return None
    with suppress(OSError, ValueError), path.open("rb") as file:
        if opening := _OPENING.match(file.read(_OPENING_BYTES)):
            url: str = json.loads(opening[1])
            if urls.is_web(url) and urls.resolve(url) == url and out / path_of(url) == path:
                return url
    return None
