"""A stand-in for an outside HTTP service, on loopback."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from aiohttp import web


@dataclass(frozen=True)
class Visit:
    """A request that the service received."""

    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: bytes


class Service:
    """An HTTP server with scripted answers.

    Use it as an asynchronous context manager. A path with no answer gets 404.
    """

    def __init__(self) -> None:
        self.visits: list[Visit] = []
        self._answers: dict[str, Callable[[Visit], Any]] = {}

    async def __aenter__(self) -> Self:
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port: int = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    def answer(self, path: str, body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        """Answer every request for the path with `body`: JSON, or bytes to send as they are."""
        self.answer_with(path, lambda _: response(body, status, headers))

    def answer_with(self, path: str, handler: Callable[[Visit], Any]) -> None:
        """Answer requests for the path with a handler, which returns a `response` and may be async."""
        self._answers[path] = handler

    async def _serve(self, request: web.Request) -> Any:
        self.visits.append(
            visit := Visit(request.method, request.path, request.query, request.headers, await request.read())
        )
        handler = self._answers.get(request.path)
        answer = handler(visit) if handler else response(b"", 404)
        return await answer if inspect.isawaitable(answer) else answer


def response(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    """Return an HTTP response. `body` is JSON, or bytes to send as they are."""
    if isinstance(body, bytes):
        return web.Response(body=body, status=status, headers=headers)
    return web.json_response(body, status=status, headers=headers)
