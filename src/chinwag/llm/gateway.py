"""Every call to a model passes here: a budget, a slot, a deadline, bounded retries, and a record."""

import asyncio
import json
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from aiohttp import ClientConnectorError
from yarl import URL

from chinwag.core import trace
from chinwag.core.clock import Clock
from chinwag.core.errors import ServiceError
from chinwag.core.logs import log
from chinwag.core.setting import Scope, Section, Settings, positive
from chinwag.core.text import one_line
from chinwag.infra.consent.consent import Consent
from chinwag.infra.http.client import Http, Response, TooLarge, Unreachable
from chinwag.infra.store.database import Database
from chinwag.llm import parameters, providers
from chinwag.llm.adapters import anthropic, gemini, images, openai, responses
from chinwag.llm.adapters.base import Adapter, Request, charged
from chinwag.llm.adapters.images import Picture, PictureRequest
from chinwag.llm.billing.budget import Budget
from chinwag.llm.billing.estimates import CostEstimate
from chinwag.llm.billing.ledger import Ledger, Purpose
from chinwag.llm.billing.shared_spend_store import SharedSpendStore
from chinwag.llm.billing.spend_store import MemorySpendStore
from chinwag.llm.codex.backend import Codex
from chinwag.llm.failures import MISSHAPEN, PASSING, Failure, Fault, ModelError, classify, codes_in
from chinwag.llm.local.runtime import LocalModels, for_small_model, local_timeout
from chinwag.llm.messages import Completion, Json, Prompt
from chinwag.llm.providers import CODEX, LOCAL, Endpoint, Model
from chinwag.llm.slots import Slots

section = Section("Calls to models")
max_concurrent_calls = section.setting(
    "maxConcurrentLLMCalls", 16, Scope.GLOBAL, "Calls to models that may be in flight at once.", positive
)
timeout = section.setting("timeout", 30, Scope.GLOBAL, "Seconds that a call to a hosted model may take.", positive)

_ADAPTERS: dict[str, Adapter] = {"openai": openai, "anthropic": anthropic, "gemini": gemini}
ATTEMPTS = 3
# Seconds. Where a provider asks for a longer pause than this, the asker is told instead of kept waiting.
LONGEST_PAUSE = 30
FIRST_BACKOFF = 0.5
# Room for a picture of 10 MB in base64.
MOST_PICTURE_BYTES = 14 * 2**20
_PROXY_TIMEOUTS = (504, 524)

T = TypeVar("T", Completion, Picture)
# Is told an attempt's outcome, its cost, and when it began and ended.
Record = Callable[[T | Fault, float | None, float, float], None]


