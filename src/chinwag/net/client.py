"""Requests to addresses that the owner configured. They may be private; redirects are not followed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp

from chinwag.core.errors import ChinwagError

MOST_BYTES = 2 * 1024 * 1024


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
        # The callers bound both the number of requests and their time.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "chinwag"},
        )

    async def post(self, url: str, body: Any, headers: Mapping[str, str]) -> Response:
        headers = {"Content-Type": "application/json", **headers}
        try:
            async with self._session.post(
                url, data=json.dumps(body).encode(), headers=headers, allow_redirects=False
            ) as response:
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
