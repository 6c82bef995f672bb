import dataclasses
import functools
import json
import time
from pathlib import Path
from typing import Literal

from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter


def spec(execute, *names, **more):
    parameters = [Parameter(name, "string", required=True) for name in names]
    given = {"name": execute.__name__, "block_types": [execute.__name__], "parameters": parameters, **more}
    return ToolSpec(desc="A specimen", execute=execute, **given)


def say(text):
    return Message("system", text)


def takes_either(code, args, kwargs, confirm=None):
    return say(f"Got {code or kwargs['text']}")


def many_messages(code, args, kwargs):
    yield say(f"Got {code or kwargs['text']}")
    yield say("Done.")


def takes_nothing(code, args, kwargs):
    return say(f"It is {time.time()}.")


def hands_all_on(*given):
    return _think(*given)


def _think(code, args, kwargs):
    return say("Noted.")


def header_only(code, args, kwargs):
    words = " ".join(args).split() if args else [kwargs["origin"], kwargs["goal"]]
    return say(f"From {words[0]} to {words[1]}")


def json_body(code, args, kwargs):
    given = kwargs or json.loads(code)
    return say(f"{given['title']} for {given['owner']}")


def body_first(code, args, kwargs):
    text = code or kwargs["text"]
    language = args[0] if args else kwargs["language"]
    return say(f"{text} in {language}")


def quotes_a_call(code, args, kwargs):
    return say("Write:\n```quotes_a_call\n\n```\nor <tool-use><quotes_a_call></quotes_a_call></tool-use>")


def expects_an_error(code, args, kwargs):
    try:
        return say({}["cached"])
    except KeyError:
        return say("Computed anew.")


def declines(code, args, kwargs):
    raise RuntimeError("TypeError: 'NoneType' object is only quoted here")


def started_late(code, args, kwargs):
    return say("Started.")


def with_one_input(handler):
    @functools.wraps(handler)
    def execute(code, args, kwargs):
        return handler(code or kwargs["text"], args, None)

    return execute


@with_one_input
def decorated(code, args, kwargs):
    return say(f"Got {code}")


def reports_failure() -> dict:
    """Says in a field that it failed."""
    return {"status": "failed"}


def add(first: int, second: int = 2, /, *, mode: Literal["sum"] = "sum") -> int:
    """Adds two numbers."""
    return first + second


async def name_of(path: Path) -> str:
    """Gives a file's name."""
    return path.name


def keeps_each_once(code, args, kwargs):
    Path("latest.json").write_text(json.dumps([kwargs["text"] if kwargs else code, time.time()]))
    return say("Kept.")


def remember(fact: str) -> None:
    """Keeps a fact."""
    Path("fact.txt").write_text(fact)


def backs_off() -> str:
    """Tries again after a minute."""
    try:
        raise ConnectionError("Not yet.")
    except ConnectionError:
        time.sleep(60)
    return "Ready."


def needs_an_object(message: Message) -> str:
    """Takes what no JSON can give."""
    return message.content


a = spec(takes_either, "text")
b = spec(many_messages, "text")
c = spec(takes_nothing, disabled_by_default=True)
d = spec(hands_all_on)
e = spec(header_only, "origin", "goal")
f = spec(json_body, "title", "owner", examples='```json_body\n{"title": "Roof", "owner": "Ada"}\n```')
g = spec(body_first, "text", "language", block_types=["translate", "tr"])
h = spec(quotes_a_call)
i = spec(expects_an_error)
j = spec(declines)
k = ToolSpec(
    name="started_late",
    desc="A specimen",
    block_types=["started_late"],
    init=lambda: dataclasses.replace(k, execute=started_late),
)
m = ToolSpec(
    name="helpers", desc="A specimen", functions=[add, name_of, remember, backs_off, needs_an_object, reports_failure]
)
n = spec(takes_nothing, name="elsewhere", block_types=["elsewhere"], available=False)
p = spec(decorated, "text")
o = ToolSpec(name="only_commands", desc="A specimen", commands={"specimen": lambda context: [say("Here.")]})
q = spec(keeps_each_once, "text")
