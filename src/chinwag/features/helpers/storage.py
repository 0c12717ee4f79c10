"""What the two tables of questions share: whose rows may be shown, and when they are deleted."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, select

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Place
from chinwag.core.logs import log
from chinwag.features.helpers.settings import feature, keep_days, wait_hours
from chinwag.features.helpers.tables import unanswered_questions, waiting_questions
from chinwag.infra.store.ownership import ours
from chinwag.runtime.api.call import Services
from chinwag.text.conversation.history_line import HistoryLine

HOUR, DAY = 3600, 86400


def at_place(table: Table, place: Place) -> ColumnElement[bool]:
    """Select a channel's rows."""
    return (table.c.network == place.network) & (table.c.place == place.key)


def row_for(services: Services, line: Line, text: str) -> dict[str, object]:
    """Return the columns that both tables have, for a question of the line's sender."""
    network, place, person = line.conversation_key
    asked = {"text": text, "msgid": line.msgid, "at": services.clock.now()}
    return {"network": network, "place": place, "person": person, **asked}


async def current_rows(services: Services, table: Table, place: Place) -> Sequence[Row[Any]]:
    """Return a channel's questions, oldest first, without expired ones and those of people who have opted out."""
    oldest = services.clock.now() - _lifetime(services, table, place)
    query = select(table).where(at_place(table, place), table.c.at > oldest).order_by(table.c.id)
    rows = await services.database.run(lambda db: db.execute(query).all())
    withholds = services.consent.people.withholds
    return [row for row in rows if not withholds(place, HistoryLine(row.at, row.person, "", row.text))]


async def counts_by_channel(services: Services, table: Table, since: float = 0) -> dict[tuple[str, str], int]:
    """Return how many of the table's questions each of this bot's channels has, by network and place."""
    wanted = ours(services.host, services.database, table), table.c.at >= since
    query = select(table.c.network, table.c.place, func.count()).where(*wanted).group_by("network", "place")
    rows = await services.database.run(lambda db: db.execute(query).all())
    return {(network, place): count for network, place, count in rows}


@feature.channel_counts
async def for_the_dashboard(services: Services, since: float) -> Mapping[str, Mapping[tuple[str, str], int]]:
    """Count each channel's unanswered questions since that time, and those that wait now."""
    return {
        "unanswered": await counts_by_channel(services, unanswered_questions, since),
        "waiting for a helper": await counts_by_channel(services, waiting_questions),
    }


@feature.background
async def sweep(services: Services) -> None:
    """Delete expired questions at the start, and every ten minutes."""
    while True:
        try:
            await expire(services)
        except ChinwagError as error:
            log.error("Old questions were not deleted: %s", error)
        await asyncio.sleep(600)


async def expire(services: Services) -> None:
    """Delete the questions that are older than their channel's settings allow."""
    for table in (waiting_questions, unanswered_questions):
        for network, channel in await counts_by_channel(services, table):
            place = Place(network, channel, casemapping="ascii")  # The name is folded already.
            oldest = services.clock.now_for_deleting() - _lifetime(services, table, place)
            await delete(services, table, at_place(table, place) & (table.c.at <= oldest))


async def delete(services: Services, table: Table, which: ColumnElement[bool]) -> int:
    """Delete those rows, and return how many there were."""
    return await services.database.run(partial(_delete, table, which), writes=True)


def _delete(table: Table, which: ColumnElement[bool], db: Connection) -> int:
    return db.execute(table.delete().where(which)).rowcount


def _lifetime(services: Services, table: Table, place: Place) -> int:
    if table is waiting_questions:
        return services.host.get(wait_hours, place) * HOUR
    return services.host.get(keep_days, place) * DAY
