"""Rewrite the generated parts of the docs: the references of commands, settings and checks."""

import re
from argparse import Action
from collections.abc import Iterable, Iterator
from pathlib import Path

from freshmap.audit.checks.registry import GROUPS
from freshmap.audit.compare.checks import CHECKS as COMPARISON_CHECKS
from freshmap.cli.arguments import FORMATS, Parser, describe_setting, flag_of
from freshmap.cli.main import build_parser
from freshmap.settings import OPTIONS

REFERENCE = Path(__file__).resolve().parents[1] / "docs" / "reference"
MARK = "<!-- Generated: python scripts/reference.py -->\n"


def table(head: str, rows: Iterable[Iterable[str]]) -> Iterator[str]:
    yield from ("", f"| {head} |", "| --- " * (head.count("|") + 1) + "|")
    for row in rows:
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"


def prose(text: str) -> str:
    return re.sub(r"<[^>]+>", r"`\g<0>`", text)


def settings() -> Iterator[str]:
    rows = (
        (
            f"`{' '.join(filter(None, (flag_of(key), option.metavar)))}`",
            describe_setting(key),
            *("yes" if mark else "no" for mark in (option.remembered, option.per_url)),
        )
        for key, option in OPTIONS.items()
    )
    return table("Flag | Meaning | Remembered | In rules", rows)


def checks() -> Iterator[str]:
    for name, group in (*GROUPS.items(), ("Comparing, with --against", COMPARISON_CHECKS)):
        yield from ("", f"### {name}")
        rows = ((f"`{x.code}`", x.severity, prose(x.title), prose(x.fix)) for x in group)
        yield from table("Code | Severity | Meaning | Fix", rows)


def commands(parser: Parser | None = None) -> Iterator[str]:
    parser = parser or build_parser()
    for action in parser.arguments:
        if isinstance(action.choices, dict):  # Subcommands, by name.
            for command in action.choices.values():
                yield from commands(command)
            return
    keys = parser.get_default("settings") or ()
    actions = [x for x in parser.arguments if x.dest not in (*keys, "help", "verbose")]
    shared = [x for x in actions if x.dest in ("index", "format", "limit", "site")]
    taken = [f"`{shared_spelling(x)}`" for x in shared]
    if keys:
        named = ", ".join(f"`{flag_of(key)}`" for key in keys)
        taken.append(named if len(keys) < 5 else "[settings](settings.md)")
    yield from ("", f"## {parser.prog.removeprefix('freshmap ')}", "", parser.description)
    yield from ("", "```sh", parser.epilog.removeprefix("example:").strip(), "```")
    own = [(f"`{spelling(x)}`", prose(x.help)) for x in actions if x.help and x not in shared]
    if own:
        yield from table("Argument | Meaning", own)
    if taken:
        yield from ("", f"Takes {', '.join(taken)}.")


def shared_spelling(action: Action) -> str:
    """Name a flag that the top of the page explains, with its choices only if they are unusual."""
    is_usual = tuple(action.choices or FORMATS) == FORMATS
    return action.option_strings[-1] if is_usual else spelling(action)


def spelling(action: Action) -> str:
    value = action.metavar or "|".join(action.choices or ()) or action.dest.upper()
    if not action.option_strings:
        return {"?": "[{}]", "*": "[{}…]", "+": "{}…"}.get(action.nargs, "{}").format(value)
    return " ".join([action.option_strings[-1], *([] if action.nargs == 0 else [value])])


PAGES = {REFERENCE / f"{make.__name__}.md": make for make in (commands, settings, checks)}


def current(page: Path) -> str:
    written = page.read_text(encoding="utf-8").partition(MARK)[0]
    return written + MARK + "\n".join(PAGES[page]()) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8")
