"""The tools that a plugin's source defines, whether or not gptme ever imports their files."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .channel import Json
from .work import Plugin

NOT_SHIPPED = re.compile(
    r"(^|/)(tests?|examples?|docs?|scripts|build|dist|test_[^/]*|[^/]*_test\.py|conftest\.py)(/|$)"
)
WAYS_TO_RUN = {"execute", "functions", "init", None}


def definitions_in(plugin: Plugin) -> Iterator[Json]:
    imported = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    for path in sorted(Path(plugin.root).rglob("*.py")):
        file = os.path.relpath(path, plugin.root)
        try:
            source = b"" if NOT_SHIPPED.search(file) else path.read_bytes()
            tree = ast.parse(source if b"ToolSpec" in source else "")
        except (OSError, SyntaxError, ValueError):
            continue
        at_top = {id(getattr(statement, "value", None)) for statement in tree.body}
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and (name := _name_of_tool(node)):
                place = {"file": file, "line": node.lineno}
                yield {"name": name, "at": place, "isAtTop": id(node) in at_top, "wasImported": str(path) in imported}


def _name_of_tool(call: ast.Call) -> str | None:
    """Only a spec with something to call is a tool. One with hooks or commands alone is not."""
    if ast.unparse(call.func).split(".")[-1] != "ToolSpec":
        return None
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    name = keywords.get("name") or next(iter(call.args), None)
    ways = WAYS_TO_RUN - {"init"} if "hooks" in keywords or "commands" in keywords else WAYS_TO_RUN
    return str(name.value) if isinstance(name, ast.Constant) and ways & keywords.keys() else None
