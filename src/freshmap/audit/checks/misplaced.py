"""Checks for links that work on their author's machine, and fail once the site is published."""

from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import urlsplit

from freshmap import urls
from freshmap.audit.check import Fault, check, link_fault
from freshmap.audit.queries import links, pages
from freshmap.audit.queries.links import Link
from freshmap.audit.subject import Subject
from freshmap.index import responses
from freshmap.models import Role
from freshmap.parse.excerpts import PageText
from freshmap.parse.links.kinds import relation
from freshmap.records import Severity

_UNNAMED_FOLDER = "http://localhost"  # The origin of a folder that has no --base-url.


def meant_within_base(subject: Subject, link: Link, url: str) -> str | None:
    """Return the URL that a link to `url` would reach, had it not left out the folder's base."""
    folder, base = subject.folder, subject.record.folder
    if folder is None or url.startswith(base) or not url.startswith(f"{urls.origin(base)}/"):
        return None
    path = urls.path_and_query(url)[1:]
    # These leave on purpose: to a host that is spelled out, or to the home of the whole domain.
    if "//" in link.href.partition("?")[0] or not urls.without_index_file(f"/{path}")[1:]:
        return None
    file = folder.file_of(base + path) or folder.file_of(f"{base}{path}/")
    # So does a switch of language or version, which leads to the same page outside the base.
    is_switch = link.region == "template" and file == folder.file_of(link.source)
    return base + path if file and not is_switch else None


@check(
    "outside-base",
    Severity.ERROR,
    "A link leaves out the base path",
    "Make the link relative, or have the generator put the base path before it.",
)
def outside_base(subject: Subject) -> Iterator[Fault]:
    base = subject.record.folder
    if subject.folder is None or urls.path_and_query(base) == "/":
        return
    outside = links.not_working_under(subject.db, f"{urls.origin(base)}/", but=base)
    for link in links.links_to(subject.db, subject.site, outside):
        url = outside[link.target or 0]
        if _is_used(link) and (meant := meant_within_base(subject, link, url)):
            paths = urls.path_and_query(base), urls.path_and_query(meant)
            yield link_fault(link, url, "It lies outside {}. Did you mean {}?".format(*paths))


@check(
    "local-link",
    Severity.WARNING,
    "A link leads to its author's own machine",
    "Link to the published address. If readers are to open it there, show the address in the text.",
)
def local_link(subject: Subject) -> Iterator[Fault]:
    origin = urls.origin(subject.name)
    is_unnamed = subject.record.directory and origin == _UNNAMED_FOLDER
    is_public = is_unnamed or not urls.is_loopback(f"{subject.published_origin or origin}/")
    is_public = is_public or not urls.is_loopback(subject.name)
    local = {
        number: url
        for number, url in links.maybe_local(subject.db).items()
        if not urls.is_web(url) or (is_public and urls.is_loopback(url))
        if not url.startswith(f"{origin}/")
    }
    ours = set(pages.working_addresses(subject.db, subject.site)) if local else set()
    is_told_of = lru_cache(1)(lambda page, host: _tells_of(subject, page, host))
    for link in filter(_is_used, links.links_to(subject.db, subject.site, local)):
        url = local[link.target or 0]
        host, path = _host_and_path(url)
        # A preview's address was pasted if the site has that page. Any server has a home page.
        spellings = origin + path, subject.record.folder + path[1:]
        meant = next((x for x in spellings if x in ours and x != subject.record.folder), None)
        is_prose = link.kind == "a" and link.region == "content"
        if is_prose and not (meant and path != "/") and is_told_of(link.page, host):
            continue
        advice = f" Did you mean {meant}?" if meant else ""
        fault = link_fault(link, url, f"It works only on the machine where it was written.{advice}")
        yield fault._replace(pattern=host) if link.region == "template" else fault


def _is_used(link: Link) -> bool:
    """Leave out hints, and canonicals and alternates, which have checks of their own."""
    role = relation(link.kind, link.rel, False)[1]
    return role == Role.ASSET or (role != Role.MENTION and link.kind != "link")


def _host_and_path(url: str) -> tuple[str, str]:
    if not urls.is_web(url):
        return url, ""
    return urlsplit(url).netloc, urls.path_and_query(url)


def _tells_of(subject: Subject, page: int, host: str) -> bool:
    """Tell whether a page tells its reader to open a local address, as a tutorial does."""
    try:
        stored = responses.load_current(subject.db, page)
        return bool(stored and PageText(stored.url, stored.headers, stored.body).tells_of(host))
    except Exception:  # noqa: BLE001 (a page that cannot be read keeps its findings)
        return False
