from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter


def spec(execute, *names, **more):
    parameters = [Parameter(name, "string", required=True) for name in names]
    given = {"name": execute.__name__, "block_types": [execute.__name__], "parameters": parameters, **more}
    return ToolSpec(desc="A specimen", execute=execute, **given)


def say(text):
    return Message("system", text)


def fourth_argument(code, args, kwargs, confirm):
    return say(f"Got {code or kwargs['text']}")


def only_code(code, args, kwargs):
    return say(f"Got {code}" if code else "There is no input.")


def false_success(code, args, kwargs):
    with open("saved.txt", "a") as file:
        file.write(code or "")
    return say("Saved.")


def through_helper(code, args, kwargs):
    return _greet(code, args, kwargs)


def _greet(code, args, kwargs):
    return say(f"Hello, {code or 'nobody'}.")


def no_parameters(code, args, kwargs):
    text = code or (kwargs or {}).get("text")
    return say(f"Noted: {text}" if text else "There is nothing to note.")


def undocumented(code, args, kwargs):
    return say(f"{len((code or '').split())} words")


def only_kwargs(code, args, kwargs):
    return say(f"Got {kwargs.get('text')}")


def only_kwargs_quietly(code, args, kwargs):
    return say(f"Got {(kwargs or {}).get('text', 'nothing')}")


def loses_the_body(code, args, kwargs):
    title = args[0] if args else kwargs["title"]
    return say(f"{title}: {code}" if code else f"{title} is empty.")


def other_names(code, args, kwargs):
    return say(f"Got {code or kwargs.get('query', 'nothing')}")


def two_words(code, args, kwargs):
    if kwargs:
        return say(f"From {kwargs['origin']} to {kwargs['goal']}")
    return say(f"From {args[0]} to {args[1]}" if len(args) > 1 else "Name two places.")


def only_logs_it(code, args, kwargs):
    print(code, args, dict(kwargs or {}))
    return say(f"Saved: {code or ''}")


def unpacks_words(code, args, kwargs):
    origin, goal = args or (kwargs["origin"], kwargs["goal"])
    return say(f"From {origin} to {goal}")


a = spec(fourth_argument, "text")
b = spec(only_code, "text")
c = spec(false_success, "text")
d = spec(through_helper, "person")
e = spec(no_parameters, examples="```no_parameters\nBuy milk\n```")
f = spec(undocumented)
g = spec(only_kwargs, "text")
h = spec(only_kwargs_quietly, "text")
i = spec(loses_the_body, "title", "text")
j = spec(other_names, "text")
k = spec(two_words, "origin", "goal")
m = spec(only_logs_it, "text")
n = spec(unpacks_words, "origin", "goal")
