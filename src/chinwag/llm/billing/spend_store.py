"""Counts what is spent, and what is set aside for calls in flight.

A call goes while the two together are under every cap. So, if no call costs more than was set aside for it, only the
last one to go can pass a cap.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from sqlalchemy import Connection, select

from chinwag.core.clock import Clock
from chinwag.core.errors import ServiceError
from chinwag.core.logs import log
from chinwag.infra.store import reservations as rows
from chinwag.infra.store.database import Database, DatabaseError
from chinwag.infra.store.reservations import Key
from chinwag.infra.store.tables import spending
from chinwag.llm.billing.caps import EVERYBODY, Cap, Standing, periods
from chinwag.llm.slots import MOST_WAITING, TOO_MANY

# Whole billionths of a dollar add up exactly.
UNITS = 10**9
# A server may claim any number of tokens, and the column has 64 bits.
MOST_DOLLARS = 10**6
FRESH_SECONDS = 1
UNREADABLE = "I can't read what I have spent, so I won't spend more; the bot's log says why."


@dataclass
class Reservation:
    """Money that is set aside under some caps for one call."""

    caps: Sequence[Cap]
    dollars: float
    # What the call counts as if it leaves and no answer comes back.
    if_lost: float
    # The call has left, and may be billed.
    begun: bool = False
    # Its name in the database, if it is stored there.
    call: str = ""

    def lost(self) -> Counter[Key]:
        """Return the units that the call adds to each total if it is lost. A person's own total is spared."""
        return Counter({key_of(cap): units(self.if_lost) for cap in self.caps if not cap.personal})

    def costs(self, dollars: float | None) -> Counter[Key]:
        """Return the units that the call adds to each total. `dollars` is None if no outcome is known."""
        if dollars is not None:
            return Counter(dict.fromkeys(map(key_of, self.caps), units(dollars)))
        return self.lost() if self.begun else Counter()


class SpendStore(Protocol):
    """Keeps the totals of spending for `Budget`. No method needs more than one transaction, unless it waits."""

    async def reserve(self, caps: Sequence[Cap], dollars: float, if_lost: float = 0.0) -> Reservation | Cap:
        """Check every cap and set the money aside under each, as one step.

        It returns the cap that is used up, if one is, and waits while only other reservations are in the way. A cap of
        0 counts and never refuses.
        """

    async def begin(self, reservation: Reservation) -> None:
        """Mark the call as sent, so that it counts as lost if the process is killed."""

    async def settle(self, reservation: Reservation, dollars: float | None) -> list[Standing]:
        """Replace the reservation with the cost, even if the caller is cancelled, and return its caps' standing.

        `dollars` is None if no outcome is known. A reservation of 0 dollars didn't come from `reserve`: it is for a
        charge that nobody foresaw.
        """

    async def standing(self, caps: Sequence[Cap]) -> list[Standing]:
        """Return what is spent against each cap, without reservations."""

    async def refresh(self) -> None:
        """Learn what other processes have spent, and delete the totals of past periods."""

    async def close(self) -> None:
        """Finish or stop the work that runs in the background."""


