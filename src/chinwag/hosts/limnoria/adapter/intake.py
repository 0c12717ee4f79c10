"""Keeps Limnoria's thread from reading far ahead of the engine.

In a flood it holds the interpreter most of the time. Work would pile up in the engine's loop, ahead of the answers from
models, which would then time out. While it waits here, the lines stay in the socket.
"""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from typing import Any

MOST_AHEAD = 50
# Seconds. An engine that has stopped must not stop the answers to PING.
LONGEST_WAIT = 1.0


class Intake:
    """Passes jobs from Limnoria's thread to the engine's loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop, catch_up: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._loop = loop
        self._catch_up = catch_up
        self._handed = 0

    def hand_over(self, job: Callable[[], None]) -> None:
        """Schedule the job, and after every `MOST_AHEAD` of them wait for the engine to catch up."""
        self._loop.call_soon_threadsafe(job)
        self._handed += 1
        if self._handed % MOST_AHEAD == 0:
            wait([asyncio.run_coroutine_threadsafe(self._catch_up(), self._loop)], LONGEST_WAIT)
