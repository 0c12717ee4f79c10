import asyncio
import time


class Clock:
    """The time, injected wherever it matters, so that tests can move it instead of sleeping."""

    def now(self) -> float:
        """Seconds since the epoch."""
        return time.time()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
