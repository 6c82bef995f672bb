"""Tells the kit which plugin holds gptme's one thread outside a call, as a hook that never returns does."""

import sys
import threading
import time

from .channel import report
from .work import plugin_on, turn

INTERVAL_SECONDS = 1


def start() -> None:
    threading.Thread(target=_watch, args=(threading.get_ident(),), daemon=True).start()


def _watch(thread: int) -> None:
    earlier = None
    while True:
        time.sleep(INTERVAL_SECONDS)
        frame = sys._current_frames().get(thread)
        holder = plugin_on(frame) if frame and not turn.call else None
        if holder is not earlier:
            report("held", plugin=holder and holder.id)
        earlier = holder
