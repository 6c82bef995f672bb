import sys

from gptme.message import Message
from gptme.tools import ToolSpec


def old_arguments(log, workspace, tool_use):
    yield Message("system", "Seen.")


def yields_text(manager):
    yield "Remember this."


async def is_async(message, **_):
    pass


def crashes(context):
    yield Message("system", undefined_name)  # noqa: F821


tool = ToolSpec(
    name="wordy",
    desc="A specimen",
    instructions="Say it again. " * 100,
    block_types=["wordy"],
    execute=lambda code, args, kwargs: Message("system", "Again."),
    hooks={
        "renamed": ("generation_pre", yields_text, 0),
        "old": ("tool.execute.post", old_arguments, 0),
        "text": ("step.pre", yields_text, 0),
        "async": ("generation.post", is_async, 0),
        "stop": ("turn.pre", print, 0),
    },
    commands={"crashes": crashes, "returns_none": print, "prints": crashes, "exits": lambda context: sys.exit(2)},
)
