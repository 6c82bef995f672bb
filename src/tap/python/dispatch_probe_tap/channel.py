"""The line to the kit. Writes are synchronous, so what was reported survives `os._exit`."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CHILD_VARIABLE = "DISPATCH_PROBE_CHILD"
DESCRIPTOR = 3

is_child = CHILD_VARIABLE in os.environ
options: Json = json.loads(os.environ[CHILD_VARIABLE] if is_child else Path(sys.argv[1]).read_bytes())

_owner = os.getpid()
_lock = threading.RLock()
_said: set[str] = set()
if not is_child:
    os.set_inheritable(DESCRIPTOR, False)
    os.set_blocking(DESCRIPTOR, True)
    _incoming = os.fdopen(DESCRIPTOR, "rb", closefd=False)
    _outgoing = os.fdopen(DESCRIPTOR, "wb", closefd=False)


def report(kind: str, **fields: object) -> None:
    if is_child or os.getpid() != _owner:
        return
    present = {name: value for name, value in fields.items() if value is not None}
    with _lock:
        _outgoing.write(json.dumps({"kind": kind, **present}, default=str).encode() + b"\n")
        _outgoing.flush()


def report_once(kind: str, **fields: object) -> None:
    key = repr((kind, fields))
    if key not in _said:
        _said.add(key)
        report(kind, **fields)


def receive() -> Json:
    line = _incoming.readline()
    if not line:
        os._exit(0)
    message: Json = json.loads(line)
    return message


def ask(kind: str, **fields: object) -> Json:
    with _lock:
        report(kind, **fields)
        return receive()
