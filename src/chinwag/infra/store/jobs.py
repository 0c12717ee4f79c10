"""Work that outlives a restart. Each function runs inside the caller's transaction.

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
        who = line.person
        return cls(line.place.network, line.place.key, line.person_key, who.nick, who.userhost, who.account, line.msgid)

    @property
    def who(self) -> Person:
        return Person(self.nick, self.userhost, self.account)


@dataclass(frozen=True, slots=True)
class Job:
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
    row = {name: getattr(owner, name) for name in Owner.__slots__}
    row |= {"kind": kind, "created": now, "due": due, "next_at": due, "payload": json.dumps(payload), "takes": 0}
    return int(db.execute(jobs.insert().returning(jobs.c.id), row | _FREE).scalar_one())


def find(db: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    """Soonest first."""
    return [_job(row) for row in db.execute(select(jobs).where(*conditions).order_by(jobs.c.due, jobs.c.id))]


def cancel(db: Connection, *conditions: ColumnElement[bool]) -> int:
    """A job that is running just then has its outcome thrown away."""
    return db.execute(jobs.delete().where(*conditions)).rowcount


def move(db: Connection, due: float, payload: Payload, *conditions: ColumnElement[bool]) -> int:
    values = {"due": due, "next_at": due, "payload": json.dumps(payload), "takes": jobs.c.takes + 1}
    return db.execute(jobs.update().where(*conditions).values(values | _FREE)).rowcount


def held(job: Job) -> ColumnElement[bool]:
    """True for as long as nobody else has taken, moved or cancelled it."""
    return (jobs.c.id == job.id) & (jobs.c.takes == job.takes)


def take(db: Connection, holder: str, until: float, most: int, *conditions: ColumnElement[bool]) -> list[Job]:
    first = select(jobs.c.id).where(*conditions).order_by(jobs.c.next_at, jobs.c.id).limit(most)
    lease = {"holder": holder, "next_at": until, "takes": jobs.c.takes + 1, "waits_for": ""}
    rows = db.execute(jobs.update().where(jobs.c.id.in_(first), *conditions).values(lease).returning(jobs))
    return sorted(map(_job, rows), key=lambda job: (job.due, job.id))


def renew(db: Connection, holder: str, ids: Collection[int], until: float) -> None:
    db.execute(jobs.update().where(jobs.c.id.in_(ids), jobs.c.holder == holder).values(next_at=until))


def put_back(db: Connection, job: Job, until: float, waits_for: str) -> None:
    db.execute(jobs.update().where(held(job)).values(holder="", next_at=until, waits_for=waits_for))


def note_failure(db: Connection, job: Job, until: float) -> None:
    db.execute(jobs.update().where(held(job)).values(holder="", next_at=until, tries=job.tries + 1))


def end_waits(db: Connection, network: str, name: str) -> None:
    """Those for that channel or nick, or all of the network's."""
    db.execute(_RELEASE.where(jobs.c.network == network, jobs.c.waits_for == name if name else jobs.c.waits_for > ""))


def recover(db: Connection, holder: str, which: ColumnElement[bool]) -> None:
    """For a holder that has just started, and so is running nothing."""
    db.execute(_RELEASE.where(which, (jobs.c.holder == holder) | (jobs.c.waits_for > "")))


def pull_in(db: Connection, which: ColumnElement[bool], now: float, lease: float) -> None:
    """After the clock was set back: ends the waits of jobs that have been taken before, and shortens their leases."""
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
    at: float | None = db.scalar(select(jobs.c.next_at).where(*conditions).order_by(jobs.c.next_at).limit(1))
    return math.inf if at is None else at


def _job(row: Row[Any]) -> Job:
    owner = Owner(*(getattr(row, name) for name in Owner.__slots__))
    return Job(row.id, row.kind, owner, row.created, row.due, json.loads(row.payload), row.takes, row.tries)
