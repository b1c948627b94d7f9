"""Reading a request's parameters, as the annotations of the function that answers it declare them.

A parameter is `Annotated[kind, help]`. After the help may come a range, a tuple of choices, or a
function of the index that gives the value's stored spelling. An argument that is a dataclass stands
for its fields, which is how a list's screen, its JSON and its download share one query.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from enum import StrEnum
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin

from freshmap.errors import UsageError
from freshmap.index.engine.database import Database
from freshmap.settings import closest

ANY_COUNT = range(2**53)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Parameter(NamedTuple):
    name: str
    kind: Any
    help: str
    allowed: range | tuple[str, ...] | None
    spell: Callable[[Database, str], str] | None
    default: object

    @classmethod
    def of(cls, declared: inspect.Parameter) -> "Parameter":
        kind, text, *extras = get_args(declared.annotation)
        spell = extras.pop() if extras and callable(extras[-1]) else None
        if NoneType in get_args(kind):
            kind = get_args(kind)[0]
        if get_origin(kind) is Literal:
            kind, extras = str, [get_args(kind)]
        elif issubclass(kind, StrEnum):
            extras, kind = [tuple(choice.value for choice in kind)], str
        allowed = extras[0] if extras else ANY_COUNT if kind is int else None
        return cls(declared.name, kind, text, allowed, spell, declared.default)

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    def read(self, text: str, db: Database) -> object:
        if self.kind is bool:
            value, expected = _TRUTHS.get(text.lower()), "true or false"
            if value is not None:
                return value
        elif isinstance(self.allowed, range):
            if re.fullmatch(r"[0-9]{1,16}", text) and int(text) in self.allowed:
                return int(text)
            most = "up" if self.allowed == ANY_COUNT else f"to {self.allowed[-1]}"
            expected = f"a whole number from {self.allowed[0]} {most}"
        elif self.allowed:
            if text.lower() in self.allowed:
                return text.lower()
            expected = f"one of {', '.join(self.allowed)}"
        elif "\0" not in text:
            return self.spell(db, text) if self.spell else text
        else:
            expected = "text with no NUL"
        raise UsageError(f"`{self.name}` must be {expected}, not {text[:100]!r}.")


class Signature:
    """The parameters of a function whose first argument is the view."""

    def __init__(self, function: Callable[..., object]) -> None:
        _, *self._arguments = inspect.signature(function).parameters.values()
        declared = (field for argument in self._arguments for field in _fields(argument))
        self.parameters = {field.name: Parameter.of(field) for field in declared}

    def read(self, path: str, given: Mapping[str, str], db: Database) -> dict[str, object]:
        """Return the values that were given. An empty one, as a form sends, is no value."""
        for name in given.keys() - self.parameters.keys():
            hint = closest(name, self.parameters)
            advice = f"Did you mean `{hint}`?" if hint else "See /api/openapi.json."
            raise UsageError(f"{path} takes no `{name[:100]}`. {advice}")
        texts = {name: text.strip() for name, text in given.items() if text.strip()}
        for parameter in self.parameters.values():
            if parameter.is_required and parameter.name not in texts:
                raise UsageError(f"{path} needs `{parameter.name}`. {parameter.help}")
        return {name: self.parameters[name].read(text, db) for name, text in texts.items()}

    def arguments(self, values: Mapping[str, object]) -> dict[str, Any]:
        """Sort values into the function's arguments."""
        arguments: dict[str, Any] = {}
        for argument in self._arguments:
            own = {x.name: values[x.name] for x in _fields(argument) if x.name in values}
            group: Any = argument.annotation if is_dataclass(argument.annotation) else None
            arguments |= {argument.name: group(**own)} if group else own
        return arguments


def _fields(argument: inspect.Parameter) -> list[inspect.Parameter]:
    if isinstance(group := argument.annotation, type) and is_dataclass(group):
        return list(inspect.signature(group).parameters.values())
    return [argument]
