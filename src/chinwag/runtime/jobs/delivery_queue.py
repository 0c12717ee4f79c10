"""Delivers stored lines, the jobs of the kind SAY, and keeps jobs waiting until their owners can be reached.

A line is deleted once the server has taken it. Each target gets one at a time, so only one is in doubt after a crash.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from sqlalchemy import ColumnElement, Connection

from chinwag.core.clock import SMALLEST_STEP, Clock
from chinwag.core.host.messenger import Messenger, awaited
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.core.text import duration
from chinwag.infra.consent.consent import Consent
from chinwag.infra.store import jobs as rows
from chinwag.infra.store.jobs import Job, Owner
from chinwag.infra.store.tables import jobs as table
from chinwag.runtime.context.history import Context
from chinwag.runtime.dispatch.admission import enabled
from chinwag.runtime.jobs.leases import Leases
from chinwag.runtime.jobs.queue import SAY
from chinwag.runtime.output import verbatim
from chinwag.runtime.output.outbox import Outbox
from chinwag.text.conversation.follow_ups import ignored
from chinwag.text.reply.marks import unflagged

LATE_AFTER = 60
FIRST_WAIT, LONGEST_WAIT = 15, 1800
DAY = 86400
GIVE_UP_AFTER = 30 * DAY
# Seconds for which it is believed that a nick is still held by the person who was found under it.
FRESH = 0.5


class DeliveryQueue:
    def __init__(
        self,
        host: Host,
        clock: Clock,
        consent: Consent,
        context: Context,
        outbox: Outbox,
        messenger: Messenger,
        leases: Leases,
    ) -> None:
        self._host = host
        self._clock = clock
        self._consent = consent
        self._context = context
        self._outbox = outbox
        self._messenger = messenger
        self._leases = leases
        self._lanes: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        # Since when the clock has run without a step, and its offset meanwhile.
        self._started, self._offset = self._clock.now(), self._clock.offset()
        # Counted, so that a job can tell whether any came while it was looking for its owner.
        self.arrivals = 0

    async def listen(self, wake: Callable[[], None]) -> None:
        while True:
            arrival = await self._messenger.arrival()
            self.arrivals += 1
            await self._leases.record(partial(rows.end_waits, network=arrival.network, name=arrival.name))
            wake()

    async def reach(self, owner: Owner) -> Line | None:
        line = await self._messenger.reach(owner.network, owner.place, owner.who)
        if line is None or not (line.place.private or self._host.get(enabled, line.place)):
            return None
        # An announcement holds nothing from the channel, so it needs no permission from it.
        if owner.nick and self._consent.channels.closed(line.place):
            return None
        # An ignore may last only minutes, so their jobs wait. An announcement is nobody's.
        if owner.nick and any(ignored(replace(line, person=who), self._host) for who in (owner.who, line.person)):
            return None
        return replace(line, msgid=owner.msgid, at=self._clock.now())

    async def deliver(self, job: Job, line: Line | None = None) -> None:
        """Delivers it after whatever older lines its owner is owed there. `line` is where they were last found."""
        async with self._lanes.setdefault((job.owner.network, _awaited(job)), asyncio.Lock()):
            while oldest := await self._leases.record(partial(self._take_oldest, job)):
                arrivals = self.arrivals
                with self._leases.keeping(oldest):
                    if not await self._send(oldest, line):
                        for waiting in {job.id: job, oldest.id: oldest}.values():
                            await self.wait(waiting, arrivals)
                        return
                if oldest.id == job.id:
                    return

    async def caught_up(self, owner: Owner) -> bool:
        """Tries the lines that have long been owed to them there. Until those go, more would only pile up."""
        old = *_owed_to(owner), table.c.created < self._clock.now() - FIRST_WAIT
        if not (owed := await self._leases.record(lambda db: rows.find(db, *old))):
            return True
        await self.deliver(owed[-1])
        return not await self._leases.record(lambda db: rows.find(db, *old))

    async def wait(self, job: Job, arrivals: int) -> None:
        """Puts the job back until its owner turns up. `arrivals` is the count from before it looked for them."""
        now, name = self._clock.now(), _awaited(job)
        if abs(self._clock.offset() - self._offset) > SMALLEST_STEP:
            self._started, self._offset = now, self._clock.offset()
        # A bot that was down for a month, or whose clock has jumped, still gives each job a day.
        if now - job.due > GIVE_UP_AFTER and now - self._started > DAY:
            log.warning("Job %s was dropped: %s could not be reached for %s.", job.id, name, duration(now - job.due))
            await self._leases.record(lambda db: rows.cancel(db, rows.held(job)))
            return
        # Waiting for as long again as it has waited so far doubles the wait each time.
        pause = min(max(now - max(job.due, self._started), FIRST_WAIT), LONGEST_WAIT)
        # The count is read inside the transaction: an arrival after that ends the wait by itself.
        await self._leases.record(lambda db: rows.put_back(db, job, now + pause * (arrivals == self.arrivals), name))

    def _take_oldest(self, job: Job, db: Connection) -> Job | None:
        now = self._clock.now()
        free = table.c.holder.in_(("", self._leases.holder)) | (table.c.next_at <= now)
        for owed in rows.find(db, *_owed_to(job.owner), table.c.id <= job.id, free)[:1]:
            return next(iter(self._leases.take(db, 1, rows.held(owed))), None)
        return None

    async def _send(self, job: Job, line: Line | None) -> bool:
        if line is None or line.msgid != job.owner.msgid or abs(self._clock.now() - line.at) > FRESH:
            line = await self.reach(job.owner)
        if line is None:
            return False
        text, most_lines = job.payload["text"], job.payload.get("most_lines")
        if not most_lines:
            text = " ".join(filter(None, map(str.strip, text.splitlines())))
        if job.payload["due"] and (late := self._clock.now() - job.payload["due"]) > LATE_AFTER:
            text = f"({duration(late)} late) {text}"
        if most_lines:
            pieces, _ = verbatim.lay_out(self._outbox, line, text, most_lines)
        else:
            pieces = self._outbox.pieces(line, text)
        if not await self._messenger.deliver(line, pieces):
            return False

        def delivered(db: Connection) -> None:
            rows.cancel(db, table.c.id == job.id)
            rows.end_waits(db, job.owner.network, _awaited(job))

        await self._leases.record(delivered)
        if not most_lines:
            self._context.output(line, unflagged(text))
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError  # `Messenger.deliver` held it back so that the line could be struck off.
        return True


def _owed_to(owner: Owner) -> tuple[ColumnElement[bool], ...]:
    theirs = table.c.network == owner.network, table.c.person == owner.person, table.c.place == owner.place
    return *theirs, table.c.kind == SAY


def _awaited(job: Job) -> str:
    return awaited(job.owner.place, job.owner.nick)
