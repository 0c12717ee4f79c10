"""Runs work that could hold up the bot or exhaust its memory in child processes, which can be stopped."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.core.logs import log

# All that Python needs to start and to find its packages.
INHERITED = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")


class ChildProcesses:
    """Runs a script that limits its own time and memory, and prints a JSON object: its answer, or an `error`.

    It is run by path, since `-m` would import every feature first.
    """

    def __init__(self, script: Path, most_at_once: int, *, if_late: str, if_stopped: str) -> None:
        self._script, self._if_late, self._if_stopped = script, if_late, if_stopped
        self._room = asyncio.Semaphore(most_at_once)
        self._tasks: set[asyncio.Task[dict[str, str]]] = set()

    async def run(self, data: bytes, *arguments: str, seconds: float) -> dict[str, str]:
        """Run the script with `data` as its standard input, and return its answer.

        `seconds` includes the wait in line. An `error` in the answer is raised as a `ChinwagError`.
        """
        task = asyncio.create_task(self._run(data, arguments))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        try:
            return await asyncio.wait_for(task, seconds)
        except TimeoutError:
            raise ServiceError(self._if_late) from None

    async def close(self) -> None:
        """Kill the running processes, and cancel those that wait."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _run(self, data: bytes, arguments: tuple[str, ...]) -> dict[str, str]:
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        async with self._room:
            child = await asyncio.create_subprocess_exec(
                sys.executable, "-P", self._script, *arguments, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment
            )
            try:
                output, _ = await child.communicate(data)
            finally:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.communicate()  # Unread output would keep `wait` from returning.
        if child.returncode:
            log.warning("%s/%s ended with status %d.", *self._script.parts[-2:], child.returncode)
            raise ServiceError(self._if_stopped)
        answer: dict[str, str] = json.loads(output)
        if "error" in answer:
            raise ChinwagError(answer["error"])
        return answer
