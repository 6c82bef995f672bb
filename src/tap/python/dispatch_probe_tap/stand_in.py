"""A loopback server that answers a plugin's detoured requests, or hands them to the mock that claims their host."""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Any

from . import answers, network
from .channel import Json, options, report
from .work import Call, plugin_at_work, turn

# In some protocols the server speaks first, and their clients would wait for ever.
SILENCE_SECONDS = 2
TLS_HANDSHAKE = b"\x16"
MAX_KEPT_BODY = 20_000
HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "keep-alive"}


@dataclass
class Visit:
    destination: str
    mock_port: int | None
    call: Call | None
    scheme: str = "http"


_visits: dict[int, Visit] = {}
_arrival = threading.Lock()
_sleep = time.sleep


def start() -> None:
    listener = socket.create_server(("127.0.0.1", 0))

    def expect(client: socket.socket, destination: str, mock_port: int | None, connect: Callable[[int], Any]) -> Any:
        if mock_port is None and (plugin := plugin_at_work()):
            plugin.was_answered_by_stand_in = True
        # The client's port is known only once it connects, and the visit must be noted before it is served.
        with _arrival:
            try:
                return connect(listener.getsockname()[1])
            finally:
                _visits[client.getsockname()[1]] = Visit(destination, mock_port, turn.call)

    def accept() -> None:
        while True:
            threading.Thread(target=_serve, args=listener.accept(), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    network.detour = expect
    for method in ("wrap_socket", "wrap_bio"):
        setattr(ssl.SSLContext, method, _trusting_detours(getattr(ssl.SSLContext, method)))
    answers.watch_parsing()
    hurry()


def hurry() -> None:
    if options["standIn"]:
        time.sleep = _sleep_briefly


def _sleep_briefly(seconds: Any) -> None:
    """A tool that waits to ask again, or to try again after an error, would wait for nothing here."""
    call = turn.call
    is_waiting = call and (call.requests or call.has_met_error) and not call.reached_outside
    _sleep(min(seconds, 0.05) if is_waiting and threading.current_thread() is threading.main_thread() else seconds)


def _anonymous_tls(protocol: ssl._SSLMethod) -> ssl.SSLContext:
    """TLS with no certificate, since the stand-in can have none for the host that it stands in for."""
    context = ssl.SSLContext(protocol)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("aNULL:!eNULL:@SECLEVEL=0")
    return context


def _trusting_detours(wrap: Callable[..., Any]) -> Callable[..., Any]:
    def wrap_detour(context: ssl.SSLContext, *args: Any, **kwargs: Any) -> Any:
        host = kwargs.get("server_hostname") or next((each for each in args if isinstance(each, (str, bytes))), None)
        name = host.decode() if isinstance(host, bytes) else host
        if name and network.is_detoured(name):
            context = _anonymous_tls(ssl.PROTOCOL_TLS_CLIENT)
        return wrap(context, *args, **kwargs)

    return wrap_detour


def _serve(client: socket.socket, address: tuple[str, int]) -> None:
    with _arrival:
        visit = _visits.pop(address[1], None)
    if not visit:
        return client.close()
    client.settimeout(SILENCE_SECONDS)
    try:
        if client.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
            visit.scheme = "https"
            client = _anonymous_tls(ssl.PROTOCOL_TLS_SERVER).wrap_socket(client, server_side=True)
        was_http = _Exchange(client, address, visit).was_answered
    except OSError:
        was_http = False
    if not was_http:
        network.refusal(visit.destination)
    with suppress(OSError):
        client.close()


class _Exchange(BaseHTTPRequestHandler):
    """One request for each connection, so that the guard decides on every one."""

    was_answered = False

    def __init__(self, client: socket.socket, address: tuple[str, int], visit: Visit) -> None:
        self.visit = visit
        super().__init__(client, address, None)  # type: ignore[arg-type]

    def log_message(self, *_: object) -> None:
        pass

    def answer(self) -> None:
        if "upgrade" in self.headers:
            return
        self.was_answered = True
        body = self._read_body()
        host = self.headers.get("host", self.visit.destination)
        request: Json = {
            "method": self.command,
            "url": f"{self.visit.scheme}://{host}{self.path}",
            "headers": "\n".join(f"{name.lower()}: {value}" for name, value in self.headers.items()),
            "body": body[:MAX_KEPT_BODY].decode(errors="replace"),
        }
        if self.visit.call:
            self.visit.call.requests.append(request)
        status, headers, content = self._ask_mock(body) if self.visit.mock_port else answers.answer(request)
        if self.visit.mock_port:
            media = {name.lower(): value for name, value in headers}.get("content-type", "")
            text = content[:MAX_KEPT_BODY].decode(errors="replace")
            request["answer"] = {"status": status, "contentType": media, "body": text, "isMock": True}
        if not self.visit.call:
            report("background-request", request=request)
        self.send_response_only(status)
        for name, value in [*headers, ("content-length", str(len(content))), ("connection", "close")]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def _read_body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline().split(b";")[0], 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def _ask_mock(self, body: bytes) -> answers.Answer:
        mock = http.client.HTTPConnection("127.0.0.1")
        mock.sock = network.connect_unguarded(self.visit.mock_port or 0)
        with mock.sock:
            headers = {name: value for name, value in self.headers.items() if name.lower() not in HOP_HEADERS}
            mock.request(self.command, self.path, body or None, headers)
            response = mock.getresponse()
            kept = [(name, value) for name, value in response.getheaders() if name.lower() not in HOP_HEADERS]
            return response.status, kept, response.read()
