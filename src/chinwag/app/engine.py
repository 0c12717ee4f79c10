"""Builds the parts and owns their life: the one door for a host. It lives on one asyncio loop."""

import asyncio
import os
from collections.abc import Sequence

from chinwag.app.router import Corrected, Notice, Overheard, Pasted, Reacted, Request, Work
from chinwag.core import heap
from chinwag.core.clock import Clock
from chinwag.core.host.irc import Deletion, ReplyId
from chinwag.core.host.protocol import Host
from chinwag.core.logs import log
from chinwag.core.secrets import Secrets
from chinwag.features import FEATURES
from chinwag.features.privacy.reapplying import reapply_erasures
from chinwag.infra.child_processes import Children
from chinwag.infra.consent.consent import Consent
from chinwag.infra.http.client import Http
from chinwag.infra.store.configured import open_database
from chinwag.infra.store.conversations import Threads
from chinwag.infra.store.database import Database, DatabaseError
from chinwag.infra.store.ownership import ours
from chinwag.infra.store.tables import context_lines
from chinwag.infra.web.site import RENDER_SCRIPT, Site
from chinwag.llm.billing import prices
from chinwag.llm.gateway import Gateway
from chinwag.llm.messages import Tokens
from chinwag.llm.providers import OPENAI, Model
from chinwag.runtime.api.call import Parts
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.api.hooks import joined
from chinwag.runtime.context.corrections import correct
from chinwag.runtime.context.history import Context
from chinwag.runtime.context.redactions import Redactions
from chinwag.runtime.dispatch.dispatcher import Desk, log_crash
from chinwag.runtime.dispatch.pasted_questions import Questions
from chinwag.runtime.jobs.runner import Jobs
from chinwag.runtime.output.outbox import Outbox
from chinwag.runtime.output.reply_traces import Accounts
from chinwag.text.conversation import corrections
from chinwag.text.conversation.follow_ups import Attention, ignored
from chinwag.text.conversation.heard import Heard, Kind

SASL_PASSWORD = "CHINWAG_SASL_PASSWORD"
SWEEP_SECONDS = 60
WARM_UP_AFTER_SECONDS = 0.25


def environment_secrets() -> Secrets:
    return Secrets(os.environ)


def assemble(
    host: Host,
    clock: Clock,
    database: Database,
    threads: Threads,
    features: Sequence[Feature],
    gateway: type[Gateway],
    renderer: Children | None = None,
) -> Parts:
    """Joins the parts, and starts none. Without a renderer, no pages are made."""
    hooks = joined([feature.hooks for feature in features])

    def tell(heard: Heard) -> None:
        for listener in hooks.listeners:
            try:
                listener(parts, heard)
            except Exception:
                log.exception("%s failed on a line", listener.__module__)

    http, consent = Http(), Consent(host, database, clock)
    attention = Attention(host)
    outbox = Outbox(host, environment_secrets(), clock, consent, attention)
    parts = Parts(
        host,
        clock,
        database,
        gateway(host, http, database, clock, consent),
        Context(host, threads, clock, consent, tell),
        outbox,
        http,
        features,
        hooks,
        attention,
        Site(host, database, clock, renderer, outbox.redact),
        consent,
    )
    return parts


