"""Where every request is served: gates, admission, the command, and its reply or error."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from chinwag.core import trace
from chinwag.core.clock import Clock
from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.infra.consent.consent import Consent, NoConsent
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.feature import Request, WrongArguments
from chinwag.runtime.api.hooks import Hooks
from chinwag.runtime.context.history import Context
from chinwag.runtime.dispatch.admission import Admission
from chinwag.runtime.dispatch.attempt import Attempt
from chinwag.runtime.dispatch.congestion import Congestion
from chinwag.runtime.dispatch.rate_limits import COMMAND, Bucket, Denied
from chinwag.runtime.output.outbox import Outbox
from chinwag.runtime.output.reply_traces import ReplyTraces
from chinwag.text.conversation.follow_ups import FollowUps, ignored
from chinwag.text.conversation.heard import Kind
from chinwag.text.reply.marks import unflagged

_UNACCOUNTED = ("why", "privacy", "more")
_STOPPED = "I was stopped before I could answer. Please ask again."


class Dispatcher:
    """Serves requests, and owns the tasks that do so."""

    def __init__(
        self,
        host: Host,
        clock: Clock,
        consent: Consent,
        context: Context,
        follow_ups: FollowUps,
        outbox: Outbox,
        reply_traces: ReplyTraces,
        hooks: Hooks,
        get_services: Callable[[], Services],
    ) -> None:
        self._host = host
        self._clock = clock
        self._consent = consent
        self._context = context
        self._follow_ups = follow_ups
        self._outbox = outbox
        self._reply_traces = reply_traces
        self._hooks = hooks
        # Returns what commands and hooks are handed. That includes this dispatcher, so it is made afterwards.
        self._get_services = get_services
        self._admission = Admission(host, clock)
        self._working: set[asyncio.Task[None]] = set()
        self._door = asyncio.Lock()
        self._congestion = Congestion(host)
        self._stopped = False

    def take(self, request: Request, granted: frozenset[str] | None = None) -> None:
        """Starts the request and returns. `granted` is those of its command's `capabilities` that the asker has."""
        # Somebody who is ignored can still use `privacy`, and is answered in private.
        exempt = request.command.always and request.line.place.private
        if ignored(request.line, self._host) and not exempt:
            return
        if not request.unasked:
            self._context.hear(Kind.QUESTION if request.command.talks else Kind.COMMAND, request.line)
        self.start(request, granted, Attempt())

    def start(self, request: Request, granted: frozenset[str] | None, attempt: Attempt) -> asyncio.Task[None]:
        """Starts a request whose line the context has heard already."""
        return self.spawn(self._serve(request, granted, attempt))

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs work that `idle` waits for, and that is cancelled when the engine stops."""
        task = asyncio.create_task(work)
        self._working.add(task)
        task.add_done_callback(self._ended)
        return task

    def tell_stopped(self, request: Request) -> None:
        """Tells the asker that their request was cancelled."""
        log.warning("%s for %s was stopped before it had an answer.", request.command.name, request.line.target)
        self._complain(request, _STOPPED)

    async def respond(
        self, request: Request, granted: frozenset[str] | None = None, attempt: Attempt | None = None
    ) -> str | None:
        """The reply's text, not yet sent. Raises `ChinwagError`."""
        line, command, services = request.line, request.command, self._get_services()
        attempt = attempt or Attempt()
        if not line.replayed:  # Its job has begun an account already.
            self._reply_traces.begin(_cause(request))
        log.info("request command=%s nick=%s channel=%s", command.name, line.person.nick, line.place.key or "private")
        if command.needs_consent and not self._has_consent(request):
            return None
        for gate in self._hooks.gates:
            if not await gate(services, request):
                return None
        for divert in self._hooks.diverters if request.prose else ():
            command = await divert(services, request) or command
        if command.account and not line.person.account:
            raise Denied(f"You must be logged in to a network account for {command.name}.", f"account {command.name}")
        known = granted if command is request.command else None
        standing = await self._admission.admit(line, command, known, attempt.paid)
        attempt.paid = True
        # A scheduled line's answer is stored, and waits for the one before it.
        if command.needs_consent and command.bucket is not COMMAND and not line.replayed:
            await self._congestion.admit(line)
        try:
            return await command.run(
                Call(line, services, standing, paid=command.bucket, attempt=attempt), request.arguments
            )
        except WrongArguments:
            raise ChinwagError(f"Usage: {command.name} {command.syntax}") from None

    async def spend(self, line: Line, bucket: Bucket) -> None:
        """For work that a request leads to and that has a limit of its own. Raises `Denied`."""
        await self._admission.spend(line, bucket)

    async def in_single_file(self) -> None:
        """One request for each turn of the loop. A crowd would move in step, and none leave until all were ready."""
        await self._door.acquire()
        asyncio.get_running_loop().call_soon(self._door.release)

    async def idle(self) -> None:
        while self._working:
            await asyncio.wait(self._working)

    async def stop(self) -> None:
        """Cancels all work, and tells its askers. From then on, only `ai` and `privacy` are served."""
        self._stopped = True
        for task in self._working:
            task.cancel()
        await self.idle()

    def resume(self) -> None:
        """Serves all requests again after `stop`."""
        self._stopped = False

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._working.discard(task)
        log_crash(task)

    def _has_consent(self, request: Request) -> bool:
        """Where a channel has said no, only somebody who names a command is told so. Nor is a mere mention answered."""
        consent = self._consent
        try:
            consent.check(request.line)
        except NoConsent as refusal:
            if request.line.maybe_aside or (request.prose and consent.channels.closed(request.line.place)):
                return False
            raise Denied(str(refusal), "consent") from None
        return True

    async def _serve(self, request: Request, granted: frozenset[str] | None, attempt: Attempt) -> None:
        try:
            await self.in_single_file()
            if self._stopped and not request.command.always:
                raise Denied(_STOPPED, "stopped")
            if text := await self.respond(request, granted, attempt):
                self._answer(request, f"{text} {attempt.postscript}" if attempt.postscript else text)
            elif request.command.talks and not request.unasked:
                self._context.let_pass(request.line)
        except asyncio.CancelledError:
            if not attempt.superseded:
                self.tell_stopped(request)
            raise
        except Denied as denial:
            if not request.unasked and self._admission.should_tell(request.line, denial):
                self._complain(request, str(denial), failed=False)
        except ServiceError as error:
            if str(error):  # One that has been told of already has no words.
                log.warning("%s failed: %s", request.command.name, error)
            self._remember_command(request, str(error))
            self._complain(request, str(error))
        except ChinwagError as refusal:
            log.info("%s refused: %s", request.command.name, refusal)
            self._remember_command(request, str(refusal))
            self._complain(request, str(refusal), failed=False)
        except Exception:
            log.exception("%s failed", request.command.name)
            self._complain(request, "Something went wrong on my side; the bot's log has the details.")

    def _answer(self, request: Request, text: str) -> None:
        line = request.line
        self._remember_command(request, text)
        if request.command.talks and not request.unasked:
            self._follow_ups.answered(line, request.command.name, self._clock.now())
        if (so_far := trace.current.get()) and so_far.written:
            text = self._outbox.marked(line, text)
        self._outbox.say(line, text)
        self._account_for(request)

    def _remember_command(self, request: Request, reply: str) -> None:
        if reply and not request.command.talks:
            self._context.remember_command(request.line, self._outbox.clean(unflagged(reply)), request.command.history)

    def _complain(self, request: Request, text: str, failed: bool = True) -> None:
        if text and not request.unasked:
            self._outbox.say(request.line, text)
            self._account_for(request, failed)

    def _account_for(self, request: Request, failed: bool = False) -> None:
        # After `why`, the last reply is still the one that it told of. And erasure must leave no new row.
        if request.command.name not in _UNACCOUNTED:
            self._reply_traces.record(request.line, failed)


def _cause(request: Request) -> str:
    line = request.line
    if request.unasked:
        return f"passive mode took up their line ({request.cause})"
    if not request.prose:
        return f"they gave the command {request.command.name}"
    if line.place.private:
        return "they wrote to me in private"
    if line.follow_up:
        return "they followed up on my answer"
    return "they replied to a line of mine" if line.replies_to else "they addressed me"


def log_crash(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("Background work has stopped", exc_info=error)
