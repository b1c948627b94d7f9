"""The steps of a comparison: open both sides, ask for what is missing, write redirects, check."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from freshmap.api.comparing.asking import ask
from freshmap.api.comparing.opening import open_versions, with_login
from freshmap.api.comparing.scratch import Scratch
from freshmap.api.comparing.sides import Given, ListSide, Side, side_of
from freshmap.audit.compare import coverage, redirects
from freshmap.audit.compare.comparison import Comparison
from freshmap.audit.report import Report
from freshmap.audit.run import Plan, audit_comparison
from freshmap.common.formatting import counted
from freshmap.errors import UsageError
from freshmap.records import Progress


def compare(
    old_given: Given,
    new_given: Given,
    plan: Plan,
    site: str | None,
    base_url: str | None,
    clock: Callable[[], float],
    progress: Callable[[Progress], None] | None,
) -> Report:
    """Run the checks of a comparison. `site` and `base_url` are those of the new version."""
    old, new, settings = side_of(old_given), side_of(new_given), plan.sources.settings()
    path = Path(settings.write_redirects).expanduser() if settings.write_redirects else None
    kind = path and redirects.format_of(path, settings.redirects_as)
    if path and _is_read_from(old, path):
        raise UsageError(f"{path} is the list of old URLs. Write the redirects to another file.")
    # Assets and outside links are not compared, whatever a settings file asks of an audit.
    sources = plan.sources.without("assets", "external")
    with ExitStack() as resources:
        scratch = Scratch(resources, clock, progress)
        versions = open_versions(scratch, old, new, sources, site, base_url)
        comparison = Comparison(*versions, settings.workers)
        ask(scratch, comparison, with_login(sources, new))
        comparison.notes += coverage.notes(comparison)
        if path and kind:
            found = comparison.redirects()
            redirects.write_redirects(path, kind, found, comparison.address_in_new)
            comparison.notes.append(f"Wrote {counted(len(found), 'redirect')} to {path}.")
        return audit_comparison(comparison, plan, clock())


def _is_read_from(side: Side, path: Path) -> bool:
    source = side.source if isinstance(side, ListSide) else None
    return isinstance(source, str) and Path(source).resolve() == path.resolve()
