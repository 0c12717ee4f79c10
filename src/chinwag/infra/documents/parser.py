"""Has documents parsed by `parser_child`, since a crafted or huge one can keep a parser busy for minutes.

`ChildProcesses` starts a process for each job. Starting Python takes longer than parsing a page, so here one process
serves a whole source, and another is started only if a document ends it.
"""

import asyncio
import json
import os
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import Any
from urllib.parse import quote

from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.infra.child_processes import INHERITED
from chinwag.infra.documents import limits
from chinwag.infra.documents.records import Passage, RawDocument


class Parser:
    """Parses one document at a time. It raises `ChinwagError` for a bad one, and `ServiceError` if it was stopped."""

    def __init__(self) -> None:
        self._child: asyncio.subprocess.Process | None = None

    async def passages(self, raw: RawDocument) -> tuple[Passage, ...]:
        """Return a document's passages."""
        found = await self._ask("passages", raw.body, raw.format, raw.charset)
        return tuple(Passage(title, text, _link(raw.url, anchor), page) for title, text, anchor, page in found)

    async def links(self, raw: RawDocument) -> tuple[str, list[str]]:
        """Return a page's `base` address, and the targets of its links."""
        base, targets = await self._ask("links", raw.body, raw.format, raw.charset)
        return base, targets

    async def sitemap(self, body: bytes) -> tuple[list[str], list[str]]:
        """Return the pages and the further sitemaps that a sitemap lists."""
        pages, sitemaps = await self._ask("sitemap", body)
        return pages, sitemaps

    async def aclose(self) -> None:
        """Kill the child process, if there is one."""
        child, self._child = self._child, None
        if child is not None:
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()  # Unread output would keep `wait` from returning.

    async def _ask(self, job: str, body: bytes, format: str = "", charset: str = "") -> Any:
        child = self._child = self._child or await _start()
        assert child.stdin and child.stdout
        try:
            async with asyncio.timeout(limits.PARSER_SECONDS):
                child.stdin.write(json.dumps([job, format, charset, len(body)]).encode() + b"\n" + body)
                await child.stdin.drain()
                size = int(await child.stdout.readuntil())
                answer = json.loads(await child.stdout.readexactly(size))
        except (OSError, asyncio.IncompleteReadError):
            await self.aclose()
            raise ServiceError("It takes too much time or memory to parse.") from None
        if "error" in answer:
            raise ChinwagError(answer["error"])
        return answer["result"]


async def _start() -> asyncio.subprocess.Process:
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # Should a library load NumPy, each thread would count against memory.
    command = (sys.executable, "-P", "-m", "chinwag.infra.documents.parser_child", str(limits.PARSER_CPU_SECONDS))
    return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)


def _link(url: str, anchor: str) -> str:
    if url and anchor:
        return f"{url}#{quote(anchor, safe='=:/', errors='replace')}"
    return url
