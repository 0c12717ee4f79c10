"""Runs durable jobs, and delivers what they have to say.

A job's outcome and its result, a job of the kind SAY, are written in one transaction. The result is deleted once the
server has taken the line. So a process that is killed loses nothing, and repeats only a line that was on its way.
"""

import asyncio
import hashlib
import math
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from chinwag.core.line import Line, Place, Room
from chinwag.core.logs import begin_request, fields, log
from chinwag.core.post import Post, awaited
from chinwag.core.text import duration
from chinwag.store import jobs as rows
from chinwag.store.database import DatabaseError
from chinwag.store.jobs import Job, Owner, Payload
from chinwag.store.tables import jobs as table
from chinwag.turn.admission import enabled
from chinwag.turn.call import Call, Parts
from chinwag.turn.hooks import Outcome

T = TypeVar("T")

SAY = "say"
MOST_RUNNING = 500  # For each network.
LEASE = 60
# Timers don't follow the wall clock over a suspend or a correction, so it is read this often. No query is made.
LONGEST_NAP = 30
FIRST_WAIT, LONGEST_WAIT = 15, 1800
GIVE_UP_AFTER = 30 * 86400
LATE_AFTER = 60


class Jobs:
    """There is one: `parts.shared(Jobs)`."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._kinds = {kind.name: kind for feature in parts.features for kind in feature.hooks.jobs}
        # The same after a restart, so that a bot needn't wait out its own old leases.
        self._holder = hashlib.sha256(f"{socket.gethostname()} {parts.host.data_folder}".encode()).hexdigest()[:16]
        self._running: dict[asyncio.Task[None], Job] = {}
        self._lanes: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._changed = asyncio.Event()
        self._looking = asyncio.Lock()
        self._recovered = False
        self._next_look = 0.0
        self._renewed = 0.0
        self._arrivals = 0

    async def change(self, work: Callable[[Connection], T]) -> T:
        """Runs a transaction that adds or moves jobs. Once it returns, they are safe to confirm."""
        done = await self._parts.database.run(work)
        self._wake()
        return done

    async def add(self, kind: str, owner: Owner, due: float, payload: Payload) -> int:
        now = self._parts.clock.now()
        return await self.change(lambda db: rows.add(db, kind, owner, now, due, payload))

    def say(self, db: Connection, owner: Owner, text: str, due: float | None = None) -> int:
        """For use within `change`: stores a line to be delivered. If it comes well after `due`, it says so."""
        now = self._parts.clock.now()
        return rows.add(db, SAY, owner, now, now, {"text": self._parts.outbox.clean(text), "due": due})

    async def idle(self) -> None:
        """Returns once nothing is due or running."""
        while post := self._parts.host.post:
            await self._look(post)
            if not self._running:
                return
            await asyncio.wait(list(self._running))

    async def run(self) -> None:
        if not (post := self._parts.host.post):
            return
        listening = asyncio.create_task(self._listen(post))
        try:
            while True:
                self._changed.clear()
                await self._tend(post)
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(self._next_look - self._parts.clock.now(), LONGEST_NAP)):
                        await self._changed.wait()
        finally:
            tasks = [listening, *self._running]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _wake(self) -> None:
        self._next_look = 0.0
        self._changed.set()

    async def _listen(self, post: Post) -> None:
        while True:
            arrival = await post.arrival()
            self._arrivals += 1
            self._parts.database.later(partial(rows.end_waits, network=arrival.network, name=arrival.name))
            self._wake()

    async def _tend(self, post: Post) -> None:
        try:
            if self._next_look <= self._parts.clock.now():
                await self._look(post)
        except DatabaseError as error:
            log.error("Jobs were not looked at: %s", error)
            self._next_look = self._parts.clock.now() + FIRST_WAIT

    async def _look(self, post: Post) -> None:
        async with self._looking:
            self._next_look = math.inf
            if not self._parts.host.loaded("LLM"):
                return
            now, busy = self._parts.clock.now(), list(self._running.values())
            room = {name: MOST_RUNNING - sum(job.owner.network == name for job in busy) for name in post.networks()}
            renewing = now - self._renewed >= LEASE / 3

            def look(db: Connection) -> tuple[list[Job], float]:
                if not self._recovered:
                    rows.recover(db, self._holder)
                if renewing and busy:
                    rows.renew(db, self._holder, [job.id for job in busy], now + LEASE)
                taken, times = [], [math.inf]
                for network, most in room.items():
                    due = table.c.network == network, table.c.next_at <= now
                    taken += (some := rows.take(db, self._holder, now + LEASE, max(most, 0), *due))
                    if len(some) < most and (at := rows.soonest(db, network)) is not None:
                        times.append(at)
                return taken, min(times)

            taken, soonest = await self._parts.database.run(look)
            self._recovered, self._renewed = True, now if renewing else self._renewed
            for job in taken:
                task = asyncio.create_task(self._work(post, job))
                self._running[task] = job
                task.add_done_callback(self._finished)
            self._next_look = min(self._next_look, soonest, self._renewed + LEASE / 3 if self._running else math.inf)
            self._changed.set()

    def _finished(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self._wake()
        if not task.cancelled() and (error := task.exception()):
            log.error("A job will be tried again when its lease ends", exc_info=error)

    async def _work(self, post: Post, job: Job) -> None:
        begin_request()
        kind, line, arrivals = self._kinds.get(job.kind), None, self._arrivals
        if kind:
            if kind.needs_listener and not (line := await self._reach(post, job.owner)):
                return await self._wait(job, arrivals)
            log.info("job %s", fields(kind=job.kind, id=job.id, late_s=round(self._parts.clock.now() - job.due, 3)))
            try:
                outcome = await kind.run(Call(line or self._stand_in(job.owner), self._parts), job)
            except Exception:
                log.exception("Job %s failed, and will be tried again", job.id)
                return await self._wait(job, self._arrivals)
            if not (result := await self._finish(job, outcome)):
                return None
            job = result
        return await self._deliver(post, job, line, arrivals)

    async def _finish(self, job: Job, outcome: Outcome) -> Job | None:
        """Returns the result to deliver, under our lease."""
        until = self._parts.clock.now() + LEASE

        def write(db: Connection) -> list[Job]:
            if outcome.again is None:
                ours = rows.cancel(db, rows.held(job))
            else:
                ours = rows.move(db, outcome.again, outcome.payload or job.payload, rows.held(job))
            if ours and outcome.also:
                outcome.also(db)
            if not ours or not outcome.text:
                return []
            result = self.say(db, job.owner, outcome.text, job.due if outcome.timed else None)
            return rows.take(db, self._holder, until, 1, table.c.id == result)

        results = await self._parts.database.run(write)
        if results and (task := asyncio.current_task()):
            self._running[task] = results[0]
        return results[0] if results else None

    async def _deliver(self, post: Post, job: Job, line: Line | None, arrivals: int) -> None:
        owner, parts = job.owner, self._parts
        # One line at a time to each target keeps them in order, and leaves only one in doubt after a crash.
        async with self._lanes.setdefault((owner.network, awaited(owner.place, owner.nick)), asyncio.Lock()):
            if not (line := line or await self._reach(post, owner)):
                return await self._wait(job, arrivals)
            text = " ".join(job.payload["text"].split("\n"))
            if job.payload["due"] and (late := parts.clock.now() - job.payload["due"]) > LATE_AFTER:
                text = f"({duration(late)} late) {text}"
            if not await post.deliver(line, parts.outbox.pieces(line, text)):
                return await self._wait(job, arrivals)
            parts.context.output(line, text)
            await parts.database.run(lambda db: rows.cancel(db, table.c.id == job.id))
        return None

    async def _reach(self, post: Post, owner: Owner) -> Line | None:
        line = await post.reach(owner.network, owner.place, owner.who)
        if line is None or not (line.place.private or self._parts.host.get(enabled, line.place)):
            return None
        return replace(line, msgid=owner.msgid)

    def _stand_in(self, owner: Owner) -> Line:
        return Line(Place(owner.network, owner.place), owner.who, "", Room(""), self._parts.clock.now())

    async def _wait(self, job: Job, arrivals: int) -> None:
        now, name = self._parts.clock.now(), awaited(job.owner.place, job.owner.nick)
        # Counting tries too means that a bot that was down for a month still gives each job a day.
        if now - job.due > GIVE_UP_AFTER and job.tries > 50:
            log.warning("Job %s was dropped: %s could not be reached for %s.", job.id, name, duration(now - job.due))
            await self._parts.database.run(lambda db: rows.cancel(db, rows.held(job)))
            return
        # Whatever it waits for may have turned up while it was looking.
        until = now if arrivals != self._arrivals else now + min(FIRST_WAIT * 2 ** min(job.tries, 10), LONGEST_WAIT)
        await self._parts.database.run(lambda db: rows.put_back(db, job, until, name))
