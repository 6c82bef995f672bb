"""Refuses connections and name look-ups other than the allowed ones, unless a mock or the stand-in answers for them."""

import errno
import ipaddress
import json
import os
import re
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .channel import options
from .files import is_writable
from .work import plugin_at_work, report_denial, turn

LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1|::ffff:127(\.\d+){3}|")

# Connects a socket to the loopback port that answers for a host, given the port of a mock that claims it, if any.
Detour = Callable[[socket.socket, str, int | None, Callable[[int], Any]], Any]

detour: Detour | None = None
_names_by_address: dict[str, set[str]] = {}
_made_up_addresses: dict[str, str] = {}
_listening: set[int] = set()
_connect = socket.socket.connect


def guard() -> None:
    for method in ("connect", "connect_ex"):
        _guard_connect(method)
    for method in ("sendto", "sendmsg"):
        _guard_datagrams(method)
    _note_listening()
    socket.getaddrinfo = _guarded_look_up(socket.getaddrinfo, lambda answer: [entry[4][0] for entry in answer])
    socket.gethostbyname = _guarded_look_up(socket.gethostbyname, lambda answer: [answer])
    socket.gethostbyname_ex = _guarded_look_up(socket.gethostbyname_ex, lambda answer: answer[2])
    socket.gethostbyaddr = _guarded_reverse(socket.gethostbyaddr)


def connect_unguarded(port: int) -> socket.socket:
    client = socket.socket()
    _connect(client, ("127.0.0.1", port))
    return client


def is_detoured(host: str, port: int | None = None) -> bool:
    return detour is not None and (_claim(host, port) is not None or _goes_to_stand_in(host, port))


def note_reach() -> None:
    if turn.call:
        turn.call.reached_outside = True


def refusal(destination: str) -> str:
    report_denial("connect", destination)
    setting = "allowPaths" if destination.startswith("/") else "allowHosts"
    return f"dispatch-probe refused a connection to {destination}; the {setting} setting allows it"


def _guard_connect(method: str) -> None:
    original = getattr(socket.socket, method)

    def connect(self: socket.socket, address: Any) -> Any:
        if not isinstance(address, tuple):
            if not is_writable(os.fsdecode(address).replace("\0", "/")):
                raise ConnectionRefusedError(errno.ECONNREFUSED, refusal(os.fsdecode(address)))
            return original(self, address)
        host, port = _name_of(os.fsdecode(address[0])), address[1]
        if detour and self.type == socket.SOCK_STREAM and is_detoured(host, port):
            claim = _claim(host, port)
            if claim is not None:
                note_reach()
            loopback = "::ffff:127.0.0.1" if self.family == socket.AF_INET6 else "127.0.0.1"
            return detour(self, f"{host}:{port}", claim, lambda other_port: original(self, (loopback, other_port)))
        if not _may_reach(host, port):
            message = refusal(f"{host}:{port}")
            if method == "connect_ex":
                return errno.ECONNREFUSED
            raise ConnectionRefusedError(errno.ECONNREFUSED, message)
        if not _allows(options["ownHosts"], host, port):
            note_reach()
        return original(self, address)

    setattr(socket.socket, method, connect)


def _note_listening() -> None:
    original = socket.socket.listen

    def listen(self: socket.socket, *args: int) -> None:
        original(self, *args)
        if self.family != socket.AF_UNIX:
            _listening.add(self.getsockname()[1])

    socket.socket.listen = listen  # type: ignore[method-assign,assignment]


def _guard_datagrams(method: str) -> None:
    original = getattr(socket.socket, method)

    def send(self: socket.socket, *args: Any) -> Any:
        address = args[-1]
        if len(args) > 1 and isinstance(address, tuple) and not _may_reach(_name_of(address[0]), address[1]):
            raise ConnectionRefusedError(errno.ECONNREFUSED, refusal(f"{_name_of(address[0])}:{address[1]}"))
        return original(self, *args)

    setattr(socket.socket, method, send)


def _guarded_look_up(original: Callable[..., Any], addresses_in: Callable[[Any], list[str]]) -> Callable[..., Any]:
    def look_up(host: str | bytes | None, *args: Any, **kwargs: Any) -> Any:
        name = os.fsdecode(host or "")
        if LOOPBACK.fullmatch(name) or _is_address(name):
            return original(host, *args, **kwargs)
        if is_detoured(name):
            # A public address, since careful clients refuse a private one. No packet is ever sent to it.
            made_up = f"93.184.{len(_made_up_addresses) // 250}.{len(_made_up_addresses) % 250 + 1}"
            return original(_made_up_addresses.setdefault(name, made_up), *args, **kwargs)
        if not _may_reach(name, None):
            raise socket.gaierror(socket.EAI_NONAME, refusal(name))
        answer = original(host, *args, **kwargs)
        for address in addresses_in(answer):
            _names_by_address.setdefault(address, set()).add(name)
        return answer

    return look_up


def _guarded_reverse(original: Callable[[str], Any]) -> Callable[[str], Any]:
    def reverse(address: str) -> Any:
        if not LOOPBACK.fullmatch(address):
            raise socket.herror(1, "dispatch-probe looks up no name for an address")
        return original(address)

    return reverse


def _name_of(address: str) -> str:
    return next((name for name, made_up in _made_up_addresses.items() if made_up == address), address)


def _may_reach(host: str, port: int | None) -> bool:
    if _canonical(host) == "localhost" and _is_own_port(port):
        return True
    reachable = options["ownHosts"] + options["allowedHosts"]
    return any(_allows(reachable, name, port) for name in {host, *_names_by_address.get(host, [])})


def _is_own_port(port: int | None) -> bool:
    tests = options.get("testPorts")
    if tests == "kernel" or port in _listening:
        return True
    return tests is not None and os.path.exists(tests["file"]) and port in json.loads(Path(tests["file"]).read_bytes())


def _goes_to_stand_in(host: str, port: int | None) -> bool:
    return bool(options["standIn"]) and not _may_reach(host, port) and plugin_at_work() is not None


def _claim(host: str, port: int | None) -> int | None:
    return next((claim["port"] for claim in options["claims"] if _allows(claim["hosts"], host, port)), None)


def _allows(entries: list[str], host: str, port: int | None) -> bool:
    """Entries are `host`, `host:port`, `*.domain` or `*`, as in the settings."""
    for entry in entries:
        parts = None if _is_address(entry) else re.fullmatch(r"(.*):(\d+)", entry)
        allowed, wanted = _canonical(parts[1] if parts else entry), _canonical(host)
        matches = wanted.endswith(allowed[1:]) if re.match(r"\*(\.|$)", allowed) else wanted == allowed
        if matches and (not parts or port is None or int(parts[2]) == port):
            return True
    return False


def _canonical(host: str) -> str:
    plain = host.lower().strip("[]").rstrip(".")
    return "localhost" if LOOPBACK.fullmatch(plain) else plain


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
