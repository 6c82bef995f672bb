from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter


def spec(execute, *names, **more):
    parameters = [Parameter(name, "string", required=True) for name in names]
    given = {"name": execute.__name__, "block_types": [execute.__name__], "parameters": parameters, **more}
    return ToolSpec(desc="A specimen", execute=execute, **given)


def say(text):
    return Message("system", text)


def crashes(code, args, kwargs):
    yield say("Starting.")
    yield say(missing_name)  # noqa: F821


def hides_a_crash(code, args, kwargs):
    try:
        return say("text".uppercase())
    except Exception as error:
        return say(f"Something went wrong: {error}")


def yields_nothing(code, args, kwargs):
    yield from []


def returns_none(code, args, kwargs):
    say("Forgotten.")


def broken_function(city: str) -> str:
    """Gives the weather."""
    return city.uppercase()


a = spec(crashes)
b = spec(hides_a_crash)
c = spec(yields_nothing)
d = spec(returns_none)
e = ToolSpec(name="functions", desc="A specimen", functions=[broken_function])
