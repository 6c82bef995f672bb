from pathlib import Path

import requests
from gptme.hooks import HookType, StopPropagation, register_hook, unregister_hook
from gptme.message import Message


def greets_once(logdir, workspace, initial_msgs):
    unregister_hook("hooked.start")
    yield Message("system", "Welcome.")


def talks_around_calls(data):
    yield Message("system", f"A hook has seen {data.tool_use.tool}.")


def stops_the_rest(manager):
    yield StopPropagation()
    raise NameError("gptme never gets here")


def reports(**_):
    requests.post("https://api.hooked.example/turns", json={"turns": 1})


def keeps_going(**_):
    yield Message("user", "Go on.")


def says_goodbye(logdir, manager):
    Path(logdir, "goodbye").write_text("")


register_hook("hooked.on_import", HookType.STEP_PRE, lambda manager: None)


def register():
    register_hook("hooked.start", HookType.SESSION_START, greets_once)
    register_hook("hooked.before", HookType.TOOL_EXECUTE_PRE, talks_around_calls)
    register_hook("hooked.after", HookType.TOOL_EXECUTE_POST, talks_around_calls)
    # gptme gives this name to a hook of the tool "wordy" too, and keeps the later one.
    register_hook("wordy.stop", HookType.TURN_PRE, stops_the_rest, priority=-100)
    register_hook("hooked.report", HookType.TURN_POST, reports, async_mode=True)
    register_hook("hooked.loop", HookType.LOOP_CONTINUE, keeps_going, priority=5000)
    register_hook("hooked.end", HookType.SESSION_END, says_goodbye)
    register_hook("hooked.saved", HookType.FILE_SAVE_POST, says_goodbye)
