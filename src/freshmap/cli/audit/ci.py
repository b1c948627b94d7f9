"""Audit formats for CI: GitHub Actions annotations, JUnit XML and SARIF."""

from __future__ import annotations

import json
import re
import sys
from collections import Counter
from html import escape
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote
from zlib import crc32

from freshmap import __version__
from freshmap.cli.audit.wording import distinct, file_of, place_of, statement
from freshmap.cli.terminal import inert, say

if TYPE_CHECKING:
    from freshmap import AuditFinding, Problem, Report

_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_SARIF_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}
_MOST_SARIF_RESULTS = 25_000  # GitHub rejects a run that has more.


def write_github(report: Report, limit: int | None) -> None:
    """Print workflow commands, which annotate a run and its pull request."""
    for finding in islice(distinct(report), limit):
        file = file_of(finding)
        where = {"file": file, "line": finding.line} if file else {}
        properties = {**where, "title": finding.code}
        pairs = ",".join(f"{key}={_github_property(str(x))}" for key, x in properties.items() if x)
        # The log shows the message alone, so that names the place too.
        lines = filter(None, (statement(finding), place_of(finding), finding.fix))
        print(f"::{finding.severity} {pairs}::{'%0A'.join(map(_github_data, lines))}")
    say(report.verdict)


def _github_data(text: str) -> str:
    return inert(text).replace("%", "%25")


def _github_property(text: str) -> str:
    return _github_data(text).replace(":", "%3A").replace(",", "%2C")


def write_junit(report: Report, limit: int | None) -> None:
    """Print a failed test for each finding that fails the audit, and a skipped one for others."""
    from freshmap.audit.report import as_severe_as

    # With `never`, the exit code is left to whatever reads this file.
    failing = as_severe_as(report.fail_on) or as_severe_as("error")
    total = sum(report.counts.values())
    severities = Counter(finding.severity for finding in islice(distinct(report), limit))
    shown, failures = severities.total(), sum(severities[severity] for severity in failing)
    head = _xml_attributes(
        name="freshmap audit",
        tests=shown if total else 1,
        failures=failures,
        errors=0,
        skipped=shown - failures,
    )
    print(f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {head}>\n<testsuite {head}>')
    names = Counter[str]()
    for finding in islice(distinct(report), limit):
        tag = "failure" if finding.severity in failing else "skipped"
        _write_testcase(finding, _test_name(finding, names), tag)
    if not total:  # Some readers take a file with no tests for a failure.
        print('<testcase classname="freshmap" name="No problems found"/>')
    if report.notes:
        print("<system-out>", *map(_xml_text, report.notes), "</system-out>", sep="\n")
    print("</testsuite>\n</testsuites>")


def _test_name(finding: AuditFinding, taken: Counter[str]) -> str:
    """GitLab drops a repeated name, and compares branches by name, so it holds no line."""
    target = None if finding.url == finding.source_url else finding.url
    name = inert(" ".join(filter(None, (f"{finding.code}:", finding.source, target))))
    taken[name] += 1
    return name if taken[name] == 1 else f"{name} ({taken[name]})"


def _write_testcase(finding: AuditFinding, name: str, tag: str) -> None:
    place, file = place_of(finding), file_of(finding)
    line = finding.line if file else None
    case = _xml_attributes(classname=finding.code, name=name, file=file, line=line)
    result = _xml_attributes(type=finding.severity, message=finding.message)
    details = "\n".join(map(_xml_text, filter(None, (statement(finding), place, finding.fix))))
    print(f"<testcase {case}><{tag} {result}>{details}</{tag}></testcase>")


def _xml_attributes(**values: object) -> str:
    return " ".join(f'{key}="{_xml_text(str(x))}"' for key, x in values.items() if x is not None)


def _xml_text(text: str) -> str:
    return escape(inert(text).translate(_NOT_XML))


def write_sarif(report: Report, limit: int | None) -> None:
    """Print SARIF 2.1.0, for code scanning."""
    gravest: dict[str, Problem] = {}
    for problem in report.problems():
        gravest.setdefault(problem.code, problem)
    rules = list(map(_sarif_rule, gravest.values()))
    tool = {"driver": {"name": "freshmap", "version": __version__, "rules": rules}}
    print(f'{{"$schema": "{_SARIF_SCHEMA}", "version": "2.1.0", "runs": [{{')
    sys.stdout.write(f'"tool": {json.dumps(tool)},\n"results": [')
    findings, marks = distinct(report), Counter[str]()
    most = _MOST_SARIF_RESULTS if limit is None else min(limit, _MOST_SARIF_RESULTS)
    for number, finding in enumerate(islice(findings, most)):
        result = _sarif_result(finding, report, marks)
        sys.stdout.write((",\n" if number else "\n") + json.dumps(result))
    notes = list(report.notes)
    if rest := sum(1 for _ in findings):
        notes.append(f"Findings left out, after the {most:,} gravest: {rest:,}.")
        say(notes[-1], "yellow")
    notifications = [{"level": "note", "message": _sarif_message(note)} for note in notes]
    invocation = {"executionSuccessful": True, "toolExecutionNotifications": notifications}
    print(f'\n],\n"invocations": [{json.dumps(invocation)}]}}]}}')


def _sarif_rule(problem: Problem) -> dict[str, object]:
    return {
        "id": problem.code,
        "shortDescription": _sarif_message(problem.title),
        "fullDescription": _sarif_message(problem.title),
        "help": _sarif_message(problem.fix or problem.title),
        "defaultConfiguration": {"level": _SARIF_LEVELS[problem.severity]},
    }


def _sarif_result(finding: AuditFinding, report: Report, marks: Counter[str]) -> dict[str, object]:
    path, line = _sarif_location(finding, report)
    where = {"artifactLocation": {"uri": quote(path)}, "region": {"startLine": line or 1}}
    # GitHub reads `primaryLocationLineHash` alone. It must outlive a move of the line, and the
    # choice among the pages that one source line is on.
    mark = f"{finding.fingerprint.partition('-')[0]}{crc32(path.encode()):08x}"
    marks[mark] += 1
    text = statement(finding)
    return {
        "ruleId": finding.code,
        "level": _SARIF_LEVELS[finding.severity],
        "message": _sarif_message(text if file_of(finding) else _with_page(finding, text)),
        "locations": [{"physicalLocation": where}],
        "partialFingerprints": {
            "primaryLocationLineHash": f"{mark}:{marks[mark]}",
            "freshmap/v1": finding.fingerprint,
        },
    }


def _with_page(finding: AuditFinding, text: str) -> str:
    return f"{text} (In {finding.source})" if finding.source else text


def _sarif_location(finding: AuditFinding, report: Report) -> tuple[str, int | None]:
    """Return a relative path and a line. GitHub rejects a whole upload for one `https:` location.

    A finding that has no file gets its page's, or the start page's, or one made of its address.
    """
    if file := file_of(finding):
        return file, finding.line
    url = finding.source or finding.url or report.sites[0]
    if file := report.built_file(url) or report.built_file(report.sites[0]):
        return file, None
    names = unquote(url.split("://", 1)[-1].partition("?")[0]).split("/")
    names[-1] = names[-1] or "index.html"
    return "/".join(re.sub(r"[:\\]", "_", x) for x in names if x.strip(".")), finding.line


def _sarif_message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
