"""The two kinds of time: the date, which can be stepped, and time that has passed, which can't."""

import asyncio
import math
import time

# The system's monotonic clock may begin at boot. With this added, a default of 0 always means long ago.
_MONOTONIC_OFFSET = 10**9
# Seconds by which `Clock.offset` must move to count as a step of the clock.
SMALLEST_STEP = 2.0
# Seconds for which a step forward must last before data is deleted by the new date.
STEP_DOUBTED_FOR = 86400


class Clock:
    """The time, injected wherever it matters, so that tests can move it instead of sleeping."""

    # For `now_for_deleting`: the offset that it goes by, the last that it saw, and when that one came.
    _believed = _seen = math.inf
    _stepped_at = 0.0

    def now(self) -> float:
        """Returns seconds since the epoch, for dates and for whatever is stored. It may jump either way."""
        return time.time()

    def monotonic(self) -> float:
        """Returns seconds that only move forward, for waits, windows and cooldowns that are kept in memory."""
        return time.monotonic() + _MONOTONIC_OFFSET

    def offset(self) -> float:
        """Returns a number that falls when the date is set back, rises when it is set forward, and else stays."""
        return self.now() - self.monotonic()

    def now_for_deleting(self) -> float:
        """Returns `now`, less any step forward that is under a day old, since a wrong date must not expire data."""
        offset = self.offset()
        if abs(offset - self._seen) > SMALLEST_STEP:
            self._seen, self._stepped_at = offset, self.monotonic()
        if offset < self._believed or self.monotonic() - self._stepped_at >= STEP_DOUBTED_FOR:
            self._believed = offset
        return self.monotonic() + self._believed

    async def sleep(self, seconds: float) -> None:
        """Waits on the monotonic clock."""
        await asyncio.sleep(seconds)