class Gateway:
    def __init__(self, settings: Settings, http: Http, database: Database, clock: Clock, consent: Consent) -> None:
        self._consent = consent
        self._settings = settings
        self._http = http
        self._clock = clock
        self.ledger = Ledger(database)
        self._local = LocalModels(settings)
        self._codex = Codex(settings)
        # One person's Retry-After holds for everybody who asks that model.
        self._not_before: dict[tuple[str, str], float] = {}
        # The models, by address and name, whose servers have refused a system message.
        self._without_system_role: set[tuple[str, str]] = set()
        self.budget = Budget(
            settings, (SharedSpendStore if database.shared else MemorySpendStore)(database, clock), clock
        )
        self.slots = Slots(lambda: settings.get(max_concurrent_calls), clock)

    async def complete(
        self, prompt: Prompt, purpose: Purpose, model: Model | None = None, adapter: Adapter | None = None
    ) -> Completion:
        """Asks the workload's model, or the one given, in its provider's usual format or the one given.

        Raises `ModelError` or another `ChinwagError`.
        """
        place = purpose.line.place
        model = model or purpose.workload.model(self._settings, place)
        quote = await self.budget.quotes.for_text(model, prompt, searches=adapter is not None)
        if adapter is None and (cheaper := await self.budget.cheaper(purpose, model, prompt, quote)):
            model, prompt, quote = cheaper
        if model.provider is LOCAL:
            endpoint, prompt = await self._local.endpoint(model.name), for_small_model(prompt)
        else:
            endpoint = providers.endpoint(model.provider, self._settings, place, model.key)

        if model.provider is not CODEX:
            send = partial(self._attempt, adapter or adapter_for(model, endpoint), model, endpoint, prompt)
        elif adapter is None:
            send = partial(self._codex.attempt, model, endpoint, prompt, place)
        else:
            raise ServiceError(f"{model} only chats: this needs a model of another provider.")
        record = partial(self.ledger.record, purpose, model, prompt)
        completion: Completion = await self._persist(send, model, endpoint, purpose, quote, record)
        trace.note_writing()
        return completion

    async def paint(
        self, wanted: PictureRequest, purpose: Purpose, model: Model, endpoint: Endpoint, seconds: float
    ) -> Picture:
        """Asks for one picture. Raises `ModelError` or another `ChinwagError`."""
        send = partial(self._attempt_picture, wanted, model, endpoint, seconds)
        record = partial(self.ledger.record_picture, purpose, model, wanted)
        quote = await self.budget.quotes.for_picture(model, wanted)
        return await self._persist(send, model, endpoint, purpose, quote, record)

    async def close(self) -> None:
        await self._codex.close()
        await self._local.close()
        await self.budget.close()

    async def _persist(
        self,
        send: Callable[[], Awaitable[T]],
        model: Model,
        endpoint: Endpoint,
        purpose: Purpose,
        quote: CostEstimate,
        record: Record[T],
    ) -> T:
        attempt = 0
        while True:
            attempt += 1
            outcome = await self._when_allowed(send, model, endpoint, purpose, quote, record)
            if not isinstance(outcome, Fault):
                return outcome
            _log_fault(outcome, model)
            if outcome.kind not in PASSING or outcome.wait > LONGEST_PAUSE or attempt == ATTEMPTS:
                raise ModelError(outcome, model)
            if not outcome.wait:
                await self._clock.sleep(FIRST_BACKOFF * 2 ** (attempt - 1) * random.uniform(1, 1.5))

    async def _when_allowed(
        self,
        send: Callable[[], Awaitable[T]],
        model: Model,
        endpoint: Endpoint,
        purpose: Purpose,
        quote: CostEstimate,
        record: Record[T],
    ) -> T | Fault:
        def pause() -> float:
            return self._not_before.get((endpoint.base, model.name), 0) - self._clock.monotonic()

        deadline = None
        while True:
            if (seconds := pause()) > 0:
                deadline = deadline or self._clock.monotonic() + LONGEST_PAUSE
                if self._clock.monotonic() + seconds > deadline + 1:
                    raise ModelError(Fault(Failure.RATE_LIMIT, wait=seconds), model)
                await self._clock.sleep(seconds)
            # Money comes first, so that calls which wait for one channel's budget take no slot from another's.
            async with self.budget.charge(purpose, quote) as charge, self.slots.hold(purpose.op, purpose.background):
                if pause() > 0:
                    continue  # Another call was told to wait while this one queued.
                self._consent.check(purpose.line)
                await charge.begin()
                began = self._clock.now()
                try:
                    outcome: T | Fault = await send()
                except Fault as fault:
                    outcome = fault.with_traceback(None)  # It would hold this frame, which holds it.
                    if fault.kind in PASSING and fault.wait > pause():
                        self._not_before[endpoint.base, model.name] = self._clock.monotonic() + fault.wait
                charge.dollars = quote.counted(outcome)
                charge.answered = not isinstance(outcome, Fault)
                if quote.guesses(outcome):
                    self.budget.report_unpriced(model, purpose.line.place)
                record(outcome, quote.cost(outcome), began, self._clock.now())
                return outcome

    async def _attempt(self, adapter: Adapter, model: Model, endpoint: Endpoint, prompt: Prompt) -> Completion:
        seconds = self._settings.get(local_timeout if model.provider is LOCAL else timeout)
        attempt = partial(attempt_once, self._http, self._clock, adapter, model, endpoint)
        if (endpoint.base, model.name) not in self._without_system_role:
            try:
                return await attempt(prompt, seconds)
            except Fault as fault:
                if fault.kind is not Failure.NO_SYSTEM_ROLE:
                    raise
        completion = await attempt(prompt.without_system_role(), seconds)
        self._without_system_role.add((endpoint.base, model.name))
        return completion

    async def _attempt_picture(
        self, wanted: PictureRequest, model: Model, endpoint: Endpoint, seconds: float
    ) -> Picture:
        request = images.request(model, endpoint, wanted)
        async with _as_faults(seconds):
            response = await self._post_picture(request)
            picture = await asyncio.to_thread(_read, partial(images.read, model), response, self._clock)
            return await self._downloaded(picture, endpoint, seconds) if picture.url else picture

    async def _post_picture(self, request: Request) -> Response:
        """An answer that was lost on the way may be a picture that is paid for, so it is not a passing fault."""
        try:
            response = await self._http.post(request.url, request.body, request.headers, None, MOST_PICTURE_BYTES)
        except Unreachable as error:
            if isinstance(error.__cause__, ClientConnectorError):
                raise
            raise Fault(Failure.UNREADABLE, f"The connection broke: {error}") from None
        if response.status in _PROXY_TIMEOUTS:
            raise Fault(Failure.UNREADABLE, f"A proxy gave up waiting: HTTP {response.status}")
        return response

    async def _downloaded(self, picture: Picture, endpoint: Endpoint, seconds: float) -> Picture:
        """The picture is paid for by now, so no failure here is one that would have it ordered again."""
        base = URL(endpoint.base)
        url = base.join(URL(picture.url, encoded=True))
        try:
            if url.origin() == base.origin():
                response = await self._http.send("GET", str(url), timeout=None, most=MOST_PICTURE_BYTES)
            else:  # The owner didn't choose this address, so it must be public.
                response = await self._http.fetch(str(url), timeout=seconds, most=MOST_PICTURE_BYTES)
        except (Unreachable, TooLarge) as error:
            raise Fault(Failure.UNREADABLE, f"The picture's address: {error}") from None
        if response.status != 200:
            raise Fault(Failure.UNREADABLE, f"The picture's address: HTTP {response.status}")
        return replace(picture, data=response.body)


