"""The kit's own gptme tool: the control, the host's hooks as a witness, and the way in for each turn's message."""

import itertools
import json
from collections.abc import Generator
from typing import Any

from gptme.commands import CommandContext
from gptme.hooks import HookType, StopPropagation
from gptme.message import Message
from gptme.tools import ToolSpec, get_tools
from gptme.tools.base import Parameter
from gptme.tools.complete import SessionCompleteException

from .channel import options, receive, report
from .loading import report_loaded
from .work import turn

# Before any other hook, which may stop the rest, and before gptme asks the model whether it has finished.
FIRST = 1_000_000

_histories: dict[str, list[Message]] = {}
_conversation = ""
_prompts: list[Message] = []
_is_ending = False
_turns_since_the_end = itertools.count()


def _echo(code: str | None, args: list[str] | None, kwargs: dict[str, str] | None, *_: object) -> Message:
    return Message("system", json.dumps({"echo": kwargs["echo"] if kwargs else (code or "").strip()}))


def _witness(hook: str) -> Any:
    def fire(*_: Any, **__: Any) -> None:
        if not turn.call:
            report("hook", hook=hook)

    return fire


def _after_turn(*_: Any, **given: Any) -> Generator[Message | StopPropagation, None, None]:
    global _prompts
    _prompts = given["prompt_queue"]
    if not _prompts and not _is_ending:
        _take_order(given["manager"])
    # Only at the end may the plugins' own hooks keep the conversation going, and only once.
    if not _is_ending:
        yield StopPropagation()
    elif next(_turns_since_the_end) > 0:
        raise SessionCompleteException("dispatch-probe is done")


def _after_command(context: CommandContext) -> Generator[Message, None, None]:
    """gptme runs no hook after a command, so this one follows each."""
    context.manager.undo(1, quiet=True)
    _take_order(context.manager)
    if _is_ending:
        _prompts.append(Message("user", "Goodbye."))
    yield from ()


def _take_order(manager: Any) -> None:
    """One process has one log, so each conversation's is put in its place."""
    global _conversation, _is_ending
    messages: list[Message] = list(manager.log.messages)
    if not _histories:
        _histories[""] = messages[: [message.role for message in messages].index("user")]
        report_loaded(get_tools())
    elif _conversation:
        _histories[_conversation] = messages
    turn.call_key = ""
    report("idle", reply=next((message.content for message in reversed(messages) if message.role == "assistant"), ""))

    order = receive()
    _is_ending = "text" not in order
    if _is_ending:
        return
    _conversation = order["conversation"]
    turn.call_key, turn.other_answers, turn.fails_on = order["callKey"], order["otherAnswers"], order.get("failsOn")
    manager.log = list(_histories.get(_conversation, _histories[""]))
    _prompts.append(Message("user", order["text"]))
    if order["text"].startswith("/"):
        _prompts.append(Message("user", f"/{options['controlTool']}"))


def _hook_type(*names: str) -> str:
    """The names changed after 0.31."""
    return str(next(HookType[name].value for name in names if name in HookType.__members__))


tool = ToolSpec(
    name=options["controlTool"],
    desc="Repeats its input.",
    instructions_format={form: f"{options['formMark']}{form}" for form in ("markdown", "xml", "tool")},
    execute=_echo,
    block_types=[options["controlTool"]],
    parameters=[Parameter(name="echo", type="string", description="What to repeat", required=True)],
    hooks={
        "before": (_hook_type("TOOL_EXECUTE_PRE", "TOOL_PRE_EXECUTE"), _witness("before"), FIRST),
        "after": (_hook_type("TOOL_EXECUTE_POST", "TOOL_POST_EXECUTE"), _witness("after"), FIRST),
        "after_turn": (_hook_type("LOOP_CONTINUE"), _after_turn, FIRST),
    },
    commands={options["controlTool"]: _after_command},
)
