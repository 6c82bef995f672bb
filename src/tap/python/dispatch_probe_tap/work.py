"""Whose code is running. gptme runs one call at a time, so there is one current call."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from traceback import walk_stack
from typing import Any

from .channel import Json, is_server, options, report


@dataclass
class Plugin:
    id: str
    """Its staged copy. For gptme's own tools, their folder."""
    root: str
    is_builtin: bool
    variables: dict[str, str]
    any_key: str | None
    was_answered_by_stand_in: bool = False


@dataclass
class Call:
    plugin: Plugin
    requests: list[Json] = field(default_factory=list)
    reached_outside: bool = False
    has_met_error: bool = False
    has_written: bool = False
    # What each file that it changes held before.
    files: dict[str, str] = field(default_factory=dict)


@dataclass
class Turn:
    """What the kit has ordered for the current message."""

    call_key: str = ""
    other_answers: bool = False
    fails_on: str | None = None
    call: Call | None = None


plugins = [
    Plugin(each["id"], each["root"], each["isBuiltin"], each["variables"], each.get("anyKey"))
    for each in options.get("plugins", [])
]
turn = Turn()
# The tool specs that plugins have made, by their ids. Each is kept, so that no other gets its id.
makers: dict[int, tuple[Any, Plugin]] = {}


def maker_of(spec: object) -> Plugin | None:
    return makers[id(spec)][1] if id(spec) in makers else None


@cache
def owner_of(file: str) -> Plugin | None:
    """A server's root may be a single module, or a project that holds its environment."""
    owners = (plugin for plugin in plugins if (file + os.sep).startswith(plugin.root + os.sep))
    return next((plugin for plugin in owners if "site-packages" not in file.removeprefix(plugin.root)), None)


def plugin_at_work() -> Plugin | None:
    """That of the call, or else the nearest on the stack. Loading gptme's own tools is nobody's work."""
    if turn.call:
        return turn.call.plugin
    if is_server:
        return plugins[0]
    owners = (owner_of(frame.f_code.co_filename) for frame, _ in walk_stack(sys._getframe(1)))
    return next((plugin for plugin in owners if plugin and not plugin.is_builtin), None)


def registrant() -> Plugin | None:
    """The plugin whose code is making or registering something, or for whose spec gptme does that."""
    for frame, _ in walk_stack(sys._getframe(1)):
        code = frame.f_code
        spec = frame.f_locals.get("self") if code.co_name.startswith("register_") else None
        if (plugin := maker_of(spec) or owner_of(code.co_filename)) and not plugin.is_builtin:
            return plugin
        # What is in a module of gptme's that a plugin is the first to import is still gptme's.
        if code.co_name == "<module>" and frame.f_globals["__name__"].startswith("gptme."):
            break
    return None


def watch_making(cls: Any, note: Callable[[Any, Plugin], None]) -> None:
    make = cls.__init__

    def make_and_note(made: Any, *args: Any, **kwargs: Any) -> None:
        make(made, *args, **kwargs)
        if plugin := registrant():
            note(made, plugin)

    cls.__init__ = make_and_note


def report_denial(act: str, target: str) -> None:
    plugin = plugin_at_work()
    report("denied", act=act, target=target, plugin=plugin and plugin.id)
