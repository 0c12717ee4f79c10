"""One reply: a connection, an ephemeral thread and a turn, all its own.

The server's warnings name no thread, so a shared connection couldn't tell whose they are.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import chain, repeat

from chinwag.llm.codex import confinement, items
from chinwag.llm.codex.connection import CLOSING_SECONDS, CodexConnection
from chinwag.llm.codex.progress import Progress
from chinwag.llm.failures import MISSHAPEN, Fault
from chinwag.llm.messages import Completion, Json, Prompt, ToolCall
from chinwag.llm.providers import Endpoint

DEFAULT_MODEL = "default"
# Calls made together arrive one by one, and nothing marks the last.
GATHERING_SECONDS = 0.2
_HELLO = {"clientInfo": {"name": "chinwag", "version": version("chinwag")}, "capabilities": {"experimentalApi": True}}
_NOT_RUN = '{"error":"Too many calls at once, so this one did not run."}'


@dataclass(frozen=True)
class Target:
    """The server, model and reasoning effort that a reply comes from."""

    endpoint: Endpoint
    model: str
    effort: str


class CodexTurn:
    """One turn on the server. While it waits for the results of calls, it is the `Completion.native`."""

    def __init__(self, target: Target, prompt: Prompt) -> None:
        self._target = target
        self._prompt = prompt
        self.progress = Progress()
        self._connection = CodexConnection(self.progress.hear)
        self._thread_id = ""
        self._has_turn = False
        self._unanswered: list[Json] = []

    def is_continued_by(self, target: Target, prompt: Prompt) -> bool:
        """Whether the turn is still open, and has been told all of the prompt but its last step."""
        is_open = not self._connection.fault and self.progress.ended is None
        return is_open and target == self._target and replace(prompt, steps=prompt.steps[:-1]) == self._prompt

    async def start(self) -> Completion:
        """Connect and start the turn, and return its first calls or its answer."""
        connection, target = self._connection, self._target
        await connection.open(target.endpoint)
        await connection.request("initialize", _HELLO)
        await connection.send({"method": "initialized"})
        await self._start_thread()
        # The question goes with the history: in a turn's input, `$name` makes the server read that skill's file.
        await self._ask_thread("thread/inject_items", items=items.history(self._prompt))
        self._has_turn = True
        await self._ask_thread("turn/start", input=[], effort=target.effort or None)
        return await self._next()

    async def resume(self, prompt: Prompt) -> Completion:
        """Send the results in the prompt's last step, and return the turn's next calls or its answer."""
        self._prompt = prompt
        # By position, since the loop may change a call's id, and drops the calls beyond its limit.
        for call, text in zip(self._unanswered, chain(prompt.steps[-1].results, repeat(_NOT_RUN)), strict=False):
            result = {"success": True, "contentItems": [{"type": "inputText", "text": text}]}
            await self._connection.send({"id": call["id"], "result": result})
        return await self._next()

    async def end(self) -> None:
        """Interrupt the turn and hang up. Hanging up alone would leave it running, and using the subscription."""
        try:
            with suppress(Fault, TimeoutError, *MISSHAPEN):
                async with asyncio.timeout(CLOSING_SECONDS):
                    if self._has_turn and self.progress.ended is None:
                        await self._connection.until(lambda: self.progress.turn_id)
                        await self._ask_thread("turn/interrupt", turnId=self.progress.turn_id)
                        # The server answers before the turn has stopped.
                        await self._connection.until(lambda: self.progress.ended)
                    if self._thread_id:
                        await self._ask_thread("thread/unsubscribe")
        finally:
            await self._connection.close()

    async def _start_thread(self) -> None:
        config = (await self._connection.request("config/read", {}))["config"]
        settings = {
            **confinement.thread_settings(config.get("mcp_servers") or ()),
            "model": None if self._target.model.lower() == DEFAULT_MODEL else self._target.model,
            "baseInstructions": self._prompt.system,
            "dynamicTools": items.tools(self._prompt),
            # Only these tell when the model has finished a response that holds calls, and what it used.
            "experimentalRawEvents": True,
        }
        started = await self._connection.request("thread/start", settings)
        self._thread_id = started["thread"]["id"]
        confinement.check_thread(started)

    async def _ask_thread(self, method: str, **params: object) -> Json:
        return await self._connection.request(method, {"threadId": self._thread_id, **params})

    async def _next(self) -> Completion:
        progress = self.progress
        await self._connection.until(lambda: progress.needs_us)
        if progress.ended is not None:
            return Completion(progress.answer(), progress.take_tokens())
        await asyncio.sleep(GATHERING_SECONDS)
        self._unanswered = progress.take_calls()
        calls = tuple(self._tool_call(request["params"]) for request in self._unanswered)
        return Completion("", progress.take_tokens(), calls, native=self)

    def _tool_call(self, params: Json) -> ToolCall:
        name = next((tool.name for tool in self._prompt.tools if items.alias(tool.name) == params["tool"]), "")
        return ToolCall(str(params["callId"]), name, params["arguments"])
