"""The only module that imports the MCP SDK. That takes a second or more, so it is first done on a thread."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TextIO

import httpx2
from anyio import CancelScope, current_time
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.features.extensions.definitions import Definition, Program, Remote
from chinwag.llm.messages import Json

__all__ = ["CancelScope", "Client", "Lost", "call", "connect", "current_time", "listed"]

MOST_TOOLS = 200
MOST_PAGES = 20


class Lost(Exception):
    """The connection is of no more use."""


@asynccontextmanager
async def connect(definition: Definition, complain: Callable[[str], None]) -> AsyncIterator[Client]:
    """`complain` is told what the server says is wrong: its standard error, or an HTTP status."""
    async with AsyncExitStack() as stack:
        match definition:
            case Program((program, *arguments), variables):
                # The SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER.
                environment = {name: _variable(name) for name in variables}
                server = StdioServerParameters(command=program, args=arguments, env=environment)
                transport = stdio_client(server, await stack.enter_async_context(_pipe_to(complain)))
            case Remote(url, token):
                http = await asyncio.to_thread(_http_client, token, complain)  # It reads the certificates from disk.
                transport = streamable_http_client(url, http_client=await stack.enter_async_context(http))
        yield await stack.enter_async_context(Client(transport, cache=None, validate_tool_results=False))


async def listed(client: Client) -> list[tuple[str, str, Json]]:
    """Each tool's name, description and schema."""
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor) or len(tools) >= MOST_TOOLS:
            break
    return [(tool.name, tool.description or tool.title or "", tool.input_schema) for tool in tools[:MOST_TOOLS]]


async def call(client: Client, name: str, arguments: Json) -> object:
    try:
        result = await client.call_tool(name, arguments)
    except (ConnectionClosedError, SessionNotFoundError) as error:
        raise Lost from error
    except MCPError as error:
        raise ServiceError(f"The MCP server refused: {error.message}") from None
    text = "\n".join(map(_text, result.content))
    if result.is_error:
        raise ServiceError(text or "The tool failed, and gave no reason.")
    return text or result.structured_content


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"({block.type} left out: only text can be shown)"


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise ChinwagError(f"{name} is not set in the bot's environment")
    return value


def _http_client(token: str, complain: Callable[[str], None]) -> httpx2.AsyncClient:
    async def note_status(response: httpx2.Response) -> None:
        if response.is_error:
            complain(f"HTTP {response.status_code}\n")

    return httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {_variable(token)}"} if token else {},
        # A stream may be silent for long. Each call has a deadline of its own.
        timeout=httpx2.Timeout(10, read=None),
        event_hooks={"response": [note_status]},
    )


@asynccontextmanager
async def _pipe_to(complain: Callable[[str], None]) -> AsyncIterator[TextIO]:
    # The bot's own standard error would bypass the log's redaction, and a daemon has none.
    class Reader(asyncio.Protocol):
        def data_received(self, data: bytes) -> None:
            complain(data.decode(errors="replace"))

    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as end:
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(Reader, os.fdopen(reading, "rb"))
        try:
            yield end
        finally:
            transport.close()
