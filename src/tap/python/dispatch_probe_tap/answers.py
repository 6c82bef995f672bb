"""What the stand-in answers. It learns from each attempt at a call what the next should get."""

import json
import re
import uuid
from dataclasses import dataclass, field
from typing import Any

from .channel import Json, options
from .shapes import LIST, OBJECT, Reading, Shape, growing
from .work import turn

Answer = tuple[int, list[tuple[str, str]], bytes]

PAGE = "<!doctype html><html><title>Stand-in</title><body><p>This page stands in for the service.</p></body></html>"
# The later ones are for a tool that gives up on an answer without reading it as JSON.
MEDIA = [(200, "application/json"), (200, "text/html; charset=utf-8"), (201, "application/json"), (204, "text/plain")]
# A tool that polls or pages past this is stopped with an error.
MAX_REPEATS = 12


@dataclass(eq=False)
class Route:
    shape: Shape
    medium: int = 0


@dataclass
class Attempt:
    asked: list[tuple[Route, Json]] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    shapes_by_text: dict[str, Shape] = field(default_factory=dict)


_routes: dict[str, Route] = {}
_attempts: dict[str, Attempt] = {}


def begin_attempt() -> None:
    if turn.other_answers and (change := _what_to_change()):
        if isinstance(change, Route):
            change.medium += 1
        elif isinstance(change, Shape):
            change.try_next_guess()
    _attempts[turn.call_key] = Attempt()


def end_attempt() -> bool:
    """Completes each request's record with what was learnt, and tells whether there are other answers to try."""
    for route, request in _attempt().asked:
        if request["standInAnswer"]["contentType"].endswith("json"):
            request["standInAnswer"]["body"] = json.dumps(route.shape.value())
    return _what_to_change() is not None


def answer(request: Json) -> Answer:
    if turn.fails_on == f"{request['method']} {request['url'].split('?')[0]}":
        request["standInAnswer"] = failure = options["failure"]
        return failure["status"], [("content-type", failure["contentType"])], failure["body"].encode()
    # RPC and GraphQL have one path for all, so the words of the body count too.
    words = re.findall(r"(?<![\w-])[A-Za-z_.]+(?![\w-])", request["body"][:2000])
    key = " ".join([turn.call_key, request["method"], request["url"].split("?")[0], *words])
    new_id = options["idStart"] + str(uuid.uuid5(uuid.NAMESPACE_URL, key))[8:]
    route = _routes.setdefault(key, Route(Shape("answer", new_id, [OBJECT, LIST, OBJECT])))
    attempt = _attempt()
    status, content_type = MEDIA[route.medium]
    if sum(asked is route for asked, _ in attempt.asked) >= MAX_REPEATS:
        status, content_type, body = 400, "text/plain", "The stand-in has answered this request too often."
    elif content_type.endswith("json"):
        body = json.dumps(route.shape.value())
        attempt.shapes_by_text[body] = route.shape
    else:
        body = PAGE if status == 200 else ""
    attempt.asked.append((route, request))
    request["standInAnswer"] = {"status": status, "contentType": content_type, "body": body}
    return status, [("content-type", content_type)], body.encode()


def watch_parsing() -> None:
    """Every client ends in this method, `response.json()` included."""
    decode = json.JSONDecoder.decode

    def decode_growing(decoder: json.JSONDecoder, text: str, *args: Any) -> Any:
        shape = _attempt().shapes_by_text.get(text) if turn.call else None
        return growing(shape, _attempt().reading) if shape else decode(decoder, text, *args)

    json.JSONDecoder.decode = decode_growing  # type: ignore[method-assign,assignment]


def _attempt() -> Attempt:
    return _attempts.setdefault(turn.call_key, Attempt())


def _what_to_change() -> Route | Shape | Reading | None:
    """The last thing that the tool looked at is the likeliest reason why it gave up."""
    attempt = _attempt()
    if attempt.reading.was_corrected:
        return attempt.reading
    route = attempt.asked[-1][0] if attempt.asked else None
    if route and route.shape not in attempt.reading.shapes and route.medium < len(MEDIA) - 1:
        return route
    return next((shape for shape in reversed(attempt.reading.shapes) if shape.has_other_guess()), None)
