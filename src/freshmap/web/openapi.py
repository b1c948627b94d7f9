"""The OpenAPI document, made from the endpoints' own annotations so that it cannot go stale."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from enum import StrEnum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from freshmap.version import VERSION
from freshmap.web.parameters import Parameter, Signature
from freshmap.web.responses import Download, Error

Json = dict[str, Any]
_SIMPLE: dict[object, Json] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    Any: {},
    NoneType: {"type": "null"},
    datetime: {"type": "string", "format": "date-time"},
}


def document(endpoints: Mapping[str, Callable[..., object]]) -> Json:
    named: Json = {}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "freshmap",
            "version": VERSION,
            "description": "A read-only view of a freshmap index.",
        },
        "paths": {path: {"get": _operation(path, x, named)} for path, x in endpoints.items()},
        "security": [{}, {"token": []}],
        "components": {
            "schemas": named,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(path: str, function: Callable[..., object], named: Json) -> Json:
    def json_of(record: Any) -> Json:
        return {"application/json": {"schema": _schema(record, named)}}

    answer = inspect.signature(function).return_annotation
    content = {"text/csv": {"schema": _SIMPLE[str]}} if answer is Download else json_of(answer)
    return {
        "operationId": function.__name__,
        "summary": inspect.getdoc(function),
        "parameters": [_parameter(x, path) for x in Signature(function).parameters.values()],
        "responses": {
            "200": {"description": "The answer.", "content": content},
            "default": {"description": "An error.", "content": json_of(Error)},
        },
    }


def _parameter(parameter: Parameter, path: str) -> Json:
    schema = dict(_SIMPLE.get(parameter.kind, _SIMPLE[str]))
    if isinstance(parameter.allowed, range):
        schema |= {"minimum": parameter.allowed[0], "maximum": parameter.allowed[-1]}
    elif parameter.allowed:
        schema["enum"] = parameter.allowed
    if not parameter.is_required and parameter.default is not None:
        schema["default"] = parameter.default
    return {
        "name": parameter.name,
        "in": "path" if f"{{{parameter.name}}}" in path else "query",
        "description": parameter.help,
        "required": parameter.is_required,
        "schema": schema,
    }


def _schema(kind: Any, named: Json) -> Json:
    """Records are described once, in `named`."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind in _SIMPLE:
        return _SIMPLE[kind]
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(part, named) for part in parts]}
    if origin is Literal or (origin is None and issubclass(kind, StrEnum)):
        return {"type": "string", "enum": list(parts or kind)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(parts[1], named)}
    if origin is tuple and ... not in parts:
        return {"type": "array", "prefixItems": [_schema(part, named) for part in parts]}
    if origin:
        return {"type": "array", "items": _schema(parts[0], named)}
    name, text = kind.__name__, inspect.getdoc(kind) or ""
    assert is_dataclass(kind)
    named[name] = {
        "type": "object",
        "properties": {x.name: _schema(x.type, named) for x in fields(kind)},
        "required": [x.name for x in fields(kind)],
    } | ({} if text.startswith(f"{name}(") else {"description": text})
    return {"$ref": f"#/components/schemas/{name}"}
