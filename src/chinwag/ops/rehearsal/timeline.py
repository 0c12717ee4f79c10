"""The log's own clock."""

import asyncio
import selectors
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

from chinwag.core.clock import Clock
from chinwag.infra.logfiles import LogEntry


class _Skipper(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout:
            self.now += timeout + 1e-6  # Rounding must not leave it just short of the timer.
        return super().select(None if timeout is None else 0)


class SkippingLoop(asyncio.SelectorEventLoop):
    """Where another loop would wait for a timer, this one moves its time there."""

    def __init__(self) -> None:
        self._skipper = _Skipper()
        super().__init__(self._skipper)

    def time(self) -> float:
        return self._skipper.now


class LoopClock(Clock):
    def __init__(self, start: float) -> None:
        self._start = start

    def now(self) -> float:
        return self._start + asyncio.get_running_loop().time()

    def monotonic(self) -> float:
        return self.now()


def spread(entries: Iterable[LogEntry]) -> Iterator[tuple[float, LogEntry]]:
    """Each entry with its moment. Those with one timestamp share out its second, or its minute if it has no seconds."""
    seconds_seen = False
    runs = ((at, list(run)) for at, run in groupby(entries, key=lambda entry: entry.at))
    for (at, same), (following, _) in pairwise(chain(runs, [(0.0, list[LogEntry]())])):
        seconds_seen = seconds_seen or bool(at % 60 or following % 60)
        for index, entry in enumerate(same):
            yield at + (1 if seconds_seen else 60) * index / len(same), entry
