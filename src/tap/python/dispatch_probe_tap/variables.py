"""Gives a plugin its made-up environment variables, and reports those that it looks for in vain."""

import os
import re
import sys
from collections.abc import Iterator
from types import FrameType

from .channel import report_once
from .work import Plugin, owner_of, turn

KEY_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)$")
# These only tune logging, transport or the host, and never decide whether a tool works.
NOT_A_SETTING = re.compile(r"^(PYTHON|XDG_|LC_|SSL|PYTEST)|DEBUG|VERBOSE|TRACE|LOG_|_LOG$|COLOR|PROXY|TELEMETRY")
# The scripted model's address is for gptme. A plugin's own client goes to the stand-in.
MODEL_ADDRESS = "OPENAI_BASE_URL"
GETTERS = {"get", "getenv", "__contains__", "get_env", "get_env_required", "get_env_bool"}


def watch() -> None:
    read, list_names = os._Environ.__getitem__, os._Environ.__iter__

    def visible_names(environment: "os._Environ[str]") -> Iterator[str]:
        # Whoever walks through the environment goes on to read each name.
        is_plugin = _reader(sys._getframe(1), through_dependencies=True)
        return (name for name in list_names(environment) if not (is_plugin and name == MODEL_ADDRESS))

    def read_or_make_up(environment: "os._Environ[str]", name: str) -> str:
        if name == MODEL_ADDRESS and _reader(sys._getframe(1), through_dependencies=True):
            raise KeyError(name)
        try:
            return read(environment, name)
        except KeyError:
            value = _made_up(name, sys._getframe(1)) if isinstance(name, str) else None
            if value is None:
                raise
            return value

    os._Environ.__getitem__ = read_or_make_up  # type: ignore[method-assign,assignment]
    os._Environ.__iter__ = visible_names  # type: ignore[method-assign,assignment]


def _made_up(name: str, frame: FrameType | None) -> str | None:
    if not re.fullmatch(r"[A-Z][A-Z0-9_]+", name) or NOT_A_SETTING.search(name):
        return None
    while frame and frame.f_code.co_name in GETTERS and not owner_of(frame.f_code.co_filename):
        # gptme's `get_env` first tries the name with a prefix of its own.
        if frame.f_code.co_name == "get_env" and name == f"GPTME_{frame.f_locals.get('key')}":
            return None
        frame = frame.f_back
    # It goes on to delete the name.
    if frame and frame.f_code.co_name == "pop":
        return None
    is_key = bool(KEY_NAME.search(name))
    plugin = _reader(frame, through_dependencies=is_key)
    if not plugin or plugin.is_builtin:
        return None
    value = plugin.variables.get(name, plugin.any_key if is_key else None)
    if value is None:
        report_once("unset-variable", plugin=plugin.id, name=name, inCall=turn.call is not None)
    else:
        report_once("made-up-variable", plugin=plugin.id, name=name, value=value)
    return value


def _reader(frame: FrameType | None, through_dependencies: bool) -> Plugin | None:
    """A dependency looks for many variables of its own, but its key is the plugin's. gptme's keys are not."""
    while frame:
        plugin = owner_of(frame.f_code.co_filename)
        if plugin or not through_dependencies or frame.f_globals.get("__name__", "").split(".")[0] == "gptme":
            return plugin
        frame = frame.f_back
    return None
