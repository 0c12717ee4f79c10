"""Tracks the tasks that work for each person, so that an erasure can stop them before they write anything back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from chinwag.runtime.api.subject import Subject


class TaskRegistry:
    """Knows for whom each task works, and can cancel all the work for one person."""

    def __init__(self) -> None:
        self._tasks: dict[asyncio.Task[Any], tuple[str, str]] = {}
        self._halts: dict[asyncio.Event, Subject] = {}

    def enlist(self, network: str, person: str) -> None:
        """Record that the current task works for that `person_key` until it ends."""
        if task := asyncio.current_task():
            if task not in self._tasks:
                task.add_done_callback(self._tasks.pop)
            self._tasks[task] = network, person

    def halt_of(self, network: str, person: str) -> asyncio.Event | None:
        """Return the event that is set when the person's work may go on, or None if it is not halted."""
        return next((over for over, who in self._halts.items() if who.network == network and who.owns(person)), None)

    @asynccontextmanager
    async def halted(self, subject: Subject) -> AsyncIterator[None]:
        """Cancel the person's other tasks, wait for them to end, and mark their work as halted meanwhile."""
        over = asyncio.Event()
        self._halts[over] = subject
        try:
            while theirs := self._others_of(subject):
                for task in theirs:
                    task.cancel()
                await asyncio.wait(theirs)
            yield
        finally:
            del self._halts[over]
            over.set()

    def _others_of(self, subject: Subject) -> list[asyncio.Task[Any]]:
        return [
            task
            for task, (network, person) in self._tasks.items()
            if network == subject.network and subject.owns(person) and not task.done()
            if task is not asyncio.current_task()
        ]
