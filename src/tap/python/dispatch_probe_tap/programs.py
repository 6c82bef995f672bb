"""A plugin on made-up variables, and a confined call, start no program but Python, since nothing guards the others."""

import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from .channel import CHILD_VARIABLE, is_child, options, report
from .network import note_reach
from .work import plugin_at_work, turn

STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}
PYTHON = re.compile(r"python[\d.]*")
SHELL = re.compile(r"(ba|z|da)?sh")


def guard() -> None:
    sys.addaudithook(_rule)
    start = subprocess.Popen.__init__
    signature = inspect.signature(start)

    def start_guarded(*args: Any, **kwargs: Any) -> None:
        bound = signature.bind(*args, **kwargs)
        if is_child or plugin_at_work():
            given = bound.arguments.get("env")
            bound.arguments["env"] = _guarded(dict(os.environ if given is None else given))
        start(*bound.args, **bound.kwargs)

    subprocess.Popen.__init__ = start_guarded  # type: ignore[method-assign]


def _guarded(environment: dict[str, str]) -> dict[str, str]:
    kept = {name: options[name] for name in ("scratch", "ownHosts")}
    child = {
        **kept,
        "allowedHosts": [] if turn.confined else options["allowedHosts"],
        "claims": [],
        "standIn": False,
        "onlyPython": _is_restricted(),
    }
    path = [str(Path(__file__).parent.parent), *filter(None, [environment.get("PYTHONPATH")])]
    return {**environment, CHILD_VARIABLE: json.dumps(child), "PYTHONPATH": os.pathsep.join(path)}


def _rule(event: str, args: tuple[Any, ...]) -> None:
    if event not in STARTS or not (is_child or plugin_at_work()):
        return
    argv = ["sh", "-c", args[0]] if event == "os.system" else args[1]
    program, *rest = [os.fsdecode(word) for word in ([argv] if isinstance(argv, (str, bytes, Path)) else argv)]
    name = os.path.basename(program)
    if event != "os.exec" and PYTHON.fullmatch(name) and not re.match(r"-\w*[ISE]", "".join(rest[:1])):
        return
    if not _is_restricted():
        note_reach()
        return
    if SHELL.fullmatch(name) and len(rest) > 1:
        name = os.path.basename("".join(rest[1].split()[:1]))
    report("blocked-program", program=name)
    raise PermissionError(f"dispatch-probe did not start {name}")


def _is_restricted() -> bool:
    plugin = plugin_at_work()
    return bool(options.get("onlyPython") or turn.confined or (plugin and plugin.has_made_up_variables))
