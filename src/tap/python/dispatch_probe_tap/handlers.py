"""Wraps the hooks and commands that plugins register, as gptme takes them."""

import functools
import io
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import redirect_stdout, suppress
from typing import Any

import gptme.commands
import gptme.llm.models
from gptme.hooks import HookRegistry, get_registry
from gptme.message import Message
from gptme.tools.complete import SessionCompleteException

from .calls import Run, relay
from .channel import Json, options, report
from .work import Plugin, registrant, watch_making

# By event and name, the plugins that have registered such a hook. gptme keeps only the last one's.
_namesakes: dict[tuple[str, str], dict[str, Plugin]] = {}


def watch() -> None:
    # The kit's search for tools runs in a copy of this context. What a module registers on import must outlast it.
    get_registry()
    register = HookRegistry.register

    def register_tapped(registry: Any, name: str, event: Any, function: Any, *rest: Any, **named: Any) -> None:
        if plugin := registrant():
            function = _tapped_hook(plugin, name, str(getattr(event, "value", event)), function)
        register(registry, name, event, function, *rest, **named)

    HookRegistry.register = register_tapped  # type: ignore[method-assign,assignment]
    commands = _Commands(gptme.commands._command_registry)
    for name, module in list(sys.modules.items()):
        if name.startswith("gptme.") and "_command_registry" in vars(module):
            vars(module)["_command_registry"] = commands
    if provider := getattr(gptme.llm.models, "ProviderPlugin", None):
        watch_making(provider, lambda made, plugin: announce(plugin, "provider", made.name))


def announce(plugin: Plugin, kind: str, name: str, dropped: Json | None = None) -> None:
    report("handler", plugin=plugin.id, handler={"kind": kind, "name": name}, dropped=dropped)


class _Commands(dict[str, Any]):
    def __setitem__(self, name: str, function: Any) -> None:
        if plugin := registrant():
            function = _tapped(plugin, "command", name, function, _run_command)
        super().__setitem__(name, function)


def _tapped(plugin: Plugin, kind: str, name: str, function: Any, run_it: Callable[..., Any]) -> Any:
    announce(plugin, kind, name)

    @functools.wraps(function)
    def tapped(*args: Any, **kwargs: Any) -> Any:
        if kind == "hook" and f"hook {name}" in options["skipped"]:
            return None
        is_in_background = threading.current_thread() is not threading.main_thread()
        about = {"handler": {"kind": kind, "name": name}, "isInBackground": is_in_background}
        return run_it(Run(plugin, about, function, {}), functools.partial(function, *args, **kwargs))

    return tapped


def _tapped_hook(plugin: Plugin, name: str, event: str, function: Any) -> Any:
    namesakes = _namesakes.setdefault((event, name), {})
    if not plugin.is_builtin:
        namesakes[plugin.id] = plugin

    def run_in_their_place(run: Run, hook: Callable[[], Any]) -> Any:
        for other in namesakes.keys() - {plugin.id}:
            announce(namesakes[other], "hook", event, {"kind": "replaced", "by": plugin.id})
        return _run_hook(run, hook)

    return _tapped(plugin, "hook", event, function, run_in_their_place)


def _run_hook(run: Run, hook: Callable[[], Any]) -> Any:
    with run.running():
        result = hook()
    if isinstance(result, Generator):
        return relay(run, result)
    run.returned(result if isinstance(result, list) else [result])
    return result


def _run_command(run: Run, command: Callable[[], Any]) -> list[Any]:
    """A command may mean to end gptme, and any error of its own would. Neither gets that far, so the run can go on."""
    messages: list[Any] = []
    with suppress(Exception):
        with run.running(), redirect_stdout(io.StringIO()) as printed, suppress(SessionCompleteException):
            try:
                messages.extend(command())
            except SystemExit as ending:
                if ending.code:
                    raise RuntimeError(f"It calls sys.exit({ending.code!r}), which ends gptme") from None
        run.returned([*messages, Message("system", printed.getvalue())], "a generator of ")
    return [message for message in messages if isinstance(message, Message)]
