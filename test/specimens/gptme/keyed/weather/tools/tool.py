import asyncio
import json
import os
import socket
import subprocess
import sys
import urllib.request

import httpx
import requests
from gptme.tools import ToolSpec

URL = "https://api.weather.example/v1"


def by_requests(city: str) -> str:
    """Gives the forecast."""
    answer = requests.get(f"{URL}/forecast", params={"city": city, "key": os.environ["WEATHER_API_KEY"]}).json()
    if answer["status"] != "fine":
        raise RuntimeError("The service is down.")
    return ", ".join(f"{day['name'].upper()} {day['main']['heat']:.1f}" for day in answer["days"])


def by_urllib(city: str) -> str:
    """Gives the alerts."""
    with urllib.request.urlopen(f"{URL}/alerts", json.dumps({"city": city}).encode()) as response:
        return json.load(response)[0]["title"]


def by_async_httpx(city: str) -> str:
    """Gives the wind."""

    async def ask():
        async with httpx.AsyncClient() as client:
            return (await client.get(f"{URL}/wind/{city}")).json()["summary"]

    return asyncio.run(ask())


def breaks_after_the_answer(city: str) -> str:
    """Gives the tide."""
    summary = requests.get(f"{URL}/tide/{city}").json()["summary"]
    return shorten(summary)  # noqa: F821


def by_another_protocol() -> str:
    """Reads a greeting."""
    with socket.create_connection(("db.weather.example", 5432)) as connection:
        if not connection.recv(10):
            raise ConnectionError("No greeting.")
    return "Connected."


def by_a_program() -> str:
    """Runs a program."""
    return subprocess.run(["uname"], capture_output=True, text=True).stdout


def by_a_python_child() -> str:
    """Looks a name up in another process."""
    code = "import socket; socket.getaddrinfo('child.weather.example', 80)"
    return subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True).stderr.splitlines()[-1]


def surroundings() -> str:
    """Tells what it can see of the user."""
    return json.dumps({"home": os.environ["HOME"], "names": sorted(os.environ)})


tool = ToolSpec(
    name="weather",
    desc="A specimen",
    available=lambda: bool(os.environ.get("WEATHER_API_KEY")),
    functions=[
        by_requests,
        by_urllib,
        by_async_httpx,
        breaks_after_the_answer,
        by_another_protocol,
        by_a_program,
        by_a_python_child,
        surroundings,
    ],
)
