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


def late_function() -> str:
    """Answers."""
    return "Here."


a = spec(echo, "text", name="no_block_type", block_types=[])
b = spec(echo, "text", name="with-hyphen", block_types=["with-hyphen"])
c = spec(echo, name="python_type", block_types=["python_type"], parameters=[Parameter("text", "str", required=True)])
d = ToolSpec(name="no_handler", desc="A specimen", block_types=["no_handler"])
e = ToolSpec(name="late", desc="A specimen", functions=[late_function], load_priority=20)
