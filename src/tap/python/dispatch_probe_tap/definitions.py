"""The tools that a plugin's source defines, whether or not gptme ever imports their files."""

import ast
import os
import re
import runpy
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gptme.tools import ToolSpec

from .channel import Json
from .work import Plugin

NOT_SHIPPED = re.compile(
    r"(^|/)(tests?|examples?|docs?|scripts|build|dist|test_[^/]*|[^/]*_test\.py|conftest\.py)(/|$)"
)
WAYS_TO_RUN = {"execute", "functions", "init", None}


def definitions_in(plugin: Plugin) -> Iterator[Json]:
    loaded = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    imported = {members.get("__file__"): members for members in loaded}
    for path in sorted(Path(plugin.root).rglob("*.py")):
        file = os.path.relpath(path, plugin.root)
        try:
            source = b"" if NOT_SHIPPED.search(file) else path.read_bytes()
            tree = ast.parse(source if b"ToolSpec" in source else "")
        except (OSError, SyntaxError, ValueError):
            continue
        calls = [(node, _name_of_tool(node)) for node in ast.walk(tree) if isinstance(node, ast.Call)]
        found = [(name, node.lineno) for node, name in calls if name]
        members = (imported.get(str(path)) or _members_after_running(path, plugin)) if found else {}
        held = {value.name for value in members.values() if isinstance(value, ToolSpec)}
        for name, line in found:
            place = {"file": file, "line": line}
            yield {"name": name, "at": place, "isHeld": name in held, "wasImported": str(path) in imported}


def _members_after_running(path: Path, plugin: Plugin) -> Json:
    """The source only says where to look. Running a file that gptme passed over shows whether it makes a tool."""
    module = ".".join(path.relative_to(Path(plugin.root).parent).with_suffix("").parts).rpartition("src.")[2]
    with suppress(Exception, SystemExit):
        return runpy.run_path(str(path), run_name=module)
    return {}


def _name_of_tool(call: ast.Call) -> str | None:
    """Only a spec with something to call is a tool. One with hooks or commands alone is not."""
    if ast.unparse(call.func).split(".")[-1] != "ToolSpec":
        return None
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    name = keywords.get("name") or next(iter(call.args), None)
    ways = WAYS_TO_RUN - {"init"} if "hooks" in keywords or "commands" in keywords else WAYS_TO_RUN
    return str(name.value) if isinstance(name, ast.Constant) and ways & keywords.keys() else None
