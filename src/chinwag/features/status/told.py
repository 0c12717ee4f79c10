"""What each channel has been told. Each function runs inside the caller's transaction.

It is kept by channel, so one that the bot joins late, or is away from, catches up by itself.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, Table, and_, func, select

from chinwag.core.line import Place
from chinwag.features.status.news import Knowledge, Known, News
from chinwag.features.status.tables import status_incidents as incidents
from chinwag.features.status.tables import status_rewrites as rewrites
from chinwag.features.status.tables import status_watches as watches

ENDED_KEPT = 30 * 86_400
REWRITES_AN_HOUR = 6


def knowledge(db: Connection, place: Place, url: str) -> Knowledge:
    rows = db.execute(select(incidents).where(_at(incidents, place), incidents.c.page == url))
    known = {row.incident: Known(row.title, row.ended) for row in rows}
    return Knowledge(db.scalar(select(watches.c.since).where(_at(watches, place), watches.c.page == url)), known)


def record(db: Connection, place: Place, url: str, before: Knowledge, news: Sequence[News], now: float) -> None:
    watch = {"network": place.network, "place": place.key, "page": url}
    if before.since is None:
        db.execute(watches.insert().values(**watch, since=now))
    for one in (item.incident for item in news):
        db.execute(
            incidents.delete().where(_at(incidents, place), incidents.c.page == url, incidents.c.incident == one.id)
        )
        ended = (one.ended or now) if one.over else None
        db.execute(incidents.insert().values(**watch, incident=one.id, title=one.title, ended=ended))
    if news:
        db.execute(incidents.delete().where(incidents.c.ended < now - ENDED_KEPT))


def follow_only(db: Connection, place: Place, urls: Collection[str]) -> None:
    """If the channel takes another page up again, it isn't told what happened in between."""
    db.execute(watches.delete().where(_at(watches, place), watches.c.page.not_in(urls)))


def spend_a_rewrite(db: Connection, now: float) -> bool:
    db.execute(rewrites.delete().where(~rewrites.c.at.between(now - 3600, now + 60)))
    if db.execute(select(func.count()).select_from(rewrites)).scalar_one() >= REWRITES_AN_HOUR:
        return False
    db.execute(rewrites.insert().values(at=now))
    return True


def _at(table: Table, place: Place) -> ColumnElement[bool]:
    return and_(table.c.network == place.network, table.c.place == place.key)
