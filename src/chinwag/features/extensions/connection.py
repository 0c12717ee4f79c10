"""One MCP server's connection. Turns set it going, but never wait long for it.

A task of its own holds the session, because the SDK must be entered and left in one task.
"""

import asyncio
import importlib
from functools import partial
from typing import TYPE_CHECKING

from chinwag.core.clock import Clock
from chinwag.core.errors import ServiceError
from chinwag.core.extras import install_command
from chinwag.core.logs import log
from chinwag.core.text import one_line
from chinwag.features.extensions import specs
from chinwag.features.extensions.definitions import Definition
from chinwag.llm.messages import Json
from chinwag.runtime.api.call import Call
from chinwag.runtime.api.tool import Tool
from chinwag.text.checks.claims import Effect

if TYPE_CHECKING:
    from chinwag.features.extensions.sdk import CancelScope, Client

LONGEST_DESCRIPTION = 300
# All in seconds. Starting may include a download, as with npx.
START_LIMIT = 60
IDLE_LIMIT = 3600
LIST_LIFE = 60
FIRST_PAUSE, LONGEST_PAUSE = 10, 300


class Connection:
    def __init__(self, name: str, definition: Definition, clock: Clock) -> None:
        self.name, self.definition, self._clock = name, definition, clock
        self._tools: list[Tool] = []
        self._listed: list[tuple[str, str, Json]] = []
        self._client: Client | None = None
        self._scope: CancelScope | None = None
        self.tasks: set[asyncio.Task[None]] = set()
        self._closed = False
        # The attempt to connect or to list that is under way or was last made, and when the next is due.
        self._attempt: asyncio.Future[None] | None = None
        self._began = self._due = 0.0
        self._list_again = asyncio.Event()
        self._pause = 0
        self._complaint = ""

    async def tools(self, wait: float) -> list[Tool]:
        """Waits until at most `wait` seconds after the current attempt began, so a slow one delays few turns."""
        now = self._clock.monotonic()
        if not self._closed and (not self._attempt or (self._attempt.done() and now >= self._due)):
            self._attempt, self._began = asyncio.Future(), now
            if self._client:
                self._list_again.set()
            else:
                self.tasks.add(task := asyncio.create_task(self._hold()))
                task.add_done_callback(self.tasks.discard)
        if self._attempt and not self._attempt.done():
            await asyncio.wait([self._attempt], timeout=max(0, self._began + wait - now))
        return self._tools if self._client else []

    def close(self) -> None:
        """`tasks` end soon after."""
        self._closed = True
        self._drop()

    def _drop(self) -> None:
        """Ends the session, and sets the time of the next. One that worked is replaced at once."""
        if self._scope:
            # Cancelling the task instead could break off the SDK's shutdown, and leave the process running.
            self._scope.cancel()
        self._pause = 0 if self._client else min(max(FIRST_PAUSE, 2 * self._pause), LONGEST_PAUSE)
        self._client = self._scope = None
        self._settle(self._pause)

    def _settle(self, seconds: float) -> None:
        self._due = self._clock.monotonic() + seconds
        if self._attempt and not self._attempt.done():
            self._attempt.set_result(None)

    async def _hold(self) -> None:
        try:
            await asyncio.to_thread(importlib.import_module, f"{__package__}.sdk")
        except Exception as error:
            log.error("MCP needs its SDK, the 'mcp' extra (%s). Run: %s", error, install_command("mcp"))
            self._drop()
            return
        if self._closed:
            return
        from chinwag.features.extensions import sdk

        self._scope = scope = sdk.CancelScope(deadline=sdk.current_time() + START_LIMIT)
        self._complaint, fault = "", f"no answer in {START_LIMIT} seconds"
        try:
            with scope:
                async with sdk.connect(self.definition, self._complain) as client:
                    while True:
                        self._adopt(await sdk.listed(client))
                        self._client, self._list_again = client, asyncio.Event()
                        self._settle(LIST_LIFE)
                        scope.deadline = sdk.current_time() + IDLE_LIMIT
                        await self._list_again.wait()
                        scope.deadline = sdk.current_time() + START_LIMIT
        except Exception as error:
            fault = _first_cause(error)
        if self._scope is scope:  # Otherwise it was dropped on purpose, and a newer session may have begun.
            if not (scope.cancelled_caught and self._attempt and self._attempt.done()):
                self._report(fault)
            self._drop()

    def _complain(self, text: str) -> None:
        self._complaint = (self._complaint + text)[-4096:]

    def _report(self, fault: str) -> None:
        last = self._complaint.strip().rpartition("\n")[2]
        log.warning("The MCP server %s is unavailable: %s%s", self.name, fault, last and f". It last said: {last}")

    def _adopt(self, listed: list[tuple[str, str, Json]]) -> None:
        if listed == self._listed:
            return
        names = specs.names(self.name, [name for name, _, _ in listed])
        self._listed, self._tools = listed, []
        for name, description, schema in listed:
            try:
                parameters = specs.parameters(schema)
            except specs.Unusable as error:
                log.warning("The MCP tool %s is not offered: %s", names[name], str(error))
                continue
            summary = one_line(description, LONGEST_DESCRIPTION) or f"A tool of {self.name}."
            run = partial(self._call, name, parameters.get("required", ()))
            self._tools.append(Tool(names[name], summary, parameters.copy, run, effects=Effect.ANY, untrusted=True))

    async def _call(self, name: str, required: list[str], _: Call, arguments: Json) -> object:
        from chinwag.features.extensions import sdk

        await self.tools(START_LIMIT)  # Reconnects, if an earlier call of this turn found the server gone.
        if not (client := self._client):
            raise ServiceError(f"The MCP server {self.name} is unavailable.")
        # Models write null for an argument that they mean to leave out.
        given = {key: value for key, value in arguments.items() if value is not None or key in required}
        try:
            return await sdk.call(client, name, given)
        except sdk.Lost:
            if self._client is client:
                self._report("the connection was lost")
                self._drop()
            # Not repeated here: the server may have acted before it went.
            raise ServiceError(f"The MCP server {self.name} went away, so the outcome is unknown.") from None


def _first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
