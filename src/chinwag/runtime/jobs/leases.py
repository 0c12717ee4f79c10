"""Marks the jobs that this process is working on, so that no other process runs them."""

import asyncio
import hashlib
import socket
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection

from chinwag.core.clock import Clock
from chinwag.core.logs import log
from chinwag.infra.store import jobs as rows
from chinwag.infra.store.database import Database, DatabaseError
from chinwag.infra.store.jobs import Job

T = TypeVar("T")

LEASE = 60
RENEW_EVERY = LEASE / 3
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15


class Leases:
    """This process's leases. A lease lasts a minute unless it is renewed, so a dead process's jobs become free."""

    def __init__(self, database: Database, clock: Clock, data_folder: Path) -> None:
        self._database = database
        self._clock = clock
        # The same after a restart, so that a bot needn't wait out its own old leases.
        self.holder = hashlib.sha256(f"{socket.gethostname()} {data_folder}".encode()).hexdigest()[:16]
        self._kept: Counter[int] = Counter()

    @property
    def ids(self) -> list[int]:
        """The ids of the jobs whose leases must be renewed."""
        return list(self._kept)

    @contextmanager
    def keeping(self, job: Job) -> Iterator[None]:
        """Have the job's lease renewed for as long as the block runs."""
        self._kept[job.id] += 1
        try:
            yield
        finally:
            self._kept[job.id] -= 1
            if not self._kept[job.id]:
                del self._kept[job.id]

    def take(self, db: Connection, most: int, *conditions: ColumnElement[bool]) -> list[Job]:
        """Lease up to `most` of the jobs that meet the conditions, and return them."""
        return rows.take(db, self.holder, self._clock.now() + LEASE, most, *conditions)

    async def record(self, work: Callable[[Connection], T]) -> T:
        """Run a transaction that must not be lost, trying again for as long as the database is locked or full.

        It records what has happened and would otherwise happen again, so it is also queued if the bot stops meanwhile.
        """
        pause = FIRST_PAUSE
        while True:
            try:
                return await self._database.run_through(work)
            except DatabaseError as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
                log.error("A job is waiting for the database: %s", error)
            try:
                await asyncio.sleep(pause)
            except asyncio.CancelledError:
                self._database.later(work, "jobs' outcomes")
                raise
            pause = min(2 * pause, LONGEST_PAUSE)
