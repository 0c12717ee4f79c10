"""A process for each sum, so that no sum can hold up the bot or exhaust its memory."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.turn.call import Parts

# By path: `-m` would import every feature before the first digit was read.
SCRIPT = Path(__file__).with_name("child.py")
MOST_AT_ONCE = 4
# The child limits its own CPU time. This is for the wait in line, and a machine too busy to run it.
DEADLINE = 15
# All that Python needs to start and to find its packages.
INHERITED = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")


class Children:
    def __init__(self, _: Parts) -> None:
        self._room = asyncio.Semaphore(MOST_AT_ONCE)
        self._sums: set[asyncio.Task[str]] = set()

    async def evaluate(self, source: str) -> str:
        """The value of what `notation.translate` wrote, as text."""
        task = asyncio.create_task(self._run(source))
        self._sums.add(task)
        task.add_done_callback(self._sums.discard)
        try:
            return await asyncio.wait_for(task, DEADLINE)
        except TimeoutError:
            raise ChinwagError("The calculator is too busy. Try again in a moment.") from None

    async def close(self) -> None:
        for task in self._sums:
            task.cancel()
        await asyncio.gather(*self._sums, return_exceptions=True)

    async def _run(self, source: str) -> str:
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        async with self._room:
            child = await asyncio.create_subprocess_exec(
                sys.executable, "-P", SCRIPT, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment
            )
            try:
                output, _ = await child.communicate(json.dumps(source).encode())
            finally:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.wait()
        if child.returncode:
            log.warning("The calculator's process ended with status %d.", child.returncode)
            raise ChinwagError("The calculator stopped before it had an answer; the sum may be too much for it.")
        answer: dict[str, str] = json.loads(output)
        if "error" in answer:
            raise ChinwagError(answer["error"])
        return answer["value"]