class MemorySpendStore:
    """The `SpendStore` of a bot with a database of its own.

    It decides from memory and writes behind, so it learns one call late what another process has spent.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._reserved: Counter[Key] = Counter()
        # By this process: what is settled, and what it has added to the table, which includes calls in flight.
        self._settled: Counter[Key] = Counter()
        self._written: Counter[Key] = Counter()
        # By earlier processes, and by those that run beside this one.
        self._others: Counter[Key] = Counter()
        self._waiting: dict[asyncio.Future[None], None] = {}
        self._reading: asyncio.Task[None] | None = None
        self._read_at = 0.0
        # The day of the last read that succeeded.
        self._day = ""

    async def reserve(self, caps: Sequence[Cap], dollars: float, if_lost: float = 0.0) -> Reservation | Cap:
        """Set the money aside in memory, or return the cap that is used up."""
        await self._load()
        while not (outcome := verdict(Reservation(caps, dollars, if_lost), self._spent, self._reserved)):
            await self._next_settlement()
        return outcome

    async def begin(self, reservation: Reservation) -> None:
        """Write the call's cost as if it were lost. `settle` corrects that."""
        reservation.begun = True
        self._write(reservation.lost())

    async def settle(self, reservation: Reservation, dollars: float | None) -> list[Standing]:
        """Count the real cost, and wake the calls that wait for room."""
        costs = reservation.costs(dollars)
        self._settled.update(costs)
        for key in map(key_of, reservation.caps):
            self._reserved[key] -= units(reservation.dollars)
            if not self._reserved[key]:
                del self._reserved[key]
        if reservation.begun:
            costs.subtract(reservation.lost())  # `begin` has written that much.
        self._write(costs)
        for waiter in self._waiting:
            if not waiter.done():
                waiter.set_result(None)
        return self._standing(reservation.caps)

    async def standing(self, caps: Sequence[Cap]) -> list[Standing]:
        """Return what is spent against each cap, from memory."""
        await self._load()
        return self._standing(caps)

    async def refresh(self) -> None:
        """Read the stored totals again."""
        if self._reading:  # It may have looked already.
            await asyncio.wait([self._reading])
        await asyncio.wait([self._begin_reading()])

    async def close(self) -> None:
        """Wait for a read that is under way."""
        if self._reading:
            await asyncio.wait([self._reading])

    def _standing(self, caps: Sequence[Cap]) -> list[Standing]:
        return [Standing(cap, self._spent(key_of(cap)) / UNITS) for cap in caps]

    def _spent(self, key: Key) -> int:
        return self._settled[key] + self._others[key]

    async def _next_settlement(self) -> None:
        if len(self._waiting) >= MOST_WAITING:
            raise ServiceError(TOO_MANY)
        waiter = asyncio.get_running_loop().create_future()
        self._waiting[waiter] = None
        try:
            await waiter
        finally:
            del self._waiting[waiter]

    def _write(self, amounts: Mapping[Key, int]) -> None:
        if not any(amounts.values()):
            return
        self._written.update(amounts)
        self._database.later(partial(rows.spend, amounts=amounts), "spending")

    async def _load(self) -> None:
        """Read the stored totals if they are stale. Only a process's first call waits for that."""
        if not self._day:
            await asyncio.wait([self._begin_reading()])
        elif abs(self._clock.now() - self._read_at) >= FRESH_SECONDS:
            self._begin_reading()
        if not self._day:
            raise DatabaseError(UNREADABLE)

    def _begin_reading(self) -> asyncio.Task[None]:
        if not self._reading:
            self._read_at = self._clock.now()
            self._reading = asyncio.create_task(self._read(self._read_at))
        return self._reading

    async def _read(self, now: float) -> None:
        day, month = (period.name for period in periods(now))
        current, whole = spending.c.period.in_([day, month]), (month, EVERYBODY)
        # The database works in order, so the read sees exactly these writes of ours.
        written = self._written.copy()
        known = written[whole] + self._others[whole] if day == self._day else None

        def read(db: Connection) -> dict[Key, int] | None:
            if written and self._database.behind:
                return None  # Some of those writes are missing, and would be taken off what others have spent.
            total = select(spending.c.amount).where(spending.c.period == month, spending.c.account == EVERYBODY)
            if (db.scalar(total) or 0) == known:
                return None
            return {(row.period, row.account): row.amount for row in db.execute(select(spending).where(current))}

        try:
            stored = await self._database.run(read)
        except DatabaseError as error:
            log.error("Spending was not read: %s", error)
            return
        finally:
            self._reading = None
        if stored is not None:
            self._others = Counter(stored) - written
        if day != self._day:
            self._day = day
            self._forget_before(day, month)

    def _forget_before(self, day: str, month: str) -> None:
        for counts in (self._settled, self._written):
            for key in [key for key in counts if key[0] not in (day, month)]:
                del counts[key]
        self._database.later(partial(rows.delete_before, day=day, month=month))


def verdict(wanted: Reservation, spent: Callable[[Key], int], reserved: Counter[Key]) -> Reservation | Cap | None:
    """Decide whether a reservation fits under its caps.

    It returns the reservation, now added to `reserved`; or the cap that is used up; or None if the call must wait.
    """
    limits = [(cap, key_of(cap), max(units(cap.dollars), 1)) for cap in wanted.caps if cap.dollars]
    if used_up := [cap for cap, key, limit in limits if spent(key) >= limit]:
        return max(used_up, key=lambda cap: cap.period.ends)
    if any(spent(key) + reserved[key] >= limit for _, key, limit in limits):
        return None
    reserved.update(dict.fromkeys(map(key_of, wanted.caps), units(wanted.dollars)))
    return wanted


def key_of(cap: Cap) -> Key:
    """Return the key of the total that a cap limits."""
    return cap.period.name, cap.spender


def units(dollars: float) -> int:
    """Convert dollars to the whole units in which totals are kept."""
    return round(min(max(dollars, 0), MOST_DOLLARS) * UNITS)
