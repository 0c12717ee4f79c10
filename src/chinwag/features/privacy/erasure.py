"""Stops a person's work, erases each kind of their data, and overwrites what the database's files still show."""

import asyncio
import math
import time
from dataclasses import dataclass

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.core.logs import fields, log
from chinwag.features.privacy.settings import feature
from chinwag.infra.consent.erasures import Erased
from chinwag.infra.store.database import DatabaseError
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.feature import Request
from chinwag.runtime.api.personal_data import PersonalData
from chinwag.runtime.api.subject import Subject

CONFIRM_SECONDS = 120
RETRY_SECONDS = 30
# Anybody can ask for an erasure, and writes wait during a scrub. After one, the database is left alone for this many
# times as long.
REST = 4


@dataclass(frozen=True)
class Report:
    # The titles of the kinds of data that were not cleared.
    failed: list[str]
    scrubbed: bool


def all_personal_data(services: Services) -> list[PersonalData[Services]]:
    """Return every feature's personal data, in the order in which it is erased.

    Ours come last: another feature may need a person's jobs or files to find what it holds.
    """
    others = [data for other in services.features if other is not feature for data in other.personal_data]
    return [*others, *feature.personal_data]


class Eraser:
    """There is one: `services.state(Eraser)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._offers: BoundedDict[Subject, float] = BoundedDict(10_000)
        # By network and `person_key`, the time of the line that confirmed.
        self._erased: BoundedDict[tuple[str, str], float] = BoundedDict(10_000)
        self._scrubbing = asyncio.Lock()
        self._rested = 0.0
        # When the last scrub that succeeded began.
        self._scrubbed = -math.inf
        self._owed = asyncio.Event()

    def offer(self, line: Line) -> None:
        self._offers[Subject.of(line)] = self._services.clock.monotonic() + CONFIRM_SECONDS

    def accept(self, line: Line) -> bool:
        return self._offers.pop(Subject.of(line), 0) > self._services.clock.monotonic()

    def predates(self, line: Line) -> bool:
        """Whether its sender has been erased since saying it."""
        erased = self._erased.get((line.place.network, line.person_key), 0)
        # An erasure that seems to lie ahead came before the clock was set back, and so before this line.
        return 0 < line.at < erased <= self._services.clock.now()

    async def erase(self, line: Line) -> Report:
        services, subject, failed = self._services, Subject.of(line), []
        for key in subject.keys:
            self._erased[subject.network, key] = line.at
        async with services.tasks.halted(subject):
            for data in all_personal_data(services):
                try:
                    await data.clear(services, subject)
                except Exception:
                    log.exception("A person's %s could not be erased", data.title)
                    failed.append(data.title)
            try:
                for key in dict.fromkeys((*subject.keys, *subject.senders)):
                    await services.consent.erasures.record(Erased.PERSON, subject.network, key)
            except DatabaseError as error:
                log.error("An erasure was not recorded: %s", error)
                failed.append("data for good")
            report = Report(failed, await self.scrub())
        log.warning("erasure %s", fields(network=subject.network, failed=len(failed), scrubbed=report.scrubbed))
        return report

    async def finish_scrubs(self) -> None:
        while await self._owed.wait():
            await asyncio.sleep(RETRY_SECONDS)
            if self._owed.is_set():
                await self.scrub()

    async def scrub(self) -> bool:
        """Overwrite deleted rows in the database's files. If that fails, it is tried again later.

        All who are waiting when a scrub begins are served by it.
        """
        asked = time.monotonic()
        async with self._scrubbing:
            if self._scrubbed > asked:
                return True
            self._owed.set()
            await asyncio.sleep(self._rested - time.monotonic())
            began = time.monotonic()
            try:
                if await self._services.database.scrub(rebuild=True):
                    self._owed.clear()
                    self._scrubbed = began
                    self._rested = (now := time.monotonic()) + REST * (now - began)
            except DatabaseError as error:
                log.error("Erased text may still be in the database's files: %s", error)
            return not self._owed.is_set()


feature.holds("long replies", evict=lambda services, subject: subject.evict(services.outbox.rests))


@feature.background
async def finish_scrubs(services: Services) -> None:
    await services.state(Eraser).finish_scrubs()


@feature.gate
async def after_any_erasure(services: Services, request: Request) -> bool:
    """A request waits while its asker is being erased. One that was made before that is dropped."""
    line, tasks = request.line, services.tasks
    while halt := tasks.halt_of(line.place.network, line.person_key):
        await halt.wait()
    if services.state(Eraser).predates(line):
        return False
    tasks.enlist(line.place.network, line.person_key)
    return True
