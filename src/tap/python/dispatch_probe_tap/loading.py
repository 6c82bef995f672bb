"""Watches gptme find and start the plugins' tools, and chooses the allowlist from what it found."""

import contextvars
import dataclasses
import importlib
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from gptme.hooks import HookType
from gptme.tools import ToolSpec

from .calls import wrap_function, wrap_handler
from .channel import options, report
from .complaints import describe_error
from .definitions import definitions_in
from .describe import describe_function, describe_handler
from .handlers import announce
from .work import Plugin, maker_of, makers, plugins, watch_making

EVENTS = [event.value for event in HookType]

# The specs as gptme is to load them, with the names under which their functions are reported.
_tapped: list[tuple[ToolSpec, Plugin, dict[str, Callable[..., Any]]]] = []


def choose_tools(workspace: Path) -> list[str]:
    """An allowlist may name only what gptme finds, so gptme is asked first. The CLI then searches again for itself."""
    _watch_imports()
    watch_making(ToolSpec, _note_made)
    search = contextvars.copy_context()
    try:
        found = search.run(_available_tools, workspace)
    except Exception:
        # The CLI meets the same error, and it is the CLI that must fail on it. This name ends it even if it does not.
        return ["a-search-that-failed"]
    finally:
        for plugin in plugins:
            if not plugin.is_builtin:
                report("defined", plugin=plugin.id, definitions=list(definitions_in(plugin)))
    chosen = [spec for spec in found if _admit(spec, found) and search.run(_can_be_listed, spec, found)]
    # Until its `init` has run, nobody knows whether a spec has functions.
    needs_ipython = any(spec.functions or (spec.init and not spec.execute) for spec in chosen)
    for spec in chosen:
        _tap(spec, _plugin_of(spec) or plugins[0])
    return _with_required([*(spec.name for spec in chosen), *(["ipython"] if needs_ipython else [])], found)


def report_loaded(loaded: list[ToolSpec]) -> None:
    for spec, plugin, functions in _tapped:
        if not any(spec is each for each in loaded):
            continue
        # gptme has refused these, so they never got as far as its registry.
        for event in (str(event) for event, *_ in spec.hooks.values() if event not in EVENTS):
            announce(plugin, "hook", event, {"kind": "no-such-event", "event": event, "known": EVENTS})
        if spec.execute:
            report("tool", plugin=plugin.id, name=spec.name, spec=spec.name, handler=describe_handler(spec))
        for name, function in functions.items():
            report("tool", plugin=plugin.id, name=name, spec=spec.name, function=describe_function(function))
        if not spec.execute and not functions:
            looks_callable = bool(spec.block_types or spec.parameters) and not (spec.hooks or spec.commands)
            report("no-handler", plugin=plugin.id, name=spec.name, looksCallable=looks_callable)


def _available_tools(workspace: Path) -> list[ToolSpec]:
    from gptme.config import set_config_from_workspace
    from gptme.tools import get_available_tools

    set_config_from_workspace(workspace)
    return list({id(spec): spec for spec in get_available_tools(include_mcp=False)}.values())


def _admit(spec: ToolSpec, found: list[ToolSpec]) -> bool:
    plugin = _plugin_of(spec)
    if not plugin:
        return False
    try:
        with _loading(plugin, f"{spec.name}.available"):
            is_available = spec.is_available
    except Exception:
        # The CLI meets this error only in a tool that it is to load.
        return True
    if not is_available:
        if spec.execute or spec.functions or spec.init or plugin.is_builtin:
            report("unavailable", plugin=plugin.id, name=spec.name, hint=getattr(spec, "available_hint", None))
        return False
    rival = None if plugin.is_builtin else next((other for other in found if _is_rival(other, spec, found)), None)
    if rival:
        # A call to it would run the other tool, which may be `shell`.
        owner = maker_of(rival)
        shared = None if rival.name == spec.name else min(set(rival.block_types) & set(spec.block_types))
        report("taken", plugin=plugin.id, name=spec.name, by=rival.name, of=owner and owner.id, blockType=shared)
    return not rival


def _with_required(names: list[str], found: list[ToolSpec]) -> list[str]:
    """gptme refuses an allowlist that lacks a tool which another requires. Such a tool is loaded, and never called."""
    for name in names:
        required = (each for spec in found if spec.name == name for each in getattr(spec, "requires_tools", []))
        names.extend(each for each in required if each not in names)
    return names


