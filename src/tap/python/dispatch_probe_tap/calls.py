"""Reports what each run of a tool, a hook or a command reads, raises and returns. The host gets it unchanged."""

import functools
import inspect
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gptme.hooks import StopPropagation
from gptme.message import Message
from gptme.tools import base

from . import runs, stand_in
from .describe import reads_current_tool_use
from .runs import MAX_TEXT
from .tracing import WatchedArguments
from .work import Plugin, turn


class Run(runs.Run):
    @contextmanager
    def running(self) -> Iterator[None]:
        # A hook may run inside a call, and must not change what the stand-in learns for that.
        outer = vars(turn).copy() if not self._about.get("isInBackground") else {}
        if outer:
            turn.call = self.call
            if "handler" in self._about:
                turn.call_key, turn.fails_on = uuid.uuid4().hex, None
        try:
            with self.tracer.tracing():
                yield
        except SystemExit:
            raise
        except BaseException as error:
            # That is gptme's own way for a hook to end the session.
            if "handler" in self._about and type(error).__name__ == "SessionCompleteException":
                self.returned([])
            else:
                self.settle({"kind": "threw", "name": type(error).__name__, "message": str(error)[:MAX_TEXT]}, error)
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
        self.settle({**outcome, **({"oddShape": odd_shape} if odd_shape else {})}, None, messages)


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
