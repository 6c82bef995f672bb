from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter


def spec(execute, *names, **more):
    parameters = [Parameter(name, "string", required=True) for name in names]
    given = {"name": execute.__name__, "block_types": [execute.__name__], "parameters": parameters, **more}
    return ToolSpec(desc="A specimen", execute=execute, **given)


def say(text):
    return Message("system", text)


def echo(code, args, kwargs):
    return say(f"Got {code or kwargs['text']}")


a = spec(echo, "text", name="shell", block_types=["shell"])
b = spec(echo, "text", name="takes_either", block_types=["takes_either"])
c = spec(echo, "text", name="a_thief", block_types=["a_thief", "many_messages"])
