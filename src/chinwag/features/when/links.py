"""Which schedule each channel has linked."""

from sqlalchemy import ColumnElement, Connection, select

from chinwag.core.line import Place
from chinwag.features.when.tables import schedule_links
from chinwag.runtime.api.call import Services


class Links:
    def __init__(self, services: Services) -> None:
        self._database = services.database
        # Every turn asks whether its channel has a link, so that much is kept in memory.
        self._linked: set[tuple[str, str]] = set()

    async def load(self) -> None:
        query = select(schedule_links.c.network, schedule_links.c.place)
        self._linked = await self._database.run(lambda db: {(row.network, row.place) for row in db.execute(query)})

    def has(self, place: Place) -> bool:
        return _key(place) in self._linked

    async def get(self, place: Place) -> str | None:
        query = select(schedule_links.c.url).where(_of(place))
        url: str | None = await self._database.run(lambda db: db.scalar(query))
        return url

    async def save(self, place: Place, url: str) -> None:
        network, channel = _key(place)

        def replace(db: Connection) -> None:
            db.execute(schedule_links.delete().where(_of(place)))
            db.execute(schedule_links.insert(), {"network": network, "place": channel, "url": url})

        await self._database.run(replace)
        self._linked.add(_key(place))

    async def remove(self, place: Place) -> bool:
        """Returns whether there was one."""
        removed = await self._database.run(lambda db: db.execute(schedule_links.delete().where(_of(place))).rowcount)
        self._linked.discard(_key(place))
        return removed > 0


def _key(place: Place) -> tuple[str, str]:
    # Not `place.key`: the link is the channel's, also for a message to `@#chan`.
    return place.network, place.fold(place.channel)


def _of(place: Place) -> ColumnElement[bool]:
    network, channel = _key(place)
    return (schedule_links.c.network == network) & (schedule_links.c.place == channel)
