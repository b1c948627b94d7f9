"""The argument parser, and the flags that several commands share."""

import re
import sys
from argparse import (
    SUPPRESS,
    Action,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NoReturn, Protocol

from freshmap.cli.terminal import say
from freshmap.settings import OPTIONS, Settings, check, closest

FORMATS = ("table", "json", "jsonl", "csv")
_SECRET_FLAGS = (*(key for key, x in OPTIONS.items() if x.secret), "cookies", "key", "webhook")
_INVALID_CHOICE = re.compile(r"(?s)invalid choice: (.*) \(choose from (.*)\)")


class Parser(ArgumentParser):
    """A parser whose errors are one line, and never repeat a value, which might be a password."""

    takes_dashed_words = False  # Whether `-word` is an argument, as in a search.

    def __init__(self, **options: Any) -> None:
        self.arguments: list[Action] = []  # argparse has no public list of them.
        self._record(self, "add_argument")
        self._record(self, "add_subparsers")
        super().__init__(allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **options)
        text = "log what is decided, to standard error; -vv also logs each request"
        self.add_argument("-v", "--verbose", action="count", default=SUPPRESS, help=text)

    def add_argument_group(self, *args: Any, **options: Any) -> Any:
        group = super().add_argument_group(*args, **options)
        self._record(group, "add_argument")
        return group

    def _record(self, owner: object, method: str) -> None:
        """Make a method that adds an argument also list it in `arguments`."""
        add = getattr(owner, method)

        def add_and_record(*args: Any, **options: Any) -> Action:
            self.arguments.append(add(*args, **options))
            return self.arguments[-1]

        setattr(owner, method, add_and_record)

    @property
    def flags(self) -> list[str]:
        return [flag for argument in self.arguments for flag in argument.option_strings]

    def parse_known_args(
        self, args: Iterable[str] | None = None, namespace: Any = None
    ) -> tuple[Any, list[str]]:
        words = list(args or ())
        for place, word in enumerate(words if self.takes_dashed_words else ()):
            is_value = place and words[place - 1] in set(self.flags) - {"-v", "--verbose"}
            if re.match("-[^-]", word) and not re.fullmatch("-h|-v+", word) and not is_value:
                words[place] = f" {word}"  # With a space before it, it is no flag to argparse.
        return super().parse_known_args(words, namespace)

    def parse(self, argv: Sequence[str]) -> Namespace:
        words = list(argv)
        self._check_quoting(words)
        args = Namespace()
        extra = self.parse_known_args(words, args)[1]
        command: Parser = getattr(args, "parser", self)
        if word := next((word for word in extra if word.startswith("-")), None):
            command._refuse_flag(word)
        if extra and not (
            getattr(args, "urls", None)
            and all("://" in word or word.startswith("/") for word in extra)
        ):
            command.error("too many arguments (put quotes round a value that holds spaces)")
        if extra:  # URLs on both sides of a flag.
            args.urls += extra
        return args

    def _check_quoting(self, words: list[str]) -> None:
        """Refuse a wrongly quoted credential, which would be taken for a host and looked up."""
        for before, word, after in zip(["", *words], words, [*words[1:], "-"], strict=False):
            if (joined := re.match(r"--([a-z]+)\s", word)) and joined[1] in _SECRET_FLAGS:
                self.error(f"--{joined[1]} and its value must be two arguments")
            is_cut = re.fullmatch(r"--header [\w-]+:|--bearer (?i:bearer)", f"{before} {word}")
            if is_cut and not after.startswith("-") and "://" not in after:
                self.error(f"put quotes round the whole value of {before}")

    def _refuse_flag(self, word: str) -> NoReturn:
        """Report an unknown flag by its name alone, since a secret may be attached to it."""
        flag = re.split(r"(?<=..)[^a-z_-]", word)[0] if word.startswith("--") else word[:2]
        hint = closest(flag if flag.startswith("--") else word, self.flags)
        for known in (f"--{key}" for key in _SECRET_FLAGS):
            if flag.startswith(known) and not (hint and closest(flag, [hint], cutoff=0.9)):
                flag, hint = f"{known}...", known
        self.error(f"unknown flag {flag}" + (f" (did you mean {hint}?)" if hint else ""))

    def error(self, message: str) -> NoReturn:
        message = _INVALID_CHOICE.sub(_choice_advice, message)
        message = re.sub(r"(?s)ignored explicit argument .*", "takes no value", message)
        say(f"{self.prog}: {re.sub(r'(?s)//.*@', '//***@', message)}. See {self.prog} --help.")
        raise SystemExit(2)


def _choice_advice(error: re.Match[str]) -> str:
    choices = error[2].replace("'", "")
    hint = closest(error[1].strip("'"), choices.split(", "))
    return f"invalid choice ({f'did you mean {hint}?' if hint else f'choose from {choices}'})"


class Commands(Protocol):
    """What `add_subparsers` returns."""

    def add_parser(self, name: str, **options: Any) -> Parser: ...


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[Namespace], int | None],
    summary: str,
    example: str,
    *,
    formats: Sequence[str] = FORMATS,
    uses_index: bool = True,
) -> Parser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
    )
    parser.epilog = f"example:\n  {parser.prog} {example}".rstrip()
    parser.set_defaults(run=run, parser=parser)
    if uses_index:
        parser.add_argument(
            "--index", metavar="PATH", help="the index (default: $FRESHMAP_INDEX, or freshmap.db)"
        )
    if formats:
        parser.add_argument(
            "--format",
            type=str.lower,
            choices=formats,
            default=formats[0],
            help=f"how to print the result (default: {formats[0]})",
        )
    return parser


def add_limit(parser: Parser) -> None:
    parser.add_argument("--limit", type=_count, metavar="N", help="print at most N rows")


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise ArgumentTypeError(f"must be 0 or more, not {text!r}")
    return min(int(text), sys.maxsize)


def add_site(parser: Parser) -> None:
    parser.add_argument("--site", metavar="URL", help="only this site of the index")


def add_url_filters(parser: Parser) -> None:
    for flag, effect in (("--include", "only"), ("--exclude", "leave out")):
        text = f"{effect} URLs that match, such as '/blog/*' (may be repeated)"
        parser.add_argument(flag, action="append", default=[], metavar="GLOB", help=text)


def flag_of(key: str) -> str:
    return "--" + key.replace("_", "-")


def describe_setting(key: str) -> str:
    option, default = OPTIONS[key], getattr(Settings, key)
    if not option.metavar or default in (None, ()):
        return option.help + (" (may be repeated)" if option.repeats else "")
    return f"{option.help} (default: {f'{default:g}' if isinstance(default, float) else default})"


def add_settings(parser: Parser, keys: Collection[str]) -> None:
    group = parser.add_argument_group("settings (also FRESHMAP_* variables, and freshmap.toml)")
    parser.set_defaults(settings=list(keys))
    for key in keys:
        option, flag, text = OPTIONS[key], flag_of(key), describe_setting(key)
        if option.metavar:
            action = "append" if option.repeats else "store"
            group.add_argument(flag, action=action, metavar=option.metavar, help=text)
            continue
        group.add_argument(flag, action="store_const", const=True, help=text)
        if option.remembered:
            undo = f"do not {text}" if getattr(Settings, key) else f"undo a remembered {flag}"
            group.add_argument(
                f"--no{flag[1:]}", dest=key, action="store_const", const=False, help=undo
            )


def given_settings(args: Namespace) -> dict[str, Any]:
    """Return the settings among the flags. They are checked here, so errors name the flag."""
    given = {key: value for key in args.settings if (value := getattr(args, key)) is not None}
    check(given, flag_of)
    return given
