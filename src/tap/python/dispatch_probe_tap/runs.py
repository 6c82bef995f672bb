"""One run of a plugin's code, and what is reported of it. It knows no host."""

import inspect
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import answers, crashes
from .channel import Json, report
from .files import is_writable
from .tracing import Tracer, WatchedArguments
from .work import Call, Plugin, owner_of, turn

MAX_TEXT = 20_000
MAX_CAUGHT = 3
MAX_FILES = 10
MAX_FILE_BYTES = 100_000


class Run:
    def __init__(self, plugin: Plugin, about: Json, target: Callable[..., Any], inputs: dict[str, object]) -> None:
        """`about` names the tool, or else the hook or command."""
        self.call = Call(plugin)
        self.arguments: WatchedArguments | None = None
        self._about = {"plugin": plugin.id, **about}
        self._target = target
        self.tracer = Tracer(self.call, inputs)
        self._was_answered_earlier = plugin.was_answered_by_stand_in
        if "tool" in about:
            answers.begin_attempt()
        report("started", **self._about, at=time.time() * 1000)

    def settle(self, outcome: Json, thrown: BaseException | None, messages: Iterable[str] = ()) -> None:
        report(
            "settled",
            **self._about,
            at=time.time() * 1000,
            outcome=outcome,
            messages=messages,
            crashes=list(self._crashes(thrown)),
            caught=self._caught(thrown),
            usedInputs=sorted(self.tracer.used_inputs()),
            keysRead=sorted(self.arguments.reads) if self.arguments is not None else [],
            readAllKeys=self.arguments is not None and self.arguments.was_read_whole,
            requests=self.call.requests,
            files=[{"before": before, "after": _text_in(path)} for path, before in self.call.files.items()],
            hasOtherAnswers="tool" in self._about and answers.end_attempt() and not self.call.reached_outside,
        )

    def _crashes(self, thrown: BaseException | None) -> Iterator[Json]:
        plugin, escaped = self.call.plugin, crashes.causes_of(thrown)
        seen = self.tracer.errors
        unseen = [(error, len(self.call.requests)) for error in escaped if all(error is not each for each, _ in seen)]
        for error, requests in [*seen, *unseen]:
            crash = crashes.describe(error, plugin)
            if not crash or not (error in escaped or crashes.met_catch_all(error, plugin)):
                continue
            ended_run = thrown is not None and thrown.__context__ is error
            crash |= {"escaped": error in escaped, "endedRun": ended_run, "afterRequests": requests}
            if any("standInAnswer" in request for request in self.call.requests[:requests]):
                crash["afterStandIn"] = "in-this-call"
            # The requests of a hook in the background are no call's.
            elif self._was_answered_earlier or (plugin.was_answered_by_stand_in and not self.call.requests):
                crash["afterStandIn"] = "earlier"
            yield {**self._place_of_target(), **crash}

    def _caught(self, thrown: BaseException | None) -> list[Json]:
        return [
            {"message": str(error)[:MAX_TEXT], "byOwnCode": crashes.met_catch_all(error, self.call.plugin)}
            for error, requests in self.tracer.errors[-MAX_CAUGHT:]
            if error is not thrown and requests == len(self.call.requests) and not self.call.has_written
            if not isinstance(error, (StopIteration, StopAsyncIteration, GeneratorExit))
        ]

    def _place_of_target(self) -> Json:
        """For an error with no frame in the plugin, as when the handler cannot take the host's arguments."""
        code = getattr(inspect.unwrap(self._target), "__code__", None)
        if not code or owner_of(code.co_filename) is not self.call.plugin:
            return {}
        return {"at": {"file": os.path.relpath(code.co_filename, self.call.plugin.root), "line": code.co_firstlineno}}


def _note_write(event: str, args: tuple[Any, ...]) -> None:
    is_write = event == "open" and args[2] & os.O_ACCMODE
    if not (call := turn.call) or not (is_write or event in ("os.rename", "sqlite3.connect")):
        return
    path = args[event == "os.rename"]
    # The hook runs before the call, and a file in a missing folder will not be written.
    call.has_written |= bool(is_write) and (isinstance(path, int) or os.path.isdir(os.path.dirname(path) or "."))
    if isinstance(path, (str, os.PathLike)) and len(call.files) < MAX_FILES and "__pycache__" not in str(path):
        call.files.setdefault(os.path.abspath(path), _text_in(os.fspath(path)))


def _text_in(path: str) -> str:
    """Reading any other file might wait for ever, or be refused and then held against the plugin."""
    with suppress(OSError):
        if is_writable(path) and os.path.isfile(path) and os.path.getsize(path) < MAX_FILE_BYTES:
            return Path(path).read_text(errors="replace")
    return ""


sys.addaudithook(_note_write)