def adapter_for(model: Model, endpoint: Endpoint) -> Adapter:
    return responses if responses.is_needed(model, endpoint) else _ADAPTERS[model.provider.api]


async def attempt_once(
    http: Http, clock: Clock, adapter: Adapter, model: Model, endpoint: Endpoint, prompt: Prompt, seconds: float
) -> Completion:
    """With no budget, slot or record, so besides the gateway it is only for `chinwag doctor`. Raises `Fault`."""
    request = adapter.request(model, endpoint, prompt)
    sent = parameters.merged(request.body, responses.translated(prompt.extra) if adapter is responses else prompt.extra)
    async with _as_faults(seconds):
        return _read(adapter.read, await http.post(request.url, sent, request.headers, timeout=None), clock)


def _read(read: Callable[[Json], T], response: Response, clock: Clock) -> T:
    body: Json = json.loads(response.body) if response.status == 200 else {}
    try:
        if response.status != 200 or body.get("error"):
            raise classify(response, clock.now())
        return read(body)
    except Fault as fault:
        with suppress(*MISSHAPEN):
            fault.dollars = charged(body or json.loads(response.body))
        raise


@asynccontextmanager
async def _as_faults(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise Fault(Failure.TIMEOUT, wait=seconds) from None
    except Unreachable as error:
        raise Fault(Failure.UNREACHABLE, str(error)) from None
    except TooLarge as error:
        raise Fault(Failure.UNREADABLE, str(error)) from None
    except MISSHAPEN as error:
        raise Fault(Failure.UNREADABLE, f"{type(error).__name__}: {error}") from None


def _log_fault(fault: Fault, model: Model) -> None:
    detail = one_line(fault.detail, 8000)
    log.debug("%s answered: %s", model, detail)
    # A provider's own words may quote the request, or parts of the key. These two kinds are in our words.
    if fault.kind not in (Failure.UNREACHABLE, Failure.UNCONFINED):
        detail = f"{codes_in(detail)} (logLevel DEBUG adds the provider's words)".lstrip()
    if fault.kind is Failure.CONTENT_BLOCKED:
        log.warning("%s refused on content grounds: %s", model, detail)
    else:
        log.warning("%s failed (%s): %s", model, fault.kind.name.lower(), detail)
