"""The entry point: parsing the arguments, running the command, exit codes and completion."""

import gc
import io
import os
import sys
from argparse import Action, Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module

from freshmap.cli.arguments import Commands, Parser, add_command
from freshmap.cli.terminal import logging_to_stderr, say
from freshmap.errors import FreshmapError
from freshmap.version import VERSION

# The functions that add commands, in the order of the help.
_REGISTER = (
    "crawling.register",
    "audit.register",
    "serving.register",
    "reading.register",
    "structure.register",
    "changes.register",
    "alerts.register",
    "searching.register",
    "assistants.register",
    "exporting.register",
    "sitemap.register",
    "robots.register",
    "exporting.register_copy",
    "crawling.register_worker",
    "demo.register",
    "main._register_completion",
)
_SHELLS = ("bash", "zsh", "fish")
_FILES = {"FILE", "PATH", "FROM", "TO"}
INTERRUPTED = 130
_OPEN_FILES = 4096


def build_parser(wanted: str | None = None) -> Parser:
    """Build the parser, but no further than the command that is `wanted`, to start sooner."""
    parser = Parser(
        prog="freshmap",
        description="See a website as a search engine does, and keep that view current.",
        epilog="examples:\n  freshmap demo\n  freshmap crawl https://example.com/docs/"
        "\n  freshmap links --broken",
    )
    parser.add_argument("--version", action="version", version=f"freshmap {VERSION}")
    parser.set_defaults(root=parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", parser_class=Parser)
    for name in _REGISTER:
        module, _, function = name.partition(".")
        getattr(import_module(f"freshmap.cli.{module}"), function)(commands)
        if wanted in commands.choices:
            break
    return parser


def console() -> int:
    """Run as the `freshmap` program, with the garbage collector and file limit tuned."""
    gc.set_threshold(100_000)  # A crawl makes millions of tuples, and next to no cycles.
    # numpy's idle threads for linear algebra would spin for a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _allow_open_files()
    code = main()
    gc.freeze()  # Nor is there any point in searching them at exit.
    return code


def _allow_open_files() -> None:
    """Raise the limit on open files: 256 or 1,024 would hold back a crawl of many hosts."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            allowed = _OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        code = _run(argv)
        _flush()
    except BrokenPipeError:  # The reader has what it wanted, as with `| head`.
        return 0
    except FreshmapError as error:
        return _fail(str(error), error.exit_code)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        return _fail(
            f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.", 1
        )
    finally:
        _drop_unwritten()
    return code


def _run(argv: Sequence[str] | None) -> int:
    words = sys.argv[1:] if argv is None else argv
    parser = build_parser(words[0] if words else None)
    args = parser.parse(words)
    if "run" not in args:
        parser.print_help(sys.stderr)
        return 2
    with logging_to_stderr(getattr(args, "verbose", 0)):
        return args.run(args) or 0


def _flush() -> None:
    """Flush standard output. A full disk is an error, and a closed pipe is not."""
    with suppress(BrokenPipeError):
        sys.stdout.flush()


def _fail(message: str, code: int) -> int:
    _drop_unwritten()
    with suppress(BrokenPipeError):
        say(f"freshmap: {message}")
    return code


def _drop_unwritten() -> None:
    """Write what can be written, and keep Python from failing again as it flushes at exit."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _register_completion(commands: Commands) -> None:
    summary = "print a script that completes commands and flags in your shell"
    example = "bash > ~/.local/share/bash-completion/completions/freshmap"
    parser = add_command(
        commands, "completion", completion, summary, example, formats=(), uses_index=False
    )
    parser.add_argument("shell", type=str.lower, choices=_SHELLS, help="which shell it is for")


def completion(args: Namespace) -> None:
    """Print a shell's completion script, made from the parser."""
    import shtab

    for action in _actions(args.root):
        kinds = set(str(action.metavar).split("|"))
        if kinds & _FILES:
            action.complete = shtab.FILE  # type: ignore[attr-defined]
        elif "DIR" in kinds:
            action.complete = shtab.DIRECTORY  # type: ignore[attr-defined]
    print(shtab.complete(args.root, args.shell))


def _actions(parser: Parser) -> Iterator[Action]:
    for action in parser.arguments:
        yield action
        if isinstance(action.choices, dict):  # Subcommands, by name.
            for command in action.choices.values():
                yield from _actions(command)
