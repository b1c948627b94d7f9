"""How the addresses of one version translate to those of another, on its host and base path."""

from freshmap import urls
from freshmap.audit.compare.versions import Version, stem
from freshmap.sitemaps.protocol import Move


def translation(old: Version, new: Version) -> Move:
    """Return the map from the old version's addresses to the new one's.

    Either the host alone differs, or one root stands for the other. Where both are possible, the
    one that finds more of the old pages wins.
    """
    by_host = Move(f"{urls.origin(old.root)}/", f"{urls.origin(new.root)}/")
    if by_host.old == by_host.new and old.root.startswith(new.root):
        return by_host  # Outside links will ask this very server for these very addresses.
    known = {stem(page.url) for page in new.pages()}
    guessed = _shared_folders(old) if old.is_root_unknown else []
    roots = {stem(root) for root in (old.root, *guessed)}  # Any map finds a start page.
    inner = [url for url in old.answers if stem(url) not in roots]

    def fit(move: Move) -> tuple[int, int]:
        moved = list(map(move, inner))
        return sum(stem(x) in known for x in moved), sum(x.startswith(new.root) for x in moved)

    guesses = (Move(root, new.root) for root in guessed)
    # A guess must explain most of a list, or a few pages that moved would pass for a base path.
    sound = (move for move in guesses if fit(move)[0] > max(len(inner) / 2, 1))
    return max((Move(old.root, new.root), by_host, *sound), key=fit)


def _shared_folders(version: Version) -> list[str]:
    """List the folders below a version's root that hold all of its URLs, the outermost first."""
    first = urls.folder(min(version.answers, default=version.root))
    folders = (first[: n + 1] for n, x in enumerate(first) if x == "/" and n >= len(version.root))
    return [x for x in folders if all(url.startswith(x) for url in version.answers)]
