"""Where no launcher names the files that the kernel refuses, this names those that a plugin tries to change."""

import os
import sys
from typing import Any

from .channel import options
from .work import plugin_at_work, report_denial

CHANGES = {"open", "os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.truncate", "sqlite3.connect"}


def watch() -> None:
    sys.addaudithook(_look)


def is_writable(path: str) -> bool:
    place = os.path.realpath(path)
    return any(os.path.commonpath([folder, place]) == folder for folder in options["writable"])


def _look(event: str, args: tuple[Any, ...]) -> None:
    if event not in CHANGES or not isinstance(args[0], (str, os.PathLike)):
        return
    path = os.fsdecode(args[0])
    if event == "open":
        is_change = args[2] & os.O_ACCMODE != 0 and not path.startswith("/dev/")
    else:
        is_change = os.path.exists(path) != (event == "os.mkdir")
    if is_change and plugin_at_work() and not is_writable(path):
        report_denial("write", os.path.realpath(path))
