"""What a tool says about itself, and what its handler's code shows, as plain data."""

import ast
import enum
import inspect
import json
import os
import re
import sys
import textwrap
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from typing import Any

from gptme.tools import ToolSpec

from .channel import Json
from .tracing import locals_by_line

INPUTS = ["code", "args", "kwargs"]
PLAIN_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def describe_handler(spec: ToolSpec) -> Json:
    guide = ""
    with suppress(Exception):
        guide = spec.get_examples("markdown")
    source = _source_of(spec.execute)
    return {
        "description": str(spec.desc or ""),
        "blockTypes": list(spec.block_types),
        "parameters": [
            {"name": each.name, "type": each.type, "required": bool(each.required)}
            | {"description": each.description or "", "choices": list(each.enum or [])}
            for each in spec.parameters
        ],
        "guide": "\n".join(map(str, [guide, spec.instructions, spec.instructions_format.get("markdown", "")])),
        "mayUse": _inputs_named_by(spec.execute),
        "readsCurrentToolUse": reads_current_tool_use(spec.execute),
        "source": source,
        "parsesJson": bool(re.search(r"\bloads\(\s*\(?code\b", _source_with_helpers(spec.execute, set()))),
    }


def describe_function(function: Callable[..., Any]) -> Json:
    hints: Json = {}
    with suppress(Exception):
        hints = typing.get_type_hints(function)
    parameters = []
    for each in inspect.signature(function).parameters.values():
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        hint = hints.get(each.name, Any if each.default in (each.empty, None) else type(each.default))
        parameters.append(
            {
                "name": each.name,
                "required": each.default is each.empty,
                "isPositional": each.kind == each.POSITIONAL_ONLY,
            }
            | _type_of(hint)
            | ({"default": each.default} if type(each.default) in PLAIN_TYPES and _is_json(each.default) else {})
        )
    return {
        "description": inspect.getdoc(function) or "",
        "pythonName": function.__name__,
        "isAsync": inspect.iscoroutinefunction(function),
        "parameters": parameters,
    }


@cache
def _uses_current_tool_use(module: str) -> bool:
    return "get_current_tool_use" in _source_of(sys.modules.get(module))


def reads_current_tool_use(handler: Any) -> bool:
    return _uses_current_tool_use(getattr(handler, "__module__", ""))


def _inputs_named_by(handler: Any) -> list[str]:
    """Which of its three inputs the handler's code loads anywhere. Where that cannot be told, all."""
    inner = getattr(handler, "__wrapped__", None)
    own = _inputs_loaded_by(handler)
    # A decorator that names no input only hands them on.
    named = (own or []) + _inputs_named_by(inner) if inner else INPUTS if own is None else own
    return INPUTS if reads_current_tool_use(handler) else [name for name in INPUTS if name in named]


def _inputs_loaded_by(function: Any) -> list[str] | None:
    code = getattr(function, "__code__", None)
    names = code.co_varnames[inspect.ismethod(function) : code.co_argcount] if code else ()
    if not code or len(names) < len(INPUTS) or "locals" in code.co_names:
        return None
    loaded = set().union(*locals_by_line(code).values())
    return [given for given, name in zip(INPUTS, names, strict=False) if name in loaded]


def _type_of(hint: Any) -> Json:
    """`schema` is absent for a class that JSON cannot stand for. `isLoose` marks a type that says too little."""
    origin, members = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return next((found for found in map(_type_of, members) if "schema" in found), {})
    if origin is typing.Literal:
        return {"schema": {"enum": list(members)}}
    if origin is Any or origin is object:
        return {"schema": {"type": "string"}, "isLoose": True}
    if not isinstance(origin, type) or issubclass(origin, (enum.Enum, bytes)):
        return {}
    if origin in PLAIN_TYPES:
        return {"schema": {"type": PLAIN_TYPES[origin]}}
    if issubclass(origin, (PurePath, os.PathLike)):
        return {"schema": {"type": "string", "description": "A file path"}, "isPath": True}
    if issubclass(origin, Mapping):
        return {"schema": {"type": "object"}, "isLoose": True}
    if issubclass(origin, Iterable) and origin.__module__ in ("builtins", "collections.abc"):
        item = _type_of(members[0] if members else Any)
        is_loose = "isLoose" in item or "isPath" in item or origin in (tuple, set, frozenset)
        return {"schema": {"type": "array", "items": item["schema"]}, "isLoose": is_loose} if "schema" in item else {}
    return {}


def _is_json(value: object) -> bool:
    return not re.fullmatch(r"NaN|-?Infinity", json.dumps(value))


def _source_with_helpers(function: Any, seen: set[Any]) -> str:
    """Another tool in the same file may take its input in another way."""
    function = inspect.unwrap(function) if callable(function) else None
    if not (inspect.isfunction(function) or inspect.ismethod(function)) or function in seen:
        return ""
    seen.add(function)
    named = (getattr(function, "__globals__", {}).get(name) for name in function.__code__.co_names)
    helpers = [each for each in named if inspect.isfunction(each) and each.__module__ == function.__module__]
    return "\n".join([_source_of(function), *(_source_with_helpers(each, seen) for each in helpers)])


def _source_of(target: Any) -> str:
    """With no comment, and no text of several words, so that its wording decides nothing."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(target)))
    except (OSError, TypeError, SyntaxError):
        return ""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value.split()) > 1:
            node.value = ""
    return ast.unparse(tree)
