"""Where the kernel leaves the network open, no program starts but Python and the allowed ones."""

import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from .channel import CHILD_VARIABLE, is_child, options
from .network import note_reach
from .work import plugin_at_work, report_denial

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
    kept = ("writable", "ownHosts", "allowedHosts", "allowedPrograms", "testPorts")
    child = {**{name: options[name] for name in kept if name in options}, "claims": [], "standIn": False}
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
    if SHELL.fullmatch(name) and len(rest) > 1:
        name = os.path.basename("".join(rest[1].split()[:1]))
    if "allowedPrograms" not in options or name in map(os.path.basename, options["allowedPrograms"]):
        note_reach()
        return
    report_denial("start", name)
    raise PermissionError(f"dispatch-probe did not start {name}")
