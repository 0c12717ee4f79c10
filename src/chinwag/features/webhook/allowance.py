import math
from collections import deque

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.clock import Clock
from chinwag.features.webhook.refusal import Refusal


class Allowance:
    """So many in any minute, for each key."""

    def __init__(self, clock: Clock, most: int, what: str) -> None:
        self._clock, self._most, self._what = clock, most, what
        self._times: BoundedDict[str, deque[float]] = BoundedDict(1000)

    def check(self, key: str = "") -> None:
        times = self._times.get(key, deque[float]())
        if len(times) == self._most and (wait := times[0] + 60 - self._clock.monotonic()) > 0:
            raise Refusal(429, f"The limit is {self._most} {self._what} a minute.", math.ceil(wait))

    def spend(self, key: str = "") -> None:
        self.check(key)
        times = self._times[key] = self._times.get(key, deque(maxlen=self._most))
        times.append(self._clock.monotonic())
