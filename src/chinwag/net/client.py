"""Requests to addresses that the owner configured. They may be private; redirects are not followed."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp

from chinwag.core.errors import ChinwagError

MOST_BYTES = 2 * 1024 * 1024
DEADLINE = 10.0


class Unreachable(ChinwagError):
    pass


class TooLarge(ChinwagError):
    pass


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Http:
    def __init__(self) -> None:
        # The callers bound the number of requests.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "chinwag"},
        )

    async def get(
        self,
        url: str,
        params: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = DEADLINE,
    ) -> Response:
        return await self._request("GET", url, timeout, params=params, headers=headers)

    async def post(
        self, url: str, body: Any, headers: Mapping[str, str] | None = None, timeout: float | None = DEADLINE
    ) -> Response:
        """`body` is sent as JSON."""
        headers = {"Content-Type": "application/json", **(headers or {})}
        return await self._request("POST", url, timeout, data=json.dumps(body).encode(), headers=headers)

    async def _request(self, method: str, url: str, timeout: float | None, **options: Any) -> Response:
        try:
            async with (
                asyncio.timeout(timeout),
                self._session.request(method, url, allow_redirects=False, **options) as response,
            ):
                received = bytearray()
                async for chunk in response.content.iter_any():
                    received += chunk
                    if len(received) > MOST_BYTES:
                        raise TooLarge("The reply is larger than 2 MiB.")
                return Response(response.status, response.headers, bytes(received))
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(f"{type(error).__name__}: {error}") from error

    async def close(self) -> None:
        await self._session.close()
