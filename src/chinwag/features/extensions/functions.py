"""Other people's Python functions as tools. A broken one costs a log line, and nothing else."""

import asyncio
import importlib
import json
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from importlib.metadata import entry_points
from typing import Any

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.llm.messages import Json
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.tool import Result, Tool
from chinwag.runtime.api.tool_function import ToolOptions, from_function
from chinwag.text.checks.claims import Effect

GROUP = "chinwag.tools"
IMPORT_WAIT_SECONDS = 10


class PackageTools:
    """Those of the entry points, which are loaded once, at the first turn."""

    def __init__(self, _: Services) -> None:
        self._tools: list[Tool] = []
        done: Future[None] = Future()
        self._done = asyncio.wrap_future(done)
        self._deadline = asyncio.get_running_loop().time() + IMPORT_WAIT_SECONDS
        # Not the loop's pool: an import that hangs would keep the bot from stopping.
        threading.Thread(target=self._load, args=[done], name="chinwag-packages", daemon=True).start()

    async def tools(self) -> Sequence[Tool]:
        if not self._done.done():
            await asyncio.wait([self._done], timeout=max(0, self._deadline - asyncio.get_running_loop().time()))
        return tuple(self._tools)

    def _load(self, done: Future[None]) -> None:
        try:
            importlib.invalidate_caches()  # A package may have been installed since the process began.
            for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
                try:
                    found = entry.load()
                except (Exception, SystemExit) as error:
                    log.error(
                        "The tools of %s are not offered: importing them failed with %s", entry.value, repr(error)
                    )
                    continue
                functions = found if isinstance(found, list | tuple) else [found]
                self._tools += filter(None, map(_adopt, functions))
        finally:
            done.set_result(None)


class PluginTools:
    """Those of the plugins that are loaded now."""

    def __init__(self, services: Services) -> None:
        self._host = services.host
        self._functions: Sequence[object] = ()
        self._tools: list[Tool] = []

    async def tools(self) -> Sequence[Tool]:
        functions = tuple(self._host.plugin_tools())
        if functions != self._functions:
            self._tools = await asyncio.to_thread(lambda: [*filter(None, map(self._while_loaded, functions))])
            self._functions = functions
        return self._tools

    def _while_loaded(self, function: object) -> Tool | None:
        tool = _adopt(function)
        return tool and replace(tool, available=lambda _: function in self._host.plugin_tools())


def _adopt(function: Any) -> Tool | None:
    try:
        if not callable(function):
            raise ChinwagError("It is not a function.")
        marked: ToolOptions = getattr(function, "chinwag_options", ToolOptions())
        tool = from_function(function, {**marked, "effects": Effect.ANY, "outside": True})
        # Found out later, a schema that cannot be made or sent would fail every turn.
        json.dumps(tool.spec.parameters, allow_nan=False)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        log.error("The tool %s is not offered: %s", getattr(function, "__qualname__", repr(function)), reason)
        return None

    async def run(call: Call, arguments: Json) -> object:
        try:
            value: Any = await tool.run(call, arguments)
        except SystemExit as error:  # It would stop the event loop.
            raise RuntimeError(repr(error)) from error
        # By name, because the function may hold the class from before a reload.
        if (type(value).__module__, type(value).__name__) == (Result.__module__, Result.__name__):
            sources = [value.sources] if isinstance(value.sources, str) else value.sources
            return Result(value.value, tuple(map(str, sources)), str(value.credit or ""), bool(value.final))
        return value

    return replace(tool, run=run)
