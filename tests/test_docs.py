"""The docs' examples run, against the sample site in place of example.com."""

import re
import shlex
from pathlib import Path

import pytest

from freshmap.sample import SampleSite
from freshmap.settings import Sources
from scripts import reference

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, cli):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists()
    with SampleSite() as site:
        assert cli("crawl", site.url).code == 0
        text = text.replace("https://example.com/docs/", site.url)
        for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if language == "console":
                for command in re.findall(r"^\$ freshmap (.*)", code, re.MULTILINE):
                    assert cli(*shlex.split(command, comments=True)).code == 0, command
            elif language == "python":
                exec(code, {})
            elif language == "toml":
                Path("freshmap.toml").write_text(code, encoding="utf-8")
                assert Sources.gather({}).file
                Path("freshmap.toml").unlink()


def test_the_settings_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.current_page()