class Engine:
    """Use it as an asynchronous context manager."""

    def __init__(self, host: Host, clock: Clock | None = None) -> None:
        database = open_database(host, host.data_folder)
        self._threads = Threads(database)
        self._renderer = Children(
            RENDER_SCRIPT, 2, if_late="I am too busy to make the page.", if_stopped="I couldn't make the page."
        )
        self.parts = assemble(host, clock or Clock(), database, self._threads, FEATURES, Gateway, self._renderer)
        self._desk = self.parts.shared(Desk)
        self.parts.site.server.add(*(route(self.parts) for route in self.parts.hooks.routes))
        # A host that can say nothing later is gone before anybody could open a link.
        self._serves = host.post is not None

    async def __aenter__(self) -> "Engine":
        await self.parts.consent.load()
        await reapply_erasures(self.parts)
        await self._threads.load(ours(self.parts.host, self.parts.database, context_lines))
        await self.parts.context.sweep()
        await self.parts.shared(Redactions).load()
        await self._follow_http_listen()
        chores = [
            _warm_up(),
            self._sweep(),
            self.parts.consent.people.follow(),
            self.parts.shared(Jobs).run(),
            *(work(self.parts) for work in self.parts.hooks.backgrounds),
        ]
        if self._serves:
            chores.append(self.parts.site.server.run())
        self._chores = [asyncio.create_task(chore) for chore in chores]
        for chore in self._chores:
            chore.add_done_callback(log_crash)
        return self

    async def __aexit__(self, *_: object) -> None:
        for chore in self._chores:
            chore.cancel()
        await self._desk.stop()
        await asyncio.wait(self._chores)
        await self._close()

    async def reapply_erasures(self) -> None:
        """Erase what a restore has brought back, and close. It is for an engine that is never entered."""
        try:
            await self.parts.consent.load()
            await reapply_erasures(self.parts)
        finally:
            await self._close()

    async def _close(self) -> None:
        await self.parts.site.server.close()
        await self._renderer.close()
        await self.parts.close_shared()
        await self.parts.gateway.close()
        await self.parts.http.close()
        self.parts.database.close()

    def take(self, work: Work, granted: frozenset[str] | None = None) -> None:
        """Starts the work and returns. For a request, `granted` is as in `Desk.take`."""
        match work:
            case Request(takes_paste=True):
                # Said to the bot, a correction is also a question: the model answers the corrected line.
                if work.prose and (correction := corrections.parse(work.arguments)):
                    correct(self.parts, work.line, correction, overheard=False)
                self.parts.shared(Questions).ask(work, granted)
            case Pasted(_, lines):
                self.parts.shared(Questions).extend(lines)
            case Corrected(line, correction):
                correct(self.parts, line, correction, overheard=True)
            case Request():
                self._desk.take(work, granted)
            case Notice(line, text):
                self.parts.shared(Accounts).begin("I had to turn their line down")
                self.parts.outbox.say(line, text)
                self.parts.shared(Accounts).record(line)
            case Overheard(line):
                self.parts.context.hear(Kind.OVERHEARD, line)
            case Reacted(line) if not ignored(line, self.parts.host) and self.parts.consent.allows(line):
                for notice in self.parts.hooks.reactions:
                    notice(self.parts, line)

    def take_back(self, deletion: Deletion) -> None:
        """Delete what is stored of a redacted message."""
        self.parts.shared(Redactions).take_back(deletion)

    def note_reply(self, reply: ReplyId) -> None:
        """Keep the id of a message of the bot's, by which it may be redacted."""
        self.parts.shared(Redactions).note(reply)

    async def respond(self, request: Request) -> str | None:
        """The reply's text, not yet sent. Raises `ChinwagError`."""
        return await self._desk.respond(request)

    async def catch_up(self) -> None:
        """Returns once every request taken so far has begun."""
        await self._desk.in_single_file()

    async def idle(self) -> None:
        """Returns once every request taken so far is answered and stored. A paste is answered as it stands."""
        self.parts.shared(Questions).hurry()
        await self._desk.idle()
        await self.parts.shared(Jobs).idle()
        await self._follow_http_listen()
        await self.parts.database.run(lambda _: None)

    async def _follow_http_listen(self) -> None:
        if self._serves:
            await self.parts.site.server.follow()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            try:
                await self.parts.context.sweep()
                await self.parts.shared(Redactions).sweep()
                await self.parts.site.folder.sweep()
            except DatabaseError as error:
                log.error("Old context or files were not deleted: %s", error)
            heap.trim()


async def _warm_up() -> None:
    """Imports that the first people to ask would otherwise wait for. Loading plugins and connecting go first."""
    await asyncio.sleep(WARM_UP_AFTER_SECONDS)
    try:
        warmed = asyncio.get_running_loop().run_in_executor(None, _use_once)
    except RuntimeError:  # A stock Limnoria stops its plugins only after Python has closed the pool.
        return
    await warmed


def _use_once() -> None:
    for feature in FEATURES:
        for tool in feature.tools:
            _ = tool.spec, tool.demanded_by("")  # Made on first use, and kept.
    prices.cost(Model(OPENAI, "gpt-4o"), Tokens(), ())
