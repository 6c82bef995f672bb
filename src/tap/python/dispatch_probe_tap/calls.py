"""Reports what each run of a tool, a hook or a command reads, raises and returns. The host gets it unchanged."""

import functools
import inspect
import os
import sys
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gptme.hooks import StopPropagation
from gptme.message import Message
from gptme.tools import base

from . import answers, crashes, stand_in
from .channel import Json, report
from .describe import reads_current_tool_use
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
        self._tracer = Tracer(self.call, inputs)
        self._was_answered_earlier = plugin.was_answered_by_stand_in
        if "tool" in about:
            answers.begin_attempt()
        report("started", **self._about, at=time.time() * 1000)

    @contextmanager
    def running(self) -> Iterator[None]:
        # A hook may run inside a call, and must not change what the stand-in learns for that.
        outer = vars(turn).copy() if not self._about.get("isInBackground") else {}
        if outer:
            turn.call = self.call
            if "handler" in self._about:
                turn.call_key, turn.fails_on = uuid.uuid4().hex, None
        try:
            with self._tracer.tracing():
                yield
        except SystemExit:
            raise
        except BaseException as error:
            self._settle({"kind": "threw", "name": type(error).__name__, "message": str(error)[:MAX_TEXT]}, error)
            raise
        finally:
            vars(turn).update(outer)

    def returned(self, values: list[object], container: str | None = "") -> None:
        """`container` is what the values came in. It is None for a function, which may return anything."""
        outcome = {
            "kind": "returned",
            "text": "\n".join(_text_of(value) for value in values if value is not None)[:MAX_TEXT],
            "data": "",
            "hasMedia": any(getattr(value, "files", None) for value in values if isinstance(value, Message)),
            "flagsError": any(map(_says_it_failed, values)),
        }
        odd_shape = None if container is None else _odd_shape(container, values)
        messages = [value.content[:MAX_TEXT] for value in values if isinstance(value, Message)]
        self._settle({**outcome, **({"oddShape": odd_shape} if odd_shape else {})}, None, messages)

    def _settle(self, outcome: Json, thrown: BaseException | None, messages: Iterable[str] = ()) -> None:
        report(
            "settled",
            **self._about,
            at=time.time() * 1000,
            outcome=outcome,
            messages=messages,
            crashes=list(self._crashes(thrown)),
            caught=self._caught(thrown),
            usedInputs=sorted(self._tracer.used_inputs()),
            keysRead=sorted(self.arguments.reads) if self.arguments is not None else [],
            readAllKeys=self.arguments is not None and self.arguments.was_read_whole,
            requests=self.call.requests,
            files=[{"before": before, "after": _text_in(path)} for path, before in self.call.files.items()],
            hasOtherAnswers="tool" in self._about and answers.end_attempt() and not self.call.reached_outside,
        )

    def _crashes(self, thrown: BaseException | None) -> Iterator[Json]:
        plugin, escaped = self.call.plugin, crashes.causes_of(thrown)
        seen = self._tracer.errors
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
            for error, requests in self._tracer.errors[-MAX_CAUGHT:]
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
    call.has_written |= bool(is_write)
    path = args[event == "os.rename"]
    if isinstance(path, (str, os.PathLike)) and len(call.files) < MAX_FILES and "__pycache__" not in str(path):
        call.files.setdefault(os.path.abspath(path), _text_in(os.fspath(path)))


def _text_in(path: str) -> str:
    """Reading any other file might wait for ever, or be refused and then held against the plugin."""
    with suppress(OSError):
        if is_writable(path) and os.path.isfile(path) and os.path.getsize(path) < MAX_FILE_BYTES:
            return Path(path).read_text(errors="replace")
    return ""


sys.addaudithook(_note_write)


def wrap_handler(plugin: Plugin, tool: str, handler: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(handler)
    def execute(*given: Any, **named: Any) -> Any:
        if turn.call or len(given) < 3:
            return handler(*given, **named)
        code, args, kwargs, *rest = given
        inputs = {name: value for name, value in [("code", code), ("args", args)] if value}
        run = Run(plugin, {"tool": tool}, handler, inputs)
        if kwargs is not None:
            kwargs = run.arguments = WatchedArguments(kwargs)
            if reads_current_tool_use(handler):
                with suppress(AttributeError):
                    object.__setattr__(base.get_current_tool_use(), "kwargs", kwargs)
        with run.running():
            result = handler(code, args, kwargs, *rest)
        if isinstance(result, Generator):
            return relay(run, result)
        run.returned([result])
        return result

    return execute


def wrap_function(plugin: Plugin, tool: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def begin(args: Any, kwargs: Any) -> Run:
        # Arguments that do not fit are the caller's mistake, and no crash of the plugin's.
        inspect.signature(function).bind(*args, **kwargs)
        # gptme 0.35 has a sleep of its own in place while it runs Python.
        stand_in.hurry()
        return Run(plugin, {"tool": tool}, function, {})

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if turn.call or not turn.call_key:
            return function(*args, **kwargs)
        run = begin(args, kwargs)
        with run.running():
            result = function(*args, **kwargs)
            result = list(result) if inspect.isgenerator(result) else result
        run.returned([result], None)
        return result

    @functools.wraps(function)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        if turn.call or not turn.call_key:
            return await function(*args, **kwargs)
        run = begin(args, kwargs)
        with run.running():
            result = await function(*args, **kwargs)
        run.returned([result], None)
        return result

    return call_async if inspect.iscoroutinefunction(function) else call


def relay(run: Run, messages: Iterable[object]) -> Generator[Any, None, None]:
    """gptme gathers all of a step's messages before it uses one, so they can be gathered here first."""
    yielded: list[object] = []
    try:
        with run.running():
            for message in messages:
                yielded.append(message)
                # gptme asks a hook for nothing after that.
                if isinstance(message, StopPropagation):
                    break
    except Exception:
        yield from yielded
        raise
    run.returned(yielded, "a generator of ")
    yield from yielded


def _odd_shape(prefix: str, values: list[object]) -> str | None:
    for value in values or [None]:
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            return "a coroutine"
        if not isinstance(value, Message):
            return "nothing" if value is None else f"{prefix}a {type(value).__name__}"
    return None


def _says_it_failed(value: object) -> bool:
    """A function has no way to flag an error but a field of what it returns."""
    fields = value if isinstance(value, dict) else {} if isinstance(value, Message) else getattr(value, "__dict__", {})
    error, status, code, success = map(dict(fields).get, ("error", "status", "exit_code", "success"))
    in_words = (isinstance(error, str) and error != "") or (isinstance(status, str) and status in ("error", "failed"))
    return in_words or (isinstance(code, int) and code != 0) or success is False


def _text_of(value: object) -> str:
    if isinstance(value, list) and value and all(isinstance(item, Message) for item in value):
        return "\n".join(map(_text_of, value))
    return str(value.content if isinstance(value, Message) else value)
