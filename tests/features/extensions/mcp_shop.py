"""A real MCP server. Run as a program, it speaks over stdio."""

import asyncio
import os

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel


class Box(BaseModel):
    label: str
    inside: list["Box"] = []


def shop():
    server = MCPServer("shop", log_level="ERROR")

    @server.tool()
    def add(a: int, b: int = 10) -> int:
        """Adds."""
        return a + b

    @server.tool(name="boxes.count", description="Counts boxes. " * 100)
    def count(box: Box) -> int:
        return 1 + sum(map(count, box.inside))

    @server.tool()
    def refuse() -> str:
        raise ToolError("Sold out.")

    @server.tool()
    def picture() -> Image:
        return Image(data=b"png", format="png")

    @server.tool()
    async def hang() -> str:
        await asyncio.Event().wait()

    @server.tool()
    def variables() -> str:
        return " ".join(os.environ)

    @server.tool()
    def pid() -> int:
        return os.getpid()

    @server.tool()
    def crash() -> str:
        os._exit(1)

    return server


if __name__ == "__main__":
    shop().run()
