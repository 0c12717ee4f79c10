"""The `SpendStore` of bots that share a database. Every decision is made there, so a cap holds for all exactly."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from chinwag.core.clock import Clock
from chinwag.core.errors import ServiceError
from chinwag.core.logs import log
from chinwag.infra.store import reservations as rows
from chinwag.infra.store.database import Database, DatabaseError
from chinwag.infra.store.reservations import Key
from chinwag.llm.billing.caps import Cap, Standing, periods
from chinwag.llm.billing.spend_store import UNITS, UNREADABLE, Reservation, key_of, units, verdict
from chinwag.llm.slots import MOST_WAITING, TOO_MANY

# Seconds.
LEASE = 60
RENEW_EVERY = LEASE / 6
# Nothing tells us that another bot has settled, so while a call waits for that, we look this often.
LOOK_EVERY = 0.25

_Answer = asyncio.Future[Reservation | Cap]


class SharedSpendStore:
    """Keeps reservations and totals in the database.

    One task decides for all calls that wait, in their order and in one transaction, and renews the reservations.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._waiting: dict[_Answer, Reservation] = {}
        # By `Reservation.call`: those in flight, and the cost of those whose settlement is not yet stored.
        self._held: set[str] = set()
        self._owed: dict[str, Mapping[Key, int]] = {}
        self._changed = asyncio.Event()
        self._decider: asyncio.Task[None] | None = None

    async def reserve(self, caps: Sequence[Cap], dollars: float, if_lost: float = 0.0) -> Reservation | Cap:
        """Wait for the deciding task to store a reservation, or to name the cap that is used up."""
        if len(self._waiting) >= MOST_WAITING:
            raise ServiceError(TOO_MANY)
        answer: _Answer = asyncio.get_running_loop().create_future()
        self._waiting[answer] = wanted = Reservation(caps, dollars, if_lost, call=secrets.token_hex(8))
        self._wake()
        try:
            return await answer
        except asyncio.CancelledError:
            # It may have been granted, or be about to be.
            self._release(wanted.call, {})
            raise
        finally:
            del self._waiting[answer]

    async def begin(self, reservation: Reservation) -> None:
        """Store that the call has left, and what it counts as if its reservation lapses."""
        await self._database.run(partial(rows.begin, call=reservation.call, if_lost=reservation.lost()), writes=True)
        reservation.begun = True

    async def settle(self, reservation: Reservation, dollars: float | None) -> list[Standing]:
        """Store the real cost. If that fails, the deciding task tries again."""
        call, caps, cost = reservation.call, reservation.caps, reservation.costs(dollars)

        def write(db: Connection) -> list[Standing]:
            if call:
                rows.settle(db, call, cost)
            else:
                rows.spend(db, cost)
            return self._standing(caps, db)

        try:
            standing = await self._database.run_through(write)
        except asyncio.CancelledError:
            self._release(call, cost)
            raise
        except DatabaseError as error:
            # The answer is paid for, so it goes out all the same.
            log.error("The cost of a call is not yet stored: %s", error)
            self._release(call, cost)
            return []
        self._held.discard(call)
        if self._waiting:
            self._wake()
        return standing

    async def standing(self, caps: Sequence[Cap]) -> list[Standing]:
        """Return what all the bots have spent against each cap."""
        return await self._database.run(partial(self._standing, caps))

    async def refresh(self) -> None:
        """Delete the totals of past periods. Nothing is cached, so there is nothing to read again."""
        day, month = periods(self._clock.now())
        self._database.later(partial(rows.delete_before, day=day.name, month=month.name))

    async def close(self) -> None:
        """Stop the deciding task, and queue the settlements that are not yet stored."""
        if self._decider:
            self._decider.cancel()
            await asyncio.wait([self._decider])
        for call, cost in self._owed.items():
            self._database.later(partial(rows.settle, call=call, cost=cost))

    def _standing(self, caps: Sequence[Cap], db: Connection) -> list[Standing]:
        spent = rows.totals(db, [*map(key_of, caps)], self._clock.now()).spent
        return [Standing(cap, spent[key_of(cap)] / UNITS) for cap in caps]

    def _release(self, call: str, cost: Mapping[Key, int]) -> None:
        self._held.discard(call)
        self._owed[call] = cost
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        if not self._decider or self._decider.done():
            self._decider = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        while self._waiting or self._held or self._owed:
            self._changed.clear()
            undecided = await self._round()
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_EVERY if undecided else RENEW_EVERY):
                    await self._changed.wait()

    async def _round(self) -> bool:
        """Settle, renew and decide in one transaction. Return whether a call is left waiting."""
        asked = {answer: wanted for answer, wanted in self._waiting.items() if not answer.done()}
        held, owed = set(self._held), dict(self._owed)

        def write(db: Connection) -> list[Reservation | Cap | None]:
            for call, cost in owed.items():
                rows.settle(db, call, cost)
            if held:
                rows.renew(db, held, self._clock.now() + LEASE)
            return self._decide(db, list(asked.values())) if asked else []

        try:
            outcomes = await self._database.run(write, writes=True)
        except DatabaseError as error:
            if asked:
                log.error("Spending was not read: %s", error)
            for answer, wanted in asked.items():
                if not answer.done():
                    answer.set_exception(DatabaseError(UNREADABLE))
                    self._owed[wanted.call] = {}  # It may be only the news of the commit that was lost.
            return False
        for call in owed:
            del self._owed[call]
        for answer, outcome in zip(asked, outcomes, strict=True):
            if outcome and not answer.done():
                answer.set_result(outcome)
                if isinstance(outcome, Reservation):
                    self._held.add(outcome.call)
        return None in outcomes

    def _decide(self, db: Connection, asked: Sequence[Reservation]) -> list[Reservation | Cap | None]:
        now, outcomes = self._clock.now(), list[Reservation | Cap | None]()
        spent, reserved = rows.totals(db, {key_of(cap) for wanted in asked for cap in wanted.caps}, now)
        for wanted in asked:
            outcome = verdict(wanted, spent.__getitem__, reserved)
            outcomes.append(outcome)
            if outcome is wanted:
                rows.add(db, wanted.call, [*map(key_of, wanted.caps)], units(wanted.dollars), now + LEASE)
        return outcomes
