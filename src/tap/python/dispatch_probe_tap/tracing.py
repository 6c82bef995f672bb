"""Watches a plugin's frames during a call: which errors pass through them, and which inputs they use."""

import ctypes
import dis
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import CodeType, FrameType
from typing import Any

from .crashes import CATCHING_HELPER
from .work import Call, owner_of

MAX_ERRORS = 20


class Tracer:
    def __init__(self, call: Call, inputs: dict[str, object]) -> None:
        """`inputs` are the values to follow, by name. A string cannot be watched, so the lines that load it are."""
        self._call = call
        self._inputs = inputs
        self._loads: set[tuple[FrameType, int, str]] = set()
        # With each, how many requests had been sent by then.
        self.errors: list[tuple[BaseException, int]] = []

    def used_inputs(self) -> set[str]:
        return {name for _, _, name in self._loads}

    @contextmanager
    def tracing(self) -> Iterator[None]:
        _settle_interrupts()
        earlier = sys.gettrace()
        sys.settrace(self.enter)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def enter(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if owner_of(frame.f_code.co_filename) is not self._call.plugin and frame.f_code.co_name != CATCHING_HELPER:
            return None
        held = {
            local: name
            for local, value in frame.f_locals.items()
            for name, given in self._inputs.items()
            if value is given
        }
        frame.f_trace_lines = bool(held)
        # Handing an input on to a function of the plugin's is no use of it.
        caller = frame.f_back
        self._loads -= {
            (place, line, name)
            for place, line, name in self._loads
            if caller and place is caller and line >= caller.f_lineno and name in held.values()
        }

        def follow(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "line":
                loaded = locals_by_line(frame.f_code).get(frame.f_lineno, set())
                self._loads |= {(frame, frame.f_lineno, held[local]) for local in loaded & held.keys()}
            elif event == "exception" and all(argument[1] is not seen for seen, _ in self.errors):
                self._call.has_met_error |= not isinstance(argument[1], (StopIteration, GeneratorExit))
                self.errors = [*self.errors[-MAX_ERRORS:], (argument[1], len(self._call.requests))]
            return follow

        return follow


def _settle_interrupts() -> None:
    """Python 3.11 spins for ever in traced code once an interrupt has been withdrawn, as gptme does after ipython."""
    if sys.version_info[:2] == (3, 11):
        with suppress(InterruptedError):
            thread = ctypes.c_ulong(threading.get_ident())
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(InterruptedError))
            while True:
                pass


@cache
def locals_by_line(code: CodeType) -> dict[int, set[str]]:
    """The local variables that each line of a function loads."""
    lines = {offset: line for start, end, line in code.co_lines() for offset in range(start, end, 2)}
    loaded: dict[int, set[str]] = {}
    for instruction in dis.get_instructions(code):
        if any(part in instruction.opname for part in ("LOAD_FAST", "LOAD_DEREF", "LOAD_CLOSURE")):
            names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
            loaded.setdefault(lines.get(instruction.offset) or 0, set()).update(names)
    return loaded


class WatchedArguments(dict[str, Any]):
    """A native call's `kwargs`, which notes the keys that are read."""

    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__(given)
        self.reads: set[str] = set()
        self.was_read_whole = False

    def __reduce__(self) -> Any:
        return dict, (dict(self.items()),)


def _watch(method: str, reads_one_key: bool) -> None:
    def watched(self: WatchedArguments, *args: Any) -> Any:
        if reads_one_key:
            self.reads.add(str(args[0]))
        else:
            self.was_read_whole = True
        return getattr(dict, method)(self, *args)

    setattr(WatchedArguments, method, watched)


for _method in ("__getitem__", "__contains__", "get", "pop", "setdefault"):
    _watch(_method, reads_one_key=True)
for _method in ("__iter__", "__or__", "__ror__", "keys", "values", "items", "copy", "popitem"):
    _watch(_method, reads_one_key=False)
