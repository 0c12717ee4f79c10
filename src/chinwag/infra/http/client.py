"""The bot's HTTP client.

`get`, `post` and `send` are for addresses that the owner set, which may be private. `fetch` is for all others. The two
sides share no connection and no DNS answer. Every request has one deadline and one ceiling on its size.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin

import aiohttp
from yarl import URL

from chinwag.infra.http.errors import Refused, TooLarge, Unreachable
from chinwag.infra.http.guard import Guard
from chinwag.infra.http.urls import checked

__all__ = ["DEADLINE", "MOST_BYTES", "Http", "Refused", "Response", "TooLarge", "Unreachable", "explain"]

MOST_BYTES = 2 * 1024 * 1024
MOST_REDIRECTS = 5
DEADLINE = 10.0
_REDIRECTS = (301, 302, 303, 307, 308)
# Services put keys in headers of any name, so only these go on to another origin.
_HARMLESS_HEADERS = ("accept", "accept-language", "user-agent")
_REASONS = {
    TimeoutError: "The site took too long to answer.",
    aiohttp.ClientConnectorDNSError: "I couldn't find a site of that name.",
    aiohttp.ClientSSLError: "The site's TLS or its certificate is not valid.",
    aiohttp.ClientConnectorError: "I couldn't connect to the site.",
}


@dataclass(frozen=True)
class Response:
    """An HTTP response whose body has been read."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    media_type: str = ""
    charset: str = ""
    redirected: bool = False

    def retry_after(self, now: float) -> float | None:
        """Return the seconds that `Retry-After` asks for, or None if it holds neither a number nor a date."""
        after = self.headers.get("Retry-After", "").strip()
        if re.fullmatch(r"\d+(\.\d+)?", after):
            return float(after)
        try:
            return max(0.0, parsedate_to_datetime(after).timestamp() - now)
        except (ValueError, OverflowError):
            return None


class Http:
    """Makes HTTP requests. They raise `Unreachable` if no response comes, and `TooLarge` if it is too long."""

    def __init__(self) -> None:
        self.guard = Guard()
        # The callers bound the number of requests.
        self._trusted = _session(aiohttp.TCPConnector(limit=0))
        self._guarded = _session(self.guard.connector())

    async def get(
        self,
        url: str,
        params: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = DEADLINE,
    ) -> Response:
        """GET an address that the owner set, and follow redirects.

        The owner did not choose where a redirect to another origin leads, so that must be public.
        """
        async with _within(timeout):
            return await self._follow(self._trusted, URL(url).extend_query(params), headers or {})

    async def post(
        self,
        url: str,
        body: Any,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = DEADLINE,
        most: int = MOST_BYTES,
    ) -> Response:
        """POST `body` as JSON to an address that the owner set. A redirect is returned, not followed."""
        headers = {"Content-Type": "application/json", **(headers or {})}
        return await self.send("POST", url, json.dumps(body).encode(), headers, timeout, most)

    async def send(
        self,
        method: str,
        url: str,
        data: bytes | aiohttp.FormData | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = DEADLINE,
        most: int = MOST_BYTES,
    ) -> Response:
        """Send a request to an address that the owner set. A redirect is returned, not followed."""
        async with (
            _within(timeout),
            self._trusted.request(method, url, data=data, headers=headers, allow_redirects=False) as reply,
        ):
            return await _read(reply, most)

    async def fetch(
        self, url: str, headers: Mapping[str, str] | None = None, timeout: float = DEADLINE, most: int = MOST_BYTES
    ) -> Response:
        """GET an address that a person or a model gave, if it is public.

        The text of its errors is fit for them to read.
        """
        try:
            async with _within(timeout):
                return await self._follow(self._guarded, checked(url), headers or {}, most)
        except Refused:
            raise
        except Unreachable as error:
            raise Unreachable(explain(error)) from error

    async def close(self) -> None:
        """Close every connection, and stop the resolver's threads."""
        await self._trusted.close()
        await self._guarded.close()
        await self.guard.close()

    async def _follow(
        self, session: aiohttp.ClientSession, url: URL, headers: Mapping[str, str], most: int = MOST_BYTES
    ) -> Response:
        for hops in range(MOST_REDIRECTS + 1):
            async with session.get(url, headers=headers, allow_redirects=False) as reply:
                if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                    return await _read(reply, most, redirected=hops > 0)
            location = urljoin(str(url), reply.headers["Location"])
            if not _same_origin(url, URL(location)):
                session = self._guarded
                headers = {name: value for name, value in headers.items() if name.lower() in _HARMLESS_HEADERS}
            url = checked(location) if session is self._guarded else URL(location)
        raise Refused(f"That link redirects more than {MOST_REDIRECTS} times.")


def explain(error: Unreachable) -> str:
    """Return a sentence for people that says why a request failed. It holds no address."""
    if isinstance(error, Refused):
        return str(error)
    reasons = (text for kind, text in _REASONS.items() if isinstance(error.__cause__, kind))
    return next(reasons, "The site's reply was broken.")


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": "chinwag"},
    )


@asynccontextmanager
async def _within(seconds: float | None) -> AsyncIterator[None]:
    try:
        async with nullcontext() if seconds is None else asyncio.timeout(seconds):
            yield
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError, IndexError) as error:
        raise Unreachable(f"{type(error).__name__}: {error}") from error


async def _read(reply: aiohttp.ClientResponse, most: int, redirected: bool = False) -> Response:
    body = bytearray()
    # aiohttp inflates only as fast as we read, so a bomb is dropped once it reaches the ceiling.
    while max(len(body), reply.content_length or 0) <= most:
        chunk = await reply.content.readany()
        if not chunk:
            charset = reply.charset or ""
            return Response(reply.status, reply.headers, bytes(body), reply.content_type, charset, redirected)
        body += chunk
    raise TooLarge(f"The reply is larger than {most / 2**20:.3g} MiB.")


def _same_origin(old: URL, new: URL) -> bool:
    """Return whether a redirect stays with its origin. A host's move from plain HTTP to HTTPS does."""
    before, after = (old.scheme, old.port), (new.scheme, new.port)
    moves_to_https = before == ("http", 80) and after == ("https", 443)
    return old.raw_host == new.raw_host and (before == after or moves_to_https)
