"""Sets the clock ahead while a call runs, which shows what depends on the time."""

import datetime
import time
from typing import Any

from .work import turn


def shift(seconds: float) -> None:
    real_time, real_datetime = time.time, datetime.datetime
    # `date.today` asks `time.time`, and `datetime.now` does not.
    time.time = lambda: real_time() + (seconds if turn.call else 0)

    class LikeOriginal(type):
        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, real_datetime)

    def now(cls: Any, tz: Any = None) -> Any:
        return cls.fromtimestamp(time.time(), tz)

    members = {"now": classmethod(now), "utcnow": classmethod(lambda cls: cls.utcfromtimestamp(time.time()))}
    datetime.datetime = LikeOriginal("datetime", (real_datetime,), members)  # type: ignore[misc,assignment]
