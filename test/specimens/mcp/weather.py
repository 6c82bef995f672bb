"""A server with no SDK. As one would, its loop turns any error of a tool into a result."""

import json
import os
import sys
from urllib.request import Request, urlopen

KEY = os.environ["WEATHER_API_KEY"]


def forecast(city):
    with urlopen(Request(f"https://weather.example/{city}", headers={"x-key": KEY})) as answer:
        return f"{city}: {json.load(answer)['summary']}"


def crashes(city):
    return capitalise(city)  # noqa: F821


def declines(city):
    raise LookupError(f"There is no station in {city}.") from None


TOOLS = {tool.__name__: tool for tool in (forecast, crashes, declines)}
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def result_of(method, params):
    if method == "initialize":
        return {**params, "capabilities": {"tools": {}}, "serverInfo": {"name": "weather", "version": "1"}}
    if method == "tools/list":
        return {"tools": [{"name": name, "description": "A specimen", "inputSchema": SCHEMA} for name in TOOLS]}
    try:
        return {"content": [{"type": "text", "text": TOOLS[params["name"]](**params["arguments"])}]}
    except Exception as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        result = result_of(message["method"], message.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
