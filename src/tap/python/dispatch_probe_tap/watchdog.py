"""Tells the kit which plugin holds gptme's one thread outside a call, as a hook that never returns does."""

import sys
import threading
import time
from types import FrameType

from .channel import report
from .work import owner_of, turn

INTERVAL_SECONDS = 1


def start() -> None:
    threading.Thread(target=_watch, args=(threading.get_ident(),), daemon=True).start()


def _watch(thread: int) -> None:
    earlier = None
    while True:
        time.sleep(INTERVAL_SECONDS)
        holder = None if turn.call else _plugin_on(sys._current_frames().get(thread))
        if holder != earlier:
            report("held", plugin=holder)
        earlier = holder


def _plugin_on(frame: FrameType | None) -> str | None:
    while frame:
        plugin = owner_of(frame.f_code.co_filename)
        if plugin and not plugin.is_builtin:
            return plugin.id
        frame = frame.f_back
    return None
