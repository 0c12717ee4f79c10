"""The embedded model has one processor's worth of time, and people come first."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from chinwag.core.errors import ServiceError
from chinwag.llm.messages import Completion
from chinwag.runtime.api.call import Services

# Seconds. llama.cpp can't be stopped in the middle of reading a prompt, so it is best not begun amid a conversation.
QUIET = 30
MOST_INTERRUPTIONS = 5


class Lull:
    """There is one: `services.state(Lull)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._one_at_a_time = asyncio.Lock()

    async def run(self, ask: Callable[[], Awaitable[Completion]]) -> Completion:
        """Asks once nobody has been waiting for a while. A new question ends the call, which is made again later."""
        async with self._one_at_a_time:
            for _ in range(MOST_INTERRUPTIONS):
                await self._quiet()
                if not (asked := await self._unless_interrupted(ask())).cancelled():
                    completion: Completion = asked.result()
                    return completion
        raise ServiceError("The embedded model was too busy.")

    async def _quiet(self) -> None:
        while True:
            await self._services.conversation_locks.free.wait()
            slept = await self._unless_interrupted(self._services.clock.sleep(QUIET))
            if not slept.cancelled() and self._services.conversation_locks.free.is_set():
                return

    async def _unless_interrupted(self, work: Awaitable[Any]) -> asyncio.Future[Any]:
        tasks = [asyncio.ensure_future(work), asyncio.ensure_future(self._services.conversation_locks.taken.wait())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        return tasks[0]
