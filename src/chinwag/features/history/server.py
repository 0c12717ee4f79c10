"""The history service's HTTP side."""

import asyncio
import ipaddress
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import asdict
from datetime import datetime

from aiohttp import web

from chinwag.core.errors import ChinwagError
from chinwag.core.secrets import is_bearer
from chinwag.features.history import protocol
from chinwag.features.history.folder import Folder
from chinwag.features.history.search import Search

TOKEN_VARIABLE = "CHINWAG_HISTORY_TOKEN"
LARGEST_REQUEST = 16 * 1024
# Each may hold two copies of `search.MOST_BYTES`.
SEARCHES_AT_ONCE = 2


@asynccontextmanager
async def serving(folder: Folder, host: str, port: int, token: str, seconds: float) -> AsyncIterator[str]:
    """Gives the base URL. A search stops `seconds` after its request arrives, with what it has found."""
    if not token and not _is_loopback(host):
        raise ChinwagError(f"Anybody who reaches {host or 'this machine'} could read the logs: set {TOKEN_VARIABLE}.")

    async def search(request: web.Request) -> web.Response:
        deadline = time.monotonic() + seconds
        if token and not is_bearer(request.headers.get("Authorization", ""), token.strip()):
            return _error(401, "The bearer token is missing or wrong.", {"WWW-Authenticate": "Bearer"})
        # A web page can point a name of its own at loopback, and then read what is served there.
        if not token and not _is_loopback(request.url.host or ""):
            return _error(403, "Without a token, only requests to localhost or a loopback address are answered.")
        try:
            query = protocol.read_query(await request.read())
        except ValueError as error:
            return _error(400, str(error))
        except web.HTTPRequestEntityTooLarge:
            return _error(413, f"The body may have at most {LARGEST_REQUEST} bytes.")
        work = Search(folder, query, datetime.now().astimezone().date(), lambda: time.monotonic() >= deadline)
        return web.json_response(asdict(await asyncio.wrap_future(threads.submit(work.run))))

    app = web.Application(client_max_size=LARGEST_REQUEST)
    app.router.add_post(protocol.PATH, search)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    with ThreadPoolExecutor(SEARCHES_AT_ONCE, "history") as threads:
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise ChinwagError(f"I can't listen on {host} port {port}: {error.strerror}.") from None
            yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _error(status: int, text: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": text}, status=status, headers=headers)
