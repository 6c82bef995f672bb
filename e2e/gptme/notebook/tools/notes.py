import re
from pathlib import Path
from typing import cast

from gptme.message import Message
from gptme.tools import ToolSpec, ToolUse
from gptme.tools.base import Parameter, ToolFormat

FOLDER = Path("notes")


def add_note(code: str | None, args: list[str] | None, kwargs: dict[str, str] | None) -> Message:
    # A native call has only kwargs. Markdown and xml have only args and code.
    title = kwargs.get("title", "") if kwargs else " ".join(args or [])
    text = kwargs.get("text", "") if kwargs else code or ""
    if not re.fullmatch(r"[\w-]+", title):
        raise ValueError("A title has letters, digits, - and _ only.")
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{title}.md").write_text(text.strip())
    return Message("system", f"Saved the note {title}.")


def find_notes(word: str) -> list[str]:
    """Gives the titles of the notes that contain a word."""
    return sorted(note.stem for note in FOLDER.glob("*.md") if word in note.read_text())


def examples(tool_format: str) -> str:
    return ToolUse("note", ["shopping"], "Buy milk.").to_output(cast(ToolFormat, tool_format))


tool = ToolSpec(
    name="note",
    desc="Saves a note under a title.",
    examples=examples,
    execute=add_note,
    functions=[find_notes],
    block_types=["note"],
    parameters=[
        Parameter(name="title", type="string", description="One word to find the note by", required=True),
        Parameter(name="text", type="string", description="What the note says", required=True),
    ],
)
