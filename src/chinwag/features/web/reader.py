"""Runs `extract.py`. A crafted page can keep a parser busy for minutes, and only a process can be stopped."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from chinwag.core.errors import ChinwagError
from chinwag.core.secrets import SUFFIXES
from chinwag.turn.call import Parts

MOST_AT_ONCE = 2
SECONDS = 15
# By path, since importing it as a module would import every feature first.
_SCRIPT = str(Path(__file__).with_name("extract.py"))


class Reader:
    def __init__(self, _: Parts) -> None:
        self._places = asyncio.Semaphore(MOST_AT_ONCE)
        self._running: set[asyncio.subprocess.Process] = set()

    async def read(self, body: bytes, kind: str, charset: str) -> tuple[str, str]:
        """The title and the text."""
        environment = {name: value for name, value in os.environ.items() if not name.endswith(SUFFIXES)}
        async with self._places:
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", _SCRIPT, kind, charset, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment
            )
            self._running.add(process)
            try:
                with suppress(TimeoutError):
                    output, _ = await asyncio.wait_for(process.communicate(body), SECONDS)
            finally:
                _kill(process)
                await process.communicate()  # Unread output would keep `wait` from returning.
                self._running.discard(process)
        if process.returncode:
            raise ChinwagError("That page takes too much time or memory to read.")
        found = json.loads(output)
        if "error" in found:
            raise ChinwagError(found["error"])
        return found["title"], found["text"]

    async def close(self) -> None:
        for process in list(self._running):
            _kill(process)
            await process.wait()


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
