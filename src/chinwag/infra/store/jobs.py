"""Queries on the table of jobs, the work that outlives a restart. Each runs inside the caller's transaction.

A row's `next_at` is when it is next looked at: its time, the end of its lease, or the end of a wait. So a job whose
holder has died comes due again by itself. `takes` counts its leases, and only the latest may finish it.
"""

import json
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from chinwag.core.line import Line, Person
from chinwag.infra.store.tables import jobs

Payload = Mapping[str, Any]
_FREE = {"holder": "", "waits_for": "", "tries": 0}
_RELEASE = jobs.update().values(holder="", waits_for="", next_at=jobs.c.due)


@dataclass(frozen=True, slots=True)
class Owner:
    """Whose job it is, and where its results go."""

    network: str
    # A `Place.key` and a `Line.person_key`.
    place: str
    person: str
    nick: str
    userhost: str
    account: str
    # The request, under which results are threaded.
    msgid: str

    @classmethod
    def of(cls, line: Line) -> "Owner":
        """Return the line's sender, at the line's place."""
        who = line.person
        return cls(line.place.network, line.place.key, line.person_key, who.nick, who.userhost, who.account, line.msgid)

    @property
    def who(self) -> Person:
        """The owner's nick, `user@host` and account."""
        return Person(self.nick, self.userhost, self.account)


@dataclass(frozen=True, slots=True)
class Job:
    """One job, as it was when its row was read."""

    id: int
    kind: str
    owner: Owner
    created: float
    due: float
    payload: Payload
    takes: int
    # Failures in a row.
    tries: int


def add(db: Connection, kind: str, owner: Owner, now: float, due: float, payload: Payload) -> int:
    """Store a new job, and return its id."""
    row = {name: getattr(owner, name) for name in Owner.__slots__}
    row |= {"kind": kind, "created": now, "due": due, "next_at": due, "payload": json.dumps(payload), "takes": 0}
    return int(db.execute(jobs.insert().returning(jobs.c.id), row | _FREE).scalar_one())


def find(db: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    """Return the jobs that meet the conditions, soonest first."""
    return [_job(row) for row in db.execute(select(jobs).where(*conditions).order_by(jobs.c.due, jobs.c.id))]


def cancel(db: Connection, *conditions: ColumnElement[bool]) -> int:
    """Delete the jobs that meet the conditions, and return how many. A running one's outcome is thrown away."""
    return db.execute(jobs.delete().where(*conditions)).rowcount


def move(db: Connection, due: float, payload: Payload, *conditions: ColumnElement[bool]) -> int:
    """Give the jobs a new time and payload, end their leases, and return how many there were."""
    values = {"due": due, "next_at": due, "payload": json.dumps(payload), "takes": jobs.c.takes + 1}
    return db.execute(jobs.update().where(*conditions).values(values | _FREE)).rowcount


def held(job: Job) -> ColumnElement[bool]:
    """Return the condition that selects the job for as long as nobody else has taken, moved or cancelled it."""
    return (jobs.c.id == job.id) & (jobs.c.takes == job.takes)


def take(db: Connection, holder: str, until: float, most: int, *conditions: ColumnElement[bool]) -> list[Job]:
    """Lease up to `most` of the jobs to `holder` until that time, and return them, soonest first."""
    first = select(jobs.c.id).where(*conditions).order_by(jobs.c.next_at, jobs.c.id).limit(most)
    lease = {"holder": holder, "next_at": until, "takes": jobs.c.takes + 1, "waits_for": ""}
    rows = db.execute(jobs.update().where(jobs.c.id.in_(first), *conditions).values(lease).returning(jobs))
    return sorted(map(_job, rows), key=lambda job: (job.due, job.id))


def renew(db: Connection, holder: str, ids: Collection[int], until: float) -> None:
    """Extend the leases that `holder` still has on those jobs."""
    db.execute(jobs.update().where(jobs.c.id.in_(ids), jobs.c.holder == holder).values(next_at=until))


def put_back(db: Connection, job: Job, until: float, waits_for: str) -> None:
    """End the job's lease, and have it wait for that channel or nick, at most until that time."""
    db.execute(jobs.update().where(held(job)).values(holder="", next_at=until, waits_for=waits_for))


def note_failure(db: Connection, job: Job, until: float) -> None:
    """Count a failure of the job, and have it tried again at that time."""
    db.execute(jobs.update().where(held(job)).values(holder="", next_at=until, tries=job.tries + 1))


def end_waits(db: Connection, network: str, name: str) -> None:
    """Release the jobs that wait for that channel or nick. With no name, release all that wait on the network."""
    waiting = _RELEASE.where(jobs.c.network == network, jobs.c.waits_for > "")
    if name:
        waiting = waiting.where(jobs.c.waits_for == name)
    db.execute(waiting)


def recover(db: Connection, holder: str, which: ColumnElement[bool]) -> None:
    """Release the jobs that wait, and those leased to a holder that has just started and so is running nothing."""
    db.execute(_RELEASE.where(which, (jobs.c.holder == holder) | (jobs.c.waits_for > "")))


def pull_in(db: Connection, which: ColumnElement[bool], now: float, lease: float) -> None:
    """End the waits of jobs that were taken before, and shorten their leases, after the clock was set back."""
    update = jobs.update().where(which)
    db.execute(update.where(jobs.c.holder > "", jobs.c.next_at > now + lease).values(next_at=now + lease))
    waiting = (jobs.c.holder == "") & ((jobs.c.waits_for > "") | (jobs.c.tries > 0))
    db.execute(update.where(waiting, jobs.c.due <= now, jobs.c.next_at > now).values(next_at=now))
    db.execute(update.where(jobs.c.created > now).values(created=now))


def bring_forward(db: Connection, due: float, *conditions: ColumnElement[bool]) -> None:
    """Makes later jobs due at that time. Those that are running keep their leases."""
    update = jobs.update().where(*conditions, jobs.c.due > due)
    db.execute(update.where(jobs.c.holder == "").values(next_at=due))
    db.execute(update.values(due=due))


def soonest(db: Connection, *conditions: ColumnElement[bool]) -> float:
    """Return when the first of the jobs is next looked at, or infinity if there is none."""
    at: float | None = db.scalar(select(jobs.c.next_at).where(*conditions).order_by(jobs.c.next_at).limit(1))
    return math.inf if at is None else at


def _job(row: Row[Any]) -> Job:
    owner = Owner(*(getattr(row, name) for name in Owner.__slots__))
    return Job(row.id, row.kind, owner, row.created, row.due, json.loads(row.payload), row.takes, row.tries)
