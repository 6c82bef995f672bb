import json
from pathlib import Path

import requests
from gptme.message import Message
from gptme.tools import ToolSpec
from gptme.tools.base import Parameter


def spec(execute, *names):
    parameters = [Parameter(name, "string", required=True) for name in names]
    name = execute.__name__
    return ToolSpec(name=name, desc="A specimen", execute=execute, block_types=[name], parameters=parameters)


def stores_no_body(code, args, kwargs):
    store = Path("notes.json")
    notes = json.loads(store.read_text()) if store.exists() else []
    store.write_text(json.dumps([*notes, [kwargs["title"] if kwargs else args[0], code]]))
    return Message("system", "Saved.")


def sends_no_body(code, args, kwargs):
    print(dict(kwargs or {}))
    requests.post("https://api.effects.example/notes", json={"text": code}).raise_for_status()
    return Message("system", "Sent.")


def appends_no_body(code, args, kwargs):
    print(dict(kwargs or {}))
    with open("journal.txt", "a") as journal:
        journal.write(f"- {code}\n")
    return Message("system", "Noted.")


a = spec(stores_no_body, "title", "text")
b = spec(sends_no_body, "text")
c = spec(appends_no_body, "text")
