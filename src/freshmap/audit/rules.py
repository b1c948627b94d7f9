"""Ignore and severity rules. An ignore always wins; among severities, the last that applies."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from freshmap import urls
from freshmap.audit.check import Check, Fault
from freshmap.common.globs import Glob
from freshmap.errors import UsageError
from freshmap.index import responses
from freshmap.index.engine.database import Database
from freshmap.parse.tree import document_of, matching_ids
from freshmap.settings import closest, url_test
from freshmap.settings.finding_rules import IGNORED, FindingRule
from freshmap.settings.options import Layer

Test = Callable[[Fault, str | None], bool]
"""A rule's condition, called with a fault and, in a folder crawl, its file."""

_CACHED_PAGES = 20_000


def gather(*layers: Layer) -> list[FindingRule]:
    """Concatenate the rules of several sources, so that flags add to the settings file's."""
    found: list[FindingRule] = []
    for layer in layers:
        for table in (layer, *layer.get("rules", ())):
            within = {"within": (table["match"],)} if "match" in table else {}
            found += (r | within for key in ("ignore", "severity") for r in table.get(key, ()))
    return found


def check_codes(rules: Iterable[FindingRule], known: Collection[str]) -> None:
    """Raise UsageError if a rule names a code that no check has."""
    for code in (code for rule in rules for code in rule.get("code", ())):
        if not any(map(Glob(code).matches, known)):
            hint = closest(code, known, cutoff=0.6)
            advice = f"Did you mean {hint}?" if hint else f"The codes: {', '.join(sorted(known))}."
            raise UsageError(f"No check has the code {code!r}. {advice}")


class SeverityRules:
    """The ignore and severity rules that apply to one check."""

    def __init__(self, db: Database, rules: Sequence[FindingRule], check: Check) -> None:
        matching = [rule for rule in rules if _any_glob(rule.get("code", ("*",)))(check.code)]
        matching.sort(key=lambda rule: rule["level"] == IGNORED)
        self._rules = [(rule["level"], _tests(db, rule)) for rule in reversed(matching)]
        self._default = check.severity.value
        self.ignores_all = (IGNORED, []) in self._rules

    def severity(self, fault: Fault, file: str | None) -> str | None:
        """Return None for a fault that is ignored."""
        for level, tests in self._rules:
            if all(test(fault, file) for test in tests):
                return None if level == IGNORED else str(level)
        return self._default

    def by_source_file(self, fault: Fault, file: str | None, severity: str) -> str | None:
        """Revise a severity by the rules that name the source file on which a fault was placed."""
        revised = self.severity(fault, file)
        return severity if revised == self.severity(fault, None) else revised


def _tests(db: Database, rule: FindingRule) -> list[Test]:
    """Return a rule's conditions. The selector comes last, as it alone costs a parse."""
    tests = [_either(rule[key]) for key in ("within", "match") if key in rule]
    if "url" in rule:
        is_url = _any_place(rule["url"])
        tests.append(lambda fault, _: is_url(fault.url) or is_url(fault.anchored_url))
    if "source" in rule:
        is_source = _any_place(rule["source"])
        tests.append(lambda fault, file: is_source(fault.source) or is_source(file))
    if "status" in rule:
        is_status = _any_glob(rule["status"])
        tests.append(lambda fault, _: is_status(str(fault.status)))
    if "selector" in rule:
        tests.append(_inside(db, ", ".join(rule["selector"])))
    return tests


def _either(patterns: Sequence[str]) -> Test:
    matches = _any_place(patterns)
    return lambda fault, file: any(
        map(matches, (fault.url, fault.anchored_url, fault.source, file))
    )


def _any_glob(patterns: Sequence[str]) -> Callable[[str], bool]:
    globs = list(map(Glob, patterns))
    return lambda text: any(glob.matches(text) for glob in globs)


def _any_place(patterns: Sequence[str]) -> Callable[[str | None], bool]:
    """Match a URL as the settings' rules do, and a file or any other address as it is written."""
    url_tests = list(map(url_test, patterns))
    is_written = _any_glob([pattern.removeprefix("./") for pattern in patterns])

    @lru_cache(_CACHED_PAGES)
    def matches(place: str | None) -> bool:
        if place is None:
            return False
        url = urls.parse(place) if urls.is_web(place) else None
        return is_written(place) or (url is not None and any(test(url) for test in url_tests))

    return matches


def _inside(db: Database, selector: str) -> Test:
    @lru_cache(_CACHED_PAGES)
    def covered(page: str) -> int:
        """Return a bit for each element that matches, or lies in one that does."""
        if (stored := responses.load_by_url(db, page)) is None:
            return 0
        try:
            document = document_of(stored.headers, stored.body)
            return sum(1 << n for n in matching_ids(document, f"{selector}, :is({selector}) *"))
        except Exception:  # noqa: BLE001 (a page that cannot be read keeps its findings)
            return 0

    def is_inside(fault: Fault, _: str | None) -> bool:
        if not fault.source or not fault.element:
            return False
        return bool(covered(fault.source) & (1 << fault.element))

    return is_inside
