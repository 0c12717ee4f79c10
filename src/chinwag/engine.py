"""Builds the parts and owns their life: the one door for a host. It lives on one asyncio loop."""

import asyncio
import os
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from chinwag.core.clock import Clock
from chinwag.core.errors import ChinwagError
from chinwag.core.host import Host
from chinwag.core.logs import begin_request, fields, log
from chinwag.core.secrets import Secrets
from chinwag.features import FEATURES
from chinwag.models import prices
from chinwag.models.gateway import Gateway
from chinwag.models.messages import Tokens
from chinwag.models.providers import KEY_VARIABLES, OPENAI, Model
from chinwag.net.client import Http
from chinwag.routing import Notice, Overheard, Request, Work
from chinwag.store.database import Database, DatabaseError, database_path
from chinwag.store.threads import Threads
from chinwag.turn.admission import Admission
from chinwag.turn.call import Call, Parts
from chinwag.turn.context import Context
from chinwag.turn.feature import WrongArguments
from chinwag.turn.limits import Denied
from chinwag.turn.outbox import Outbox

SASL_PASSWORD = "CHINWAG_SASL_PASSWORD"
SWEEP_SECONDS = 60


def environment_secrets() -> Secrets:
    return Secrets(
        os.environ, KEY_VARIABLES | {SASL_PASSWORD, "BRAVE_API_KEY", "DATAMUSE_API_KEY", "OPENWEATHERMAP_API_KEY"}
    )


class Engine:
    """Use it as an asynchronous context manager."""

    def __init__(self, host: Host, clock: Clock | None = None) -> None:
        clock = clock or Clock()
        file = host.data_folder / Path(host.get(database_path) or "chinwag.db").expanduser()
        database = Database(file)
        database.open()
        self._http = Http()
        self._threads = Threads(database)
        self._admission = Admission(host, clock)
        self._working: set[asyncio.Task[None]] = set()
        self.parts = Parts(
            host,
            clock,
            database,
            Gateway(host, self._http, database, clock),
            Context(host, self._threads, clock),
            Outbox(host, environment_secrets(), clock),
            self._http,
            FEATURES,
        )

    async def __aenter__(self) -> "Engine":
        await self._threads.load()
        await self._threads.sweep(self.parts.clock.now())
        chores = [
            asyncio.to_thread(_warm_up),
            self._sweep(),
            *(work(self.parts) for feature in FEATURES for work in feature.hooks.backgrounds),
        ]
        self._chores = [asyncio.create_task(chore) for chore in chores]
        for chore in self._chores:
            chore.add_done_callback(_log_crash)
        return self

    async def __aexit__(self, *_: object) -> None:
        tasks = [*self._chores, *self._working]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await self.parts.close_shared()
        await self.parts.gateway.close()
        await self._http.close()
        self.parts.database.close()

    def take(self, work: Work) -> None:
        """Starts the work and returns."""
        match work:
            case Request():
                self._spawn(self._serve(work))
            case Notice(line, text):
                self.parts.outbox.say(line, text)
            case Overheard(line):
                self.parts.context.overhear(line)

    async def respond(self, request: Request) -> str | None:
        """The reply's text, not yet sent. Raises `ChinwagError`."""
        line, command = request.line, request.command
        begin_request()
        log.info(
            "request %s",
            fields(command=command.name, nick=line.person.nick, channel=line.place.key or "private"),
        )
        name = f"{command.plugin.lower()}.{command.name}"
        standing = await self._admission.admit(line, name, command.capability, command.bucket)
        try:
            return await command.run(Call(line, self.parts, standing), request.arguments)
        except WrongArguments:
            raise ChinwagError(f"Usage: {command.name} {command.syntax}") from None

    async def idle(self) -> None:
        """Returns once every request taken so far is answered and stored."""
        while self._working:
            await asyncio.wait(self._working)
        await self.parts.database.run(lambda _: None)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._working.add(task)
        task.add_done_callback(self._working.discard)

    async def _serve(self, request: Request) -> None:
        try:
            text = await self.respond(request)
        except asyncio.CancelledError:
            self.parts.outbox.say(request.line, "I was stopped before I could answer. Please ask again.")
            raise
        except Denied as denial:
            text = str(denial) if self._admission.should_tell(request.line, denial) else None
        except ChinwagError as error:
            log.warning("%s failed: %s", request.command.name, error)
            text = str(error)
        except Exception:
            log.exception("%s failed", request.command.name)
            text = "Something went wrong on my side; the bot's log has the details."
        if text:
            self.parts.outbox.say(request.line, text)

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            try:
                await self._threads.sweep(self.parts.clock.now())
            except DatabaseError as error:
                log.error("Old context was not deleted: %s", error)


def _warm_up() -> None:
    """A second of imports, which the first people to ask would otherwise wait for."""
    for feature in FEATURES:
        for tool in feature.tools:
            _ = tool.spec  # Made on first use, and kept.
    prices.cost(Model(OPENAI, "gpt-4o"), Tokens(), ())


def _log_crash(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("Background work has stopped", exc_info=error)
