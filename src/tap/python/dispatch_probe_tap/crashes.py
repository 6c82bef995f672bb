"""Tells an error that the interpreter raised from one that some code chose to raise, by its class and its frame."""

import ast
import dis
import linecache
import os
import re
from types import TracebackType

from .channel import Json
from .work import Plugin, owner_of

RAISES = {dis.opmap["RAISE_VARARGS"], dis.opmap["RERAISE"]}
WRONG_CALL = re.compile(
    r"missing \d+ required|unexpected keyword argument|takes (from )?\d+.* positional argument|got multiple values"
    r"|'module' object is not callable|^module '[\w.]+' has no attribute"
)
# A comment or a string.
PROSE = re.compile(r"""#.*|("{3}|'{3})(?s:.)*?\1|(["'])(?:\\.|[^\\\n])*?\2""")
LINES_BEFORE = 3
# gptme's helper for handlers turns any error of theirs into a message.
CATCHING_HELPER = "execute_with_confirmation"


def describe(error: BaseException, plugin: Plugin) -> Json | None:
    """The error as a crash, if it is one."""
    steps = _steps_of(error)
    kind = _kind_of(error, plugin) if steps else None
    if not kind or (_was_chosen(steps[-1]) and (_is_in(steps[-1], plugin) or not isinstance(error, ImportError))):
        return None
    own = [step for step in steps if _is_in(step, plugin)]
    crash: Json = {
        "kind": kind,
        "name": type(error).__name__,
        "message": str(error),
        "inOwnCode": bool(own) and (own[-1] is steps[-1] or isinstance(error, ImportError)),
        "escaped": False,
        "code": "",
        "afterRequests": 0,
        "path": [],
    }
    if own:
        file, line = own[-1].tb_frame.f_code.co_filename, own[-1].tb_lineno
        crash["at"] = {"file": os.path.relpath(file, plugin.root), "line": line}
        crash["code"] = _code_up_to(file, line)
        # Keywords that come out of a dictionary are data, and other data might have fitted.
        if "**" in crash["code"].rpartition("\n")[2] and "argument" in str(error):
            crash["kind"] = "wrong-value"
        crash["path"] = _inputs_that_were_none(error, own[-1], crash["code"])
    return crash


def causes_of(error: BaseException | None) -> list[BaseException]:
    """It, and what it was raised from. An error that was being handled counts only if its words were passed on."""
    causes: list[BaseException] = []
    while error and error not in causes:
        causes.append(error)
        context = error.__context__
        error = error.__cause__ or (context if context and str(context) in str(error) else None)
    return causes


def met_catch_all(error: BaseException, plugin: Plugin) -> bool:
    """Whether the plugin's `except` that got the error takes any. Python code expects those that it names."""
    catcher = error.__traceback__
    if not catcher or not (_is_in(catcher, plugin) or catcher.tb_frame.f_code.co_name == CATCHING_HELPER):
        return False
    source = "".join(linecache.getlines(catcher.tb_frame.f_code.co_filename))
    around = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Try) and node.lineno <= catcher.tb_lineno <= (node.body[-1].end_lineno or 0)
    ]
    classes = {each.__name__ for each in type(error).__mro__}
    for handler in (handler for node in reversed(around) for handler in node.handlers):
        named = set(re.findall(r"\w+", ast.unparse(handler.type))) if handler.type else {"BaseException"}
        if named & classes:
            return bool(named & {"Exception", "BaseException"})
    return False


def plugin_behind(error: BaseException) -> Plugin | None:
    owners = [owner_of(step.tb_frame.f_code.co_filename) for step in reversed(_steps_of(error))]
    found = next((owner for owner in owners if owner and not owner.is_builtin), None)
    return found or (plugin_behind(error.__context__) if error.__context__ else None)


def _kind_of(error: BaseException, plugin: Plugin) -> str | None:
    if isinstance(error, ModuleNotFoundError):
        return "missing-module"
    if isinstance(error, (NameError, ImportError, RecursionError)):
        return "wrong-code"
    if isinstance(error, (TypeError, AttributeError)):
        return "wrong-code" if WRONG_CALL.search(str(error)) else "wrong-value"
    if isinstance(error, (LookupError, ZeroDivisionError)) or "values to unpack" in str(error):
        return "wrong-value"
    if isinstance(error, FileNotFoundError):
        return "missing-file" if owner_of(os.path.abspath(str(error.filename))) is plugin else None
    return "unparsable" if isinstance(error, ValueError) else None


def _code_up_to(file: str, line: int) -> str:
    """The last lines up to this one, which no rewording of a comment or a message changes."""
    bare = PROSE.sub(_names_in, "".join(linecache.getlines(file)[:line]))
    return "\n".join([each for each in bare.splitlines() if each.strip()][-1 - LINES_BEFORE :])


def _names_in(prose: re.Match[str]) -> str:
    return prose[0] if re.fullmatch(r"""(["'])[\w.-]+\1""", prose[0]) else "".join(re.findall(r"\{\S*\}", prose[0]))


def _inputs_that_were_none(error: BaseException, step: TracebackType, code: str) -> list[str]:
    words = re.findall(r"\w+", code.rpartition("\n")[2])
    names = [name for name in ("kwargs", "args", "code") if name in words and "NoneType" in str(error)]
    return [name for name in names if step.tb_frame.f_locals.get(name, "") is None][:1]


def _steps_of(error: BaseException) -> list[TracebackType]:
    steps, step = [], error.__traceback__
    while step:
        steps.append(step)
        step = step.tb_next
    return steps


def _is_in(step: TracebackType, plugin: Plugin) -> bool:
    return owner_of(step.tb_frame.f_code.co_filename) is plugin


def _was_chosen(step: TracebackType) -> bool:
    return step.tb_frame.f_code.co_code[step.tb_lasti] in RAISES
