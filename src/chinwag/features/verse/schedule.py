"""Keeps one daily job for each verse, at the time that is set."""

import asyncio
import re
from datetime import datetime, time, timedelta

from sqlalchemy import Connection, select

from chinwag.core.line import Place
from chinwag.core.logs import log
from chinwag.core.setting import Scope
from chinwag.features.verse.settings import feature, verse_enabled
from chinwag.features.verse.tables import verse_counters
from chinwag.infra.store import jobs as rows
from chinwag.infra.store.database import DatabaseError
from chinwag.infra.store.jobs import Job, Owner
from chinwag.infra.store.ownership import ours
from chinwag.infra.store.tables import jobs
from chinwag.runtime.api.call import Services

KIND = "verse_upkeep"
# Nothing announces that a setting has changed, so it is read this often, with no query.
POLL_SECONDS = 20


def _time_of_day(text: str) -> str:
    if not (found := re.fullmatch(r"([01]?[0-9]|2[0-3])[:.]([0-5][0-9])", text)):
        raise ValueError("a time of day, such as 03:00")
    return f"{found[1]:0>2}:{found[2]}"


daily_at = feature.setting(
    "verseCompactionDailyAt", "03:00", Scope.GLOBAL, "The bot's local time for ageing and compaction.", _time_of_day
)


def next_run(now: float, at: str) -> float:
    # Naive times are local ones, whose offset the system finds for each day.
    today = datetime.combine(datetime.fromtimestamp(now), time.fromisoformat(at))  # noqa: DTZ006
    return today.timestamp() if today.timestamp() > now else (today + timedelta(days=1)).timestamp()


def place_of(job: Job) -> Place:
    return Place(job.owner.network, job.payload["channel"], casemapping=job.payload["casemapping"])


class Schedule:
    """There is one: `services.state(Schedule)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._included: set[tuple[str, str]] = set()
        self._any = asyncio.Event()
        self._followed = ""

    async def include(self, place: Place) -> None:
        """Only the first call for a verse costs anything. A failure is logged, and the next call tries again."""
        key, host = (place.network, place.key), self._services.host
        if key in self._included or not host.get(verse_enabled, place):
            return
        now, at = self._services.clock.now(), host.get(daily_at)

        def add(db: Connection) -> None:
            if not rows.find(db, jobs.c.kind == KIND, jobs.c.network == place.network, jobs.c.place == place.key):
                payload = {"at": at, "channel": place.channel, "casemapping": place.casemapping}
                rows.add(db, KIND, Owner(*key, "", "", "", "", ""), now, next_run(now, at), payload)

        try:
            await self._services.jobs.change(add)
        except DatabaseError as error:
            log.error("The daily job of the verse in %s was not stored: %s", place.key, error)
            return
        self._included.add(key)
        self._any.set()

    def forget(self, place: Place) -> None:
        self._included.discard((place.network, place.key))

    async def follow_setting(self) -> None:
        now, at = self._services.clock.now(), self._services.host.get(daily_at)
        here = ours(self._services.host, self._services.database, jobs)

        def move(db: Connection) -> None:
            # One that is due is still owed, and takes the new time when it has run.
            for job in rows.find(db, here, jobs.c.kind == KIND, jobs.c.due > now):
                if job.payload["at"] != at:
                    rows.move(db, next_run(now, at), {**job.payload, "at": at}, rows.held(job))

        if at != self._followed:
            await self._services.jobs.change(move)
            self._followed = at

    async def include_stored(self) -> None:
        verses = select(verse_counters.c.network, verse_counters.c.place).where(verse_counters.c.noun != "epoch")
        verses = verses.where(ours(self._services.host, self._services.database, verse_counters))
        for network, key in await self._services.database.run(lambda db: db.execute(verses.distinct()).all()):
            # The key is folded already, and this casemapping leaves it as it is.
            await self.include(Place(network, key, casemapping="ascii"))

    async def run(self) -> None:
        await self.include_stored()
        await self._any.wait()
        while True:
            try:
                await self.follow_setting()
            except DatabaseError as error:
                log.error("The verses' daily jobs were not moved: %s", error)
            await asyncio.sleep(POLL_SECONDS)


@feature.background
async def keep_schedule(services: Services) -> None:
    if services.host.messenger:
        await services.state(Schedule).run()
