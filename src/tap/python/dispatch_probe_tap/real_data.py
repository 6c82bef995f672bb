"""Tells the kit when a plugin opens somebody's files, so that no id from them is handed to a tool that destroys."""

import os
import re
import sys
from typing import Any

from .channel import options
from .network import note_reach
from .work import plugin_at_work

OPENINGS = {"open", "os.listdir", "os.scandir", "sqlite3.connect"}
OF_THE_SYSTEM = re.compile(r"/(private/)?(bin|sbin|usr|lib\w*|etc|dev|proc|sys|nix|System|opt/homebrew)(/|$)")


def watch() -> None:
    own = (options["scratch"], sys.prefix, sys.base_prefix, *filter(None, sys.path))

    def look(event: str, args: tuple[Any, ...]) -> None:
        if event not in OPENINGS or not isinstance(args[0], (str, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(args[0]))
        if path.startswith(own) or OF_THE_SYSTEM.match(path) or path.count("/") < 2:
            return
        plugin = plugin_at_work()
        if plugin and not plugin.is_builtin and os.path.exists(path):
            note_reach()

    sys.addaudithook(look)
