"""The GitHub action's audit step runs, and the guide's workflow fits it."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.audit.ci_site import build, page

ROOT = Path(__file__).parents[3]
ACTION = (ROOT / "action.yml").read_text(encoding="utf-8")
GUIDE = (ROOT / "docs/guides/ci.md").read_text(encoding="utf-8")
WORKFLOW = re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[0]


@pytest.mark.skipif(not shutil.which("bash") or os.name == "nt", reason="needs a POSIX bash")
def test_the_action_annotates_summarises_and_fails(tmp_path):
    files = {
        "my site/index.html": page("Home", '<p>Read all about it in <a href="no">the news</a>'),
        "index.md": "# Home\n\nRead all about it in [the news](no)",
        "old.txt": "http://localhost/sale.html",
        "freshmap": f'#!/bin/sh\nexec "{sys.executable}" -m freshmap "$@"',
    }
    (build(tmp_path, files) / "freshmap").chmod(0o755)
    given = {"WORK": ".", "PROGRAM": "./freshmap", "SITE": "my site", "SOURCES": "."}
    given |= {"ARGS": "--ignore missing-*\n\n--ignore=*:?a=$(touch ran)", "AGAINST": "old.txt"}
    given |= {"GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
    command = ["bash", "-eo", "pipefail", "-c", textwrap.dedent(ACTION.rpartition("run: |\n")[2])]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | given, capture_output=True, text=True, check=False
    )
    assert result.returncode == 1, result.stderr
    assert re.findall(r"^::(.*?)::", result.stdout, re.MULTILINE) == [
        "error file=index.md,line=3,title=broken-link"
    ]
    outputs = dict(x.split("=") for x in (tmp_path / "outputs").read_text().split())
    summary = (tmp_path / "summary").read_text(encoding="utf-8")
    assert re.search("sale.html.*- `index.md:3`", summary, re.DOTALL)
    assert (tmp_path / outputs["markdown"]).read_text(encoding="utf-8") == summary
    assert '"uri": "index.md"' in (tmp_path / outputs["sarif"]).read_text()
    assert not (tmp_path / "ran").exists()


def test_the_workflow_has_its_permissions_the_actions_names_and_one_base_url():
    needs = {
        "actions/checkout@v7": "contents: read",
        "gh pr comment": "pull-requests: write",
        "upload-sarif@v4": "security-events: write",
    }
    assert all(step in WORKFLOW and grant in WORKFLOW for step, grant in needs.items())
    inputs = re.search(r"freshmap@main\n +with:\n((?: {10}.*\n)+)", WORKFLOW)[1]
    used = re.findall(r"^ +([\w-]+):", inputs, re.MULTILINE)
    used += re.findall(r"steps\.audit\.outputs\.(\w+)", WORKFLOW)
    assert {"baseline", "sarif"} <= set(used) <= set(re.findall(r"\n  ([\w-]+):\n", ACTION))
    assert re.findall(r"base-url:? \W*(?:env\.)?(\w+)", WORKFLOW) == ["SITE_URL"] * 2
    for block in re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL):
        assert re.findall(r"--base-url (\S+)", block) == [
            "https://example.com/manual/"
        ] * block.count("freshmap audit")
