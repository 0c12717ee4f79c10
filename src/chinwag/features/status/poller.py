"""Polls the pages that some channel follows, in rotation. While none does, it only reads settings."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from chinwag.core.line import Place
from chinwag.core.logs import log
from chinwag.features.status import settings, told
from chinwag.features.status.announcer import announce
from chinwag.features.status.board import POLL_EVERY, Board, Source
from chinwag.features.status.news import Poll, vanished
from chinwag.features.status.pages import Page
from chinwag.infra.http.faults import Unavailable
from chinwag.infra.store.database import DatabaseError, WriteFailed
from chinwag.runtime.api.call import Services
from chinwag.runtime.dispatch.admission import enabled

# Seconds.
GLANCE_EVERY = 2
PASS_BUDGET = 45.0
# Only the history shows an incident that came and went between two polls.
HISTORY_EVERY = 600


class Poller:
    """There is one: `services.state(Poller)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._board = services.state(Board)
        self._followed: dict[Place, list[Page]] = {}
        self._misnamed: set[str] = set()
        self._last_pass = 0.0
        self._cursor = 0

    async def run(self) -> None:
        host = self._services.host
        while irc := host.irc:
            await asyncio.sleep(GLANCE_EVERY)
            try:
                if host.loaded(settings.feature.plugin):
                    await self.tend([visit.place for visit in irc.visits() if not visit.over])
            except WriteFailed:  # The database has said why, and the next glance may find it mended.
                continue
            except Exception as error:
                log.error("Status pages were not polled: %s", error, exc_info=not isinstance(error, DatabaseError))
                await asyncio.sleep(POLL_EVERY)

    async def tend(self, channels: Sequence[Place]) -> None:
        """Makes a pass if one is due, or if one of the bot's channels has taken up a page."""
        followed, now = {place: self._pages_of(place) for place in channels}, self._services.clock.monotonic()
        due = now - self._last_pass >= POLL_EVERY
        for place, pages in followed.items():
            if pages != (before := self._followed.get(place)):
                due |= not set(pages) <= set(before or ())
                await self._services.database.run(partial(told.follow_only, place=place, urls=[p.url for p in pages]))
        self._followed = followed
        if due and any(followed.values()):
            self._last_pass = now
            await self._pass()

    def _pages_of(self, place: Place) -> list[Page]:
        get = self._services.host.get
        if not (get(settings.announce, place) and get(enabled, place)):
            return []
        pages = {page.name.casefold(): page for page in self._board.sources if page.polled}
        chosen = {name for word in get(settings.announced_pages, place) for name in word.casefold().split(",") if name}
        for name in chosen - pages.keys() - self._misnamed:
            self._misnamed.add(name)
            log.warning("statusAnnouncePages of %s has %s, which statusPageUrls doesn't name.", place.channel, name)
        return [page for name, page in pages.items() if name in chosen or not chosen]

    def _audience(self, page: Page) -> list[Place]:
        return [place for place in self._followed if page in self._pages_of(place)]

    async def _pass(self) -> None:
        """Only reading counts against the budget. The next pass starts where this one stops."""
        sources = [source for page, source in self._board.sources.items() if self._audience(page)]
        clock, left = self._services.clock, PASS_BUDGET
        for turn in range(len(sources)):
            source, began = sources[self._cursor % len(sources)], clock.monotonic()
            try:
                async with asyncio.timeout(left):
                    poll = await self._poll(source)
            except TimeoutError:
                # One that had only the end of the budget goes first next time; one that had all of it, last.
                self._cursor += turn == 0
                return
            self._cursor += 1
            left -= clock.monotonic() - began
            if poll:
                await announce(self._services, source.page, poll, partial(self._audience, source.page))
            if left <= 0:
                return

    async def _poll(self, source: Source) -> Poll | None:
        try:
            reading = await source.read(polling=True)
        except Unavailable:
            return None
        if reading.incidents is None:
            return None
        summary = reading.summary
        poll = Poll(reading.at, reading.incidents, complete=summary.incidents is not None, all_clear=summary.all_clear)
        if not poll.complete:
            return poll
        url, places = source.page.url, self._audience(source.page)
        known = await self._services.database.run(lambda db: [told.knowledge(db, place, url) for place in places])
        catching_up = self._services.clock.monotonic() - source.history_at >= HISTORY_EVERY and any(
            one.since for one in known
        )
        if catching_up or any(vanished(one, poll) for one in known):
            return replace(poll, history=await source.history(fresh=True) or ())
        return poll
