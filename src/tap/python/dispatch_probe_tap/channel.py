"""The line to the kit. Writes are synchronous, so what was reported survives `os._exit`."""

import json
import os
import socket
import sys
import threading
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CHILD_VARIABLE = "DISPATCH_PROBE_CHILD"
SERVER_VARIABLE = "DISPATCH_PROBE_PRELOAD"

is_server = SERVER_VARIABLE in os.environ
is_child = CHILD_VARIABLE in os.environ and not is_server
options: Json = json.loads(
    os.environ.get(SERVER_VARIABLE) or os.environ.get(CHILD_VARIABLE) or Path(sys.argv[1]).read_bytes()
)


def _connect(port: int) -> int:
    line = socket.create_connection(("127.0.0.1", port))
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return line.detach()


_owner = os.getpid()
_lock = threading.RLock()
_said: set[str] = set()
if not is_child:
    DESCRIPTOR = _connect(options["server"]["port"]) if is_server else 3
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
