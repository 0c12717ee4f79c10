"""JSON-RPC with the app-server, one object to a WebSocket frame."""

import asyncio
import itertools
import json
from collections.abc import Callable
from contextlib import AsyncExitStack

import aiohttp

from chinwag.core.logs import log
from chinwag.llm.failures import MISSHAPEN, Failure, Fault
from chinwag.llm.messages import Json
from chinwag.llm.providers import Endpoint

TOOL_CALL = "item/tool/call"
# The server hangs up on a larger one. It also echoes what it is sent, images included.
LARGEST_FRAME = 16 * 1024 * 1024
CLOSING_SECONDS = 2.0

_DENIED = {"decision": {"denied": {"rejection": "Not allowed."}}}
_REFUSALS: dict[str, Json] = {
    "item/commandExecution/requestApproval": {"decision": "decline"},
    "item/fileChange/requestApproval": {"decision": "decline"},
    "item/permissions/requestApproval": {"permissions": {}},
    "mcpServer/elicitation/request": {"action": "decline"},
    "applyPatchApproval": _DENIED,
    "execCommandApproval": _DENIED,
}


class CodexConnection:
    """One WebSocket to the server. Its methods raise `Fault`.

    `listener` gets the notifications and the calls to our tools. Whatever else the server asks for is refused.
    """

    def __init__(self, listener: Callable[[Json], None]) -> None:
        self._listener = listener
        self._stack = AsyncExitStack()
        self._ids = itertools.count(1)
        self._responses: dict[int, Json] = {}
        self._news = asyncio.Event()
        self.fault: Fault | None = None

    async def open(self, endpoint: Endpoint) -> None:
        """Connect, and start reading the server's messages."""
        session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), middlewares=[_check_upgrade])
        await self._stack.enter_async_context(session)
        try:
            self._socket = await session.ws_connect(
                endpoint.base,
                headers={"Authorization": f"Bearer {endpoint.key}"},
                max_msg_size=2 * LARGEST_FRAME,
                timeout=aiohttp.ClientWSTimeout(ws_close=CLOSING_SECONDS),
            )
        except (aiohttp.ClientError, OSError) as error:
            raise Fault(Failure.UNREACHABLE, f"{type(error).__name__}: {error}") from None
        self._stack.push_async_callback(self._hang_up, asyncio.create_task(self._read()))

    async def close(self) -> None:
        """Stop reading and hang up."""
        await self._stack.aclose()

    async def send(self, message: Json) -> None:
        """Send one message."""
        # Half a surrogate pair is not text to the server, even escaped.
        frame = json.dumps(message, ensure_ascii=False).encode(errors="replace")
        if len(frame) > LARGEST_FRAME:
            raise Fault(Failure.BAD_REQUEST, "The prompt is larger than the 16 MiB that the server takes")
        try:
            await self._socket.send_frame(frame, aiohttp.WSMsgType.TEXT)
        except (aiohttp.ClientError, OSError) as error:
            raise self.fault or Fault(Failure.UNREACHABLE, f"{type(error).__name__}: {error}") from None

    async def request(self, method: str, params: Json) -> Json:
        """Call a method of the server's, and return its result."""
        id = next(self._ids)
        await self.send({"id": id, "method": method, "params": params})
        await self.until(lambda: id in self._responses)
        response = self._responses.pop(id)
        if "error" in response:
            busy = response["error"]["code"] == -32001
            raise Fault(Failure.UNAVAILABLE if busy else Failure.BAD_REQUEST, f"{method}: {response['error']}")
        return dict(response["result"])

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until the condition holds. It is tried after each message."""
        while not condition():
            if self.fault:
                raise self.fault
            self._news.clear()
            await self._news.wait()

    async def _read(self) -> None:
        try:
            async for frame in self._socket:
                if frame.type is aiohttp.WSMsgType.ERROR:
                    break
                await self._take(json.loads(frame.data))
                self._news.set()
            self.fault = Fault(Failure.UNREACHABLE, f"The connection closed with code {self._socket.close_code}")
        except Fault as fault:
            self.fault = fault
        except MISSHAPEN as error:
            self.fault = Fault(Failure.UNREADABLE, f"{type(error).__name__}: {error}")
        self._news.set()

    async def _take(self, message: Json) -> None:
        # The server numbers its own requests, so only the lack of a method marks a response.
        method = message.get("method")
        if method is None:
            self._responses[message["id"]] = message
        elif method == TOOL_CALL or "id" not in message:
            self._listener(message)
        else:
            log.warning("Declined the codex server's request %r", method)
            if method in _REFUSALS:
                await self.send({"id": message["id"], "result": _REFUSALS[method]})
            else:
                await self.send({"id": message["id"], "error": {"code": -32601, "message": "Not supported."}})

    async def _hang_up(self, reader: asyncio.Task[None]) -> None:
        reader.cancel()
        await asyncio.wait([reader])
        await self._socket.close()


async def _check_upgrade(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """Refuse any response but an upgrade. Only a middleware can keep `ws_connect` from following a redirect."""
    response = await send(request)
    if response.status == 101:
        return response
    response.close()
    kind = Failure.BAD_TOKEN if response.status in (401, 403) else Failure.UNREACHABLE
    raise Fault(kind, f"HTTP {response.status} instead of a WebSocket")
