"""Where gptme goes on without a part of a plugin, it only says so in its log."""

import logging
import os
import re
import sys

from . import crashes
from .channel import Json, options, report_once
from .work import Plugin, makers, plugins

ENTRY_POINT_LOADERS = ("gptme.plugins.entrypoints", "gptme.llm.provider_plugins")
REGISTRARS = ("gptme.plugins", "gptme.plugins.registry", "gptme.hooks", "gptme.commands")


def watch() -> None:
    handler = logging.Handler(logging.WARNING)
    handler.emit = _take  # type: ignore[method-assign]
    logging.getLogger("gptme").addHandler(handler)


def describe_error(error: BaseException, plugin: Plugin) -> Json:
    detail = f"{type(error).__name__}: {error}".replace(plugin.root + os.sep, "")
    return {
        # An ImportError ends with the path of the module in the cache.
        "detail": re.sub(r" \(/.*\.py\)$", "", detail),
        "missing": error.name if isinstance(error, ModuleNotFoundError) else None,
        "crash": crashes.describe(error, plugin),
    }


def _take(record: logging.LogRecord) -> None:
    said, error = record.getMessage(), sys.exc_info()[1]
    if cut := re.match(r"Description for tool `(.+)` is too long.*?(\d+) > (\d+)", said):
        for maker in {plugin.id for spec, plugin in makers.values() if spec.name == cut[1]}:
            report_once("cut", plugin=maker, name=cut[1], length=int(cut[2]), limit=int(cut[3]))
    elif record.name in ENTRY_POINT_LOADERS and error and isinstance(record.args, tuple):
        name = record.args[0]
        for plugin, given in zip(plugins, options["plugins"], strict=True):
            if name in given["entryPoints"]:
                report_once("given-up", plugin=plugin.id, entryPoint=name, **describe_error(error, plugin))
    # With a traceback it is of a hook's run, which is judged as such.
    elif record.name in REGISTRARS and error and not record.exc_info and (owner := crashes.plugin_behind(error)):
        is_outdated = str(getattr(getattr(error, "obj", None), "__module__", "")).startswith("gptme.hooks")
        report_once("given-up", plugin=owner.id, isOutdated=is_outdated, **describe_error(error, owner))
