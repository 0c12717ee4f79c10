"""`/healthz`. Anybody may ask, so it names nothing, and however many ask, the database has one probe at a time."""

import asyncio
from contextlib import suppress

from aiohttp import web
from sqlalchemy import select

from chinwag.infra.store.database import DatabaseError, WriteFailed
from chinwag.infra.store.tables import jobs
from chinwag.runtime.api.call import Services

PATIENCE_SECONDS = 3
SEARCH_SECONDS = 1


def networks(services: Services) -> list[str]:
    """Those that the bot is connected to now."""
    return sorted(services.host.messenger.networks()) if services.host.messenger else []


async def obstacle_to_saving(services: Services) -> str:
    """Why the bot's changes are being turned down, or empty."""
    try:
        if services.database.trouble:
            await services.database.run(lambda _: None, writes=True)  # It may have passed since the last write.
    except WriteFailed as error:
        return error.cause
    return ""


class Health:
    """There is one: `services.state(Health)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._probe: asyncio.Task[bool] | None = None
        self._ping: asyncio.Task[None] | None = None

    async def serve(self, _: web.Request) -> web.Response:
        database, loop = await asyncio.gather(self._database_answers(), self._loop_turns())
        checks = {"database": database, "irc": loop and bool(networks(self._services))}
        well = all(checks.values())
        return web.json_response(
            {"status": "ok" if well else "failing", **checks},
            status=200 if well else 503,
            headers={"Cache-Control": "no-store"},
        )

    async def close(self) -> None:
        if self._ping:
            self._ping.cancel()
        if self._probe:
            await asyncio.wait([self._probe])

    async def _loop_turns(self) -> bool:
        """The IRC loop has a thread of its own. If that is stuck, the bot still counts as connected."""
        control = self._services.host.control
        if control is None:
            return True
        if not self._ping or self._ping.done():
            self._ping = asyncio.create_task(control.ping())
        done, _ = await asyncio.wait([self._ping], timeout=PATIENCE_SECONDS)
        return bool(done)

    async def _database_answers(self) -> bool:
        if not self._probe or self._probe.done():
            self._probe = asyncio.create_task(self._read())
        probe = self._probe
        await asyncio.wait([probe], timeout=PATIENCE_SECONDS)
        return probe.done() and probe.result()

    async def _read(self) -> bool:
        try:
            await self._services.database.run(lambda db: db.scalar(select(jobs.c.id).limit(1)))
            # A large database takes longer than that. Its verdict then counts for a later probe.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._services.database.search_for_damage(), SEARCH_SECONDS)
            return not self._services.database.damage and not await obstacle_to_saving(self._services)
        except DatabaseError:
            return False
