"""The tap in an MCP server. The kit says when a call begins and ends, so it needs to know no SDK and no transport."""

import importlib.util
import json
import os
import re
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import Any

from . import clock, files, network, programs, stand_in, variables
from .channel import Json, ask, options
from .runs import Run
from .work import Plugin, owner_of, plugins, turn

_run: Run | None = None


def start() -> None:
    server = options["server"]
    plugin = Plugin(server["target"]["plugin"], _own_code(), False, {}, server["target"].get("madeUpKey"))
    plugins.append(plugin)
    # They stay in the process's real environment, for the programs that it starts.
    for name in server["proxyVariables"]:
        os.environ._data.pop(os.fsencode(name), None)  # type: ignore[attr-defined]
    network.guard()
    stand_in.start()
    variables.watch()
    if "allowedPrograms" in options:
        programs.guard()
        files.watch()
    if options.get("clockShiftMs"):
        clock.shift(options["clockShiftMs"] / 1000)
    threading.Thread(target=_follow_orders, args=(plugin, server["port"]), daemon=True).start()
    # No other thread can begin to trace this one later.
    sys.settrace(_trace)
    threading.settrace(_trace)


def _trace(frame: FrameType, event: str, argument: object) -> Any:
    run = _run
    return run.tracer.enter(frame, event, argument) if run else None


def _follow_orders(plugin: Plugin, port: int) -> None:
    global _run
    sys.settrace(None)
    kit = network.connect_unguarded(port)
    kit.sendall(b'{"kind":"idle"}\n')
    for line in kit.makefile("rb"):
        order = json.loads(line)
        ended, _run, turn.call = _run, None, None
        if ended:
            ended.settle({}, _escaped_from(ended) if order.get("ending", {}).get("hasFailed") else None)
        if call := order.get("call"):
            _run = _begin(plugin, call)
        # The kit answers once it has read the reports, which have another line.
        ask("flush")
        kit.sendall(b'{"kind":"idle"}\n')


def _begin(plugin: Plugin, call: Json) -> Run:
    turn.call_key = json.dumps([call["tool"], call.get("args")])
    turn.other_answers, turn.fails_on = call["otherAnswers"], call.get("failsOn")
    run = Run(plugin, {"tool": call["tool"]}, _begin, {})
    turn.call = run.call
    return run


def _escaped_from(run: Run) -> BaseException | None:
    """The last error that left the server's own code for its SDK. A traceback begins where the error was caught."""
    for error, _ in reversed(run.tracer.errors):
        catcher = error.__traceback__
        if catcher and isinstance(error, Exception) and not isinstance(error, (StopIteration, StopAsyncIteration)):
            return None if owner_of(catcher.tb_frame.f_code.co_filename) else error
    return None


def _own_code() -> str:
    """The folder of the script that is run, or else the package behind `-m` or behind an installed program."""
    words = sys.orig_argv[1:]
    script = next((word for word in words if word.endswith(".py") and os.path.isfile(word)), None)
    if script and "-m" not in words:
        return os.path.dirname(os.path.abspath(script))
    if "-m" in words[:-1]:
        name = words[words.index("-m") + 1].split(".")[0]
    else:
        program = Path(sys.argv[0])
        imported = re.findall(r"^from (\w+)", program.read_text(errors="replace"), re.M) if program.is_file() else []
        name = "".join(imported[-1:])
    if name and os.path.isdir(name):
        return os.path.abspath(name)
    spec = importlib.util.find_spec(name) if name else None
    return next(iter(spec.submodule_search_locations or [spec.origin or ""])) if spec else os.getcwd()
