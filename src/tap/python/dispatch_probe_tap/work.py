"""Whose code is running. gptme runs one call at a time, so there is one current call."""

import os
import sys
from dataclasses import dataclass, field
from functools import cache
from traceback import walk_stack
from types import FrameType

from .channel import Json, options, report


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


@cache
def owner_of(file: str) -> Plugin | None:
    return next((plugin for plugin in plugins if file.startswith(plugin.root + os.sep)), None)


def plugin_at_work() -> Plugin | None:
    return turn.call.plugin if turn.call else plugin_on(sys._getframe(1))


def plugin_on(innermost: FrameType) -> Plugin | None:
    """The nearest plugin on a stack. Loading gptme's own tools is nobody's work."""
    owners = (owner_of(frame.f_code.co_filename) for frame, _ in walk_stack(innermost))
    return next((plugin for plugin in owners if plugin and not plugin.is_builtin), None)


def report_denial(act: str, target: str) -> None:
    plugin = plugin_at_work()
    report("denied", act=act, target=target, plugin=plugin and plugin.id)
