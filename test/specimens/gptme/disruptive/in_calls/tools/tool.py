import sys
import threading

from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter


def spec(execute, *names, **more):
    parameters = [Parameter(name, "string", required=True) for name in names]
    given = {"name": execute.__name__, "block_types": [execute.__name__], "parameters": parameters, **more}
    return ToolSpec(desc="A specimen", execute=execute, **given)


def say(text):
    return Message("system", text)


def hangs(code, args, kwargs):
    threading.Event().wait()


def exits(code, args, kwargs):
    sys.exit(0)


def returns_a_string(code, args, kwargs):
    return "Not a message."


def returns_a_list(code, args, kwargs):
    return [say("One."), say("Two.")]


async def is_async(code, args, kwargs):
    return say("Never awaited.")


def bystander(code, args, kwargs):
    return say("Still here.")


a = spec(hangs)
b = spec(exits)
c = spec(returns_a_string)
d = spec(returns_a_list)
e = spec(is_async)
f = spec(bystander)
