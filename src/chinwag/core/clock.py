"""The two kinds of time: the date, which can be stepped, and time that has passed, which can't."""

import asyncio
import time

# The system's monotonic clock may begin at boot. With this added, a default of 0 always means long ago.
_MONOTONIC_OFFSET = 10**9
# Seconds by which `Clock.offset` must move to count as a step of the clock.
SMALLEST_STEP = 2.0


class Clock:
    """The time, injected wherever it matters, so that tests can move it instead of sleeping."""

    def now(self) -> float:
        """Returns seconds since the epoch, for dates and for whatever is stored. It may jump either way."""
        return time.time()

    def monotonic(self) -> float:
        """Returns seconds that only move forward, for waits, windows and cooldowns that are kept in memory."""
        return time.monotonic() + _MONOTONIC_OFFSET

    def offset(self) -> float:
        """Returns a number that falls when the date is set back, rises when it is set forward, and else stays."""
        return self.now() - self.monotonic()

    async def sleep(self, seconds: float) -> None:
        """Waits on the monotonic clock."""
        await asyncio.sleep(seconds)
