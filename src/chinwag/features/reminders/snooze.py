"""Putting off a pending reminder, or having one again that has just fired."""

import json
import re
from dataclasses import replace

from sqlalchemy import Connection, select

from chinwag.core.errors import ChinwagError
from chinwag.features.reminders import agenda, reading
from chinwag.features.reminders.entry import KIND, Entry
from chinwag.features.reminders.modes import UNIT
from chinwag.features.reminders.tables import fired_reminders as fired
from chinwag.infra.store import jobs as rows
from chinwag.infra.store.jobs import Job, Owner
from chinwag.infra.store.tables import jobs
from chinwag.runtime.api.call import Call, Services

USUAL = "10 minutes"
# Seconds for which a reminder has just fired.
KEPT = 3600
_ID = re.compile(rf"#(\d{{1,18}})\b\s*|(\d{{1,18}})(?:\s+(?!(?:{UNIT}|[ap]m)\b)|$)", re.IGNORECASE)
_SPAN = re.compile(rf"(?:(?:for|by) )?(?:another )?((?:[\w.]+ )*?[\d.]* ?(?<![a-z]){UNIT}(?![a-z]).*)", re.IGNORECASE)


def note_fire(db: Connection, job: Job, now: float) -> None:
    db.execute(fired.delete().where(fired.c.id == job.id))
    row = {"id": job.id, "network": job.owner.network, "place": job.owner.place, "person": job.owner.person}
    db.execute(fired.insert(), {**row, "at": now, "payload": json.dumps(job.payload)})


async def forget_old_fires(services: Services) -> None:
    before = services.clock.now() - KEPT
    await services.database.run(lambda db: db.execute(fired.delete().where(fired.c.at < before)))


async def snooze(call: Call, arguments: str) -> str:
    """`arguments` are an id, a span or a time, or both, or neither."""
    line, named = call.line, _ID.match(arguments)
    id = int(named[1] or named[2]) if named else None
    wanted = agenda.tidy(call, arguments[named.end() :] if named else arguments) or USUAL
    wanted, now = f"{wanted} minutes" if wanted.isdecimal() else wanted, call.services.clock.now()
    span = None if re.match(r"(?i)(?:until|till|to|in|at|next)\b", wanted) else _SPAN.fullmatch(wanted)
    moment = re.sub(r"(?i)^(?:until|till|to) ", "", wanted)
    phrase = f"in {span[1]}" if span else f"at {moment}" if moment.isdecimal() else moment
    time, zone = await reading.by_code(call, phrase)
    if time.rule or time.text:
        raise ChinwagError('Snooze takes one span or time, such as "20 min" or "until 6pm".')
    due = time.at.timestamp()
    agenda.check_time(call, due)

    def rezoned(entry: Entry) -> Entry:
        return replace(entry, zone=str(time.at.tzinfo)) if not span and not entry.rule else entry

    def again(db: Connection) -> tuple[int, Entry, float] | None:
        query = select(fired).where(fired.c.network == call.network, fired.c.person == line.person_key)
        query = query.where(fired.c.at >= now - KEPT, fired.c.place == line.place.key)
        latest = query.where(fired.c.id == id) if id is not None else query
        if not (row := db.execute(latest.order_by(fired.c.at.desc(), fired.c.id.desc())).first()):
            return None
        entry = rezoned(replace(Entry(**json.loads(row.payload)), rule="", per_hour=0))
        agenda.check_allowance(db, call, Owner.of(line), entry)
        db.execute(fired.delete().where(fired.c.id == row.id))
        new = rows.add(db, KIND, Owner.of(line), now, due, entry.payload)
        if rows.find(db, jobs.c.id == row.id):  # The series goes on, and keeps its id.
            return new, entry, due
        db.execute(jobs.update().where(jobs.c.id == new).values(id=row.id))
        return row.id, entry, due

    def put_off(db: Connection) -> tuple[int, Entry, float]:
        if id is None:
            raise ChinwagError("No reminder of yours has just fired here. For a pending one, give its id.")
        if not (found := rows.find(db, agenda.own(line), jobs.c.id == id)):
            raise ChinwagError(f"You have no reminder #{id}. For minutes, write {id}m.")
        later = due + max(found[0].due - now, 0) if span else due
        agenda.check_time(call, later)
        entry = rezoned(replace(Entry.of(found[0]), fired_at=0.0))
        rows.move(db, later, entry.payload, jobs.c.id == id)
        return id, entry, later

    number, entry, at = await call.services.jobs.change(lambda db: again(db) or put_off(db))
    caveat = zone.caveat(line) if time.used_zone else ""
    return f"{entry.name(number)} snoozed until {entry.when(at, now)}. {caveat}".strip()
