"""Rewrite the reference in docs/settings.md from the table of settings."""

from pathlib import Path

from freshmap.cli.arguments import describe_setting, flag_of
from freshmap.settings import OPTIONS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
MARK = "<!-- Generated: python scripts/reference.py -->\n"


def current_page() -> str:
    lines = ["", "| Flag | Meaning | Remembered | In rules |", "| --- | --- | --- | --- |"]
    for key, option in OPTIONS.items():
        flag = f"{flag_of(key)} {option.metavar or ''}".strip()
        marks = " | ".join("yes" if mark else "no" for mark in (option.remembered, option.per_url))
        lines.append(f"| `{flag}` | {describe_setting(key)} | {marks} |")
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
