"""The MCP servers that the owner has defined. Each is started by the first turn that may use it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from chinwag.core.logs import log
from chinwag.features.extensions import definitions
from chinwag.features.extensions.connection import Connection
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.tool import Tool

# OpenAI refuses a request with more than 128 tools, and models choose badly long before that.
MOST_OFFERED_UNASKED = 40
# It gives the same `Tool` as in the last turn, so that what was worked out from that one still holds.
adjusted = lru_cache(512)(replace)


class Servers:
    def __init__(self, services: Services) -> None:
        self._clock = services.clock
        self._text = ""
        self._connections: dict[str, Connection] = {}
        self._closing: list[Connection] = []
        self._unknown: set[str] = set()

    def define(self, text: str) -> None:
        """Stops the servers whose definitions have changed or gone."""
        if text == self._text:
            return
        self._text, defined = text, definitions.parse(text)
        self._closing = [connection for connection in self._closing if connection.tasks]
        for name, connection in list(self._connections.items()):
            if defined.get(name) != connection.definition:
                connection.close()
                self._closing.append(self._connections.pop(name))
        for name in defined.keys() - self._connections.keys():
            self._connections[name] = Connection(name, defined[name], self._clock)

    async def tools(self, enabled: Sequence[str], wait: float, timeout: float) -> list[Tool]:
        names = dict.fromkeys(name for word in enabled for name in word.lower().split(",") if name)
        for name in names.keys() - self._connections.keys() - self._unknown:
            self._unknown.add(name)
            log.warning("mcpServersEnabled names %s, which mcpServers doesn't define", name)
        lists = await asyncio.gather(*(self._connections[n].tools(wait) for n in names if n in self._connections))
        tools = (tool for tools in lists for tool in tools)
        return [adjusted(tool, timeout=timeout, default=n < MOST_OFFERED_UNASKED) for n, tool in enumerate(tools)]

    async def close(self) -> None:
        self.define("")
        await asyncio.gather(*(task for connection in self._closing for task in connection.tasks))