def _can_be_listed(spec: ToolSpec, found: list[ToolSpec]) -> bool:
    """Some releases check each name of an allowlist by itself, and so refuse any tool that requires another."""
    plugin = _plugin_of(spec)
    names = _with_required([spec.name], found)
    # A requirement that names no tool is the plugin's own fault, and the CLI must fail on it.
    if not plugin or len(names) == 1 or not set(names) <= {each.name for each in found}:
        return True
    from gptme.config.cli_setup import _normalize_tool_allowlist

    try:
        _normalize_tool_allowlist(names)
    except ValueError as error:
        report("unlistable", plugin=plugin.id, name=spec.name, detail=str(error))
        return False
    return True


def _is_rival(other: ToolSpec, spec: ToolSpec, found: list[ToolSpec]) -> bool:
    """gptme keeps the first tool of a name. A block type belongs to the tool so named, else to the first."""
    is_builtin = not maker_of(other)
    is_earlier = [each for each in found if each is other or each is spec][0] is other
    shared = set(spec.block_types) & set(other.block_types) - {spec.name}
    if other.name == spec.name:
        collides = is_earlier and maker_of(other) is not maker_of(spec)
    elif is_builtin:
        collides = bool(set(spec.block_types) & set(other.block_types)) and not other.disabled_by_default
    else:
        collides = other.name in shared or (is_earlier and bool(shared & set(spec.block_types[:1])))
    with suppress(Exception):
        return other is not spec and collides and other.is_available
    return False


def _plugin_of(spec: ToolSpec) -> Plugin | None:
    builtins = (plugin for plugin in plugins if plugin.is_builtin and spec.name in options["builtins"])
    return maker_of(spec) or next(builtins, None)


def _tap(spec: ToolSpec, plugin: Plugin) -> None:
    if any(spec is each for each, _, _ in _tapped):
        return
    functions: dict[str, Callable[..., Any]] = {}
    _tapped.append((spec, plugin, functions))

    def wrap_members() -> None:
        if spec.execute and not hasattr(spec.execute, "is_tapped"):
            _replace(spec, "execute", _marked(wrap_handler(plugin, spec.name, spec.execute)))
        wrapped = []
        for entry in spec.functions or []:
            # Releases after 0.31 keep each function in a `ToolFunction`.
            function: Any = getattr(entry, "fn", entry)
            name = function.__name__ + ("_function" if spec.execute and function.__name__ == spec.name else "")
            if not hasattr(function, "is_tapped"):
                function = _marked(wrap_function(plugin, name, function))
            functions[name] = function
            wrapped.append(dataclasses.replace(entry, fn=function) if hasattr(entry, "fn") else function)
        _replace(spec, "functions", wrapped or spec.functions)

    def init() -> Any:
        with _loading(plugin, f"{spec.name}.init"):
            started = original_init() if original_init else spec
        if started is spec:
            wrap_members()
        elif isinstance(started, ToolSpec):
            _tap(started, plugin)
        else:
            detail = f"the init() of {spec.name} returned {type(started).__name__}, and not a ToolSpec"
            report("load-error", plugin=plugin.id, detail=detail)
        return started

    original_init = spec.init
    wrap_members()
    if original_init:
        _replace(spec, "init", init)


def _marked(function: Any) -> Any:
    function.is_tapped = True
    return function


def _replace(spec: ToolSpec, name: str, value: object) -> None:
    """Specs are frozen."""
    object.__setattr__(spec, name, value)


def _watch_imports() -> None:
    original = importlib.import_module
    packages = {name: plugins[index] for index, each in enumerate(options["plugins"]) for name in each["packages"]}

    def import_module(name: str, package: str | None = None) -> ModuleType:
        plugin = packages.get(name.split(".")[0])
        if not plugin or not sys._getframe(1).f_globals.get("__name__", "").startswith("gptme."):
            return original(name, package)
        with _loading(plugin, name):
            return original(name, package)

    importlib.import_module = import_module


def _note_made(spec: ToolSpec, plugin: Plugin) -> None:
    makers[id(spec)] = (spec, plugin)
    report("made", plugin=plugin.id, name=spec.name)


@contextmanager
def _loading(plugin: Plugin, what: str) -> Iterator[None]:
    report("loading", plugin=plugin.id, at=time.time() * 1000)
    try:
        yield
    except BaseException as error:
        report("load-error", plugin=plugin.id, module=what, **describe_error(error, plugin))
        raise
    finally:
        report("loaded", at=time.time() * 1000)
