"""Facts from people who may not teach. Each waits, unused, until somebody who may accepts or drops it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line
from chinwag.features.facts.editor import rows_for
from chinwag.features.facts.fact import Audience, Fact
from chinwag.features.facts.tables import fact_suggestions as table
from chinwag.infra.store.ownership import under_same_limits

# In one channel.
MOST_WAITING, MOST_BY_ONE_PERSON = 50, 5
KEPT_DAYS = 30


def add(db: Connection, line: Line, fact: Fact, now: float) -> int:
    """Store a suggestion by the line's sender for its channel, and return its id."""
    audience = Audience.of_channel(line.place)
    here = rows_for(audience, table)
    if _count(db, here & under_same_limits(line, table)) >= MOST_BY_ONE_PERSON:
        raise ChinwagError(f"Not saved: {MOST_BY_ONE_PERSON} suggestions of yours are waiting for an operator.")
    if _count(db, here) >= MOST_WAITING:
        raise ChinwagError(f"Not saved: {MOST_WAITING} suggestions are waiting for an operator here.")
    author = {"person": line.person_key, "nick": line.person.nick, "at": now}
    insert = table.insert().values(**audience._asdict(), **author, name=fact.name, text=fact.text)
    return int(db.execute(insert.returning(table.c.id)).scalar_one())


def waiting(db: Connection, audience: Audience) -> Sequence[Row[Any]]:
    """Return the audience's suggestions, oldest first."""
    return db.execute(select(table).where(rows_for(audience, table)).order_by(table.c.id)).all()


def take(db: Connection, audience: Audience, id: int) -> Fact:
    """Delete one of the audience's suggestions, and return the fact that it held."""
    delete = table.delete().where(rows_for(audience, table), table.c.id == id)
    row = db.execute(delete.returning(table.c.name, table.c.text)).first()
    if row is None:
        raise ChinwagError(f"No suggestion {id} is waiting here.")
    return Fact(row.name, row.text)


def expire(db: Connection, which: ColumnElement[bool], now: float) -> None:
    """Delete those of the selected suggestions that have waited for `KEPT_DAYS`."""
    db.execute(table.delete().where(which, table.c.at < now - KEPT_DAYS * 86400))


def _count(db: Connection, which: ColumnElement[bool]) -> int:
    return db.execute(select(func.count()).where(which)).scalar_one()
