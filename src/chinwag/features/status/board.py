"""The configured pages, each with its last reading. Questions and polls share these."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass

from chinwag.core.logs import log
from chinwag.core.setting import Words
from chinwag.features.status import settings
from chinwag.features.status.feed import Feed, Incident, Summary, Throttled
from chinwag.features.status.pages import Page, listed
from chinwag.infra.http.faults import Unavailable
from chinwag.runtime.api.call import Services

# Seconds.
POLL_EVERY, QUERYABLE_KEPT = 120, 300
FIRST_BACKOFF, LONGEST_BACKOFF, LONGEST_RETRY_AFTER = 30, 600, 3600


@dataclass(frozen=True, slots=True)
class Reading:
    at: float
    summary: Summary
    # From the summary, or else from the history. None if neither gave them.
    incidents: tuple[Incident, ...] | None


class Source:
    def __init__(self, services: Services, page: Page) -> None:
        self.page = page
        self.last: Reading | None = None
        self.history_at = self._read_at = -math.inf
        self._clock = services.clock
        self._feed = Feed(services.http, page)
        self._kept = POLL_EVERY if page.polled else QUERYABLE_KEPT
        self._one_at_a_time = asyncio.Lock()
        self._history: tuple[Incident, ...] | None = None
        self._fault: Unavailable | None = None
        self._backoff = 0.0
        self._retry_at = 0.0

    async def read(self, polling: bool = False) -> Reading:
        """A poll has a pace of its own, so it passes the cache and the back-off, but not a `Retry-After`."""
        async with self._one_at_a_time:
            now, date = self._clock.monotonic(), self._clock.now()
            if self.last and not polling and now - self._read_at < self._kept:
                return self.last
            if self._fault and now < self._retry_at and (not polling or isinstance(self._fault, Throttled)):
                raise self._fault.with_traceback(None)
            try:
                summary = await self._feed.summary()
            except Unavailable as fault:
                self._backoff = min(max(FIRST_BACKOFF, 2 * self._backoff), LONGEST_BACKOFF)
                asked = min(fault.seconds, LONGEST_RETRY_AFTER) if isinstance(fault, Throttled) else 0
                self._fault, self._retry_at = fault, self._clock.monotonic() + max(self._backoff, asked)
                raise
            incidents = summary.incidents if summary.incidents is not None else await self.history(fresh=True)
            self.last, self._fault, self._backoff = Reading(date, summary, incidents), None, 0
            self._read_at = now
            return self.last

    async def history(self, fresh: bool = False) -> tuple[Incident, ...] | None:
        """None if it couldn't be read."""
        if fresh or self._clock.monotonic() - self.history_at >= (
            FIRST_BACKOFF if self._history is None else self._kept
        ):
            history = None
            with suppress(Unavailable):
                history = await self._feed.history()
            self._history, self.history_at = history, self._clock.monotonic()
        return self._history


class Board:
    """There is one: `services.state(Board)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._entries: tuple[Words, Words] = (), ()
        self._sources: dict[Page, Source] = {}

    @property
    def sources(self) -> dict[Page, Source]:
        get = self._services.host.get
        if (entries := (get(settings.polled_pages), get(settings.queryable_pages))) != self._entries:
            pages, warnings = listed(*entries)
            for warning in warnings:
                log.warning("%s", warning)
            self._entries = entries
            self._sources = {page: self._sources.get(page) or Source(self._services, page) for page in pages}
        return self._sources
