"""Keeps all facts in memory, since the router must know their names without waiting."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TypeVar

from sqlalchemy import Connection, select

from chinwag.core.line import Line, Place
from chinwag.features.facts.editor import Author, Editor, from_row
from chinwag.features.facts.fact import Audience, Fact, key_of
from chinwag.features.facts.tables import facts
from chinwag.infra.store.database import saving
from chinwag.infra.store.ownership import ours
from chinwag.runtime.api.call import Services

T = TypeVar("T")


class KnownFacts:
    """The stored facts, which all changes pass through. Get it with `services.state(KnownFacts)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        # An audience's mapping is replaced and never changed, so the host's thread may read it.
        self._by_audience: dict[Audience, Mapping[str, Fact]] = {}

    def of(self, audience: Audience) -> Mapping[str, Fact]:
        """Return the audience's own facts, each under the key of every name that it has."""
        return self._by_audience.get(audience, {})

    def at(self, place: Place) -> dict[str, Fact]:
        """Return the facts that hold at a place, as `of` does. A channel's own fact hides the network's."""
        own, shared = self.of(Audience.of_channel(place)), self.of(Audience.of_network(place))
        return {key: fact for key, fact in shared.items() if fact.key not in own} | dict(own)

    def named(self, place: Place, name: str) -> Fact | None:
        """Return the fact of that name at a place. Any thread may ask."""
        key = key_of(name)
        return self.of(Audience.of_channel(place)).get(key) or self.of(Audience.of_network(place)).get(key)

    def everywhere(self) -> set[Fact]:
        """Return the facts of all audiences."""
        return {fact for by_name in list(self._by_audience.values()) for fact in by_name.values()}

    async def load(self) -> None:
        """Read all facts from the database."""
        services = self._services
        query = select(facts).where(ours(services.host, services.database, facts))

        def read(db: Connection) -> dict[Audience, Mapping[str, Fact]]:
            loaded: defaultdict[Audience, dict[str, Fact]] = defaultdict(dict)
            for row in db.execute(query):
                fact = from_row(row)
                loaded[Audience(row.network, row.place)].update(dict.fromkeys(map(key_of, fact.names), fact))
            return dict(loaded)

        self._by_audience = await services.database.run(read)

    async def edit(self, line: Line, audience: Audience, change: Callable[[Editor], T]) -> T:
        """Make a change in the name of the line's sender, and return its result once it is on the disk."""
        services = self._services
        author = Author("", "", services.clock.now())
        if services.consent.allows(line):
            author = Author(line.person_key, line.person.nick, author.at)

        def write(db: Connection) -> tuple[T, Mapping[str, Fact]]:
            editor = Editor(db, audience, author)
            return change(editor), editor.by_name

        async def write_and_remember() -> T:
            with saving("the fact"):
                result, by_name = await services.database.run(write, writes=True)
            self._by_audience[audience] = by_name
            return result

        # A request that is cancelled after the commit must not leave the old facts in memory.
        return await asyncio.shield(write_and_remember())
