"""What a feature holds on people, and how to hand it over and to erase it."""

from collections.abc import Awaitable, Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Table, select

from chinwag.core.line import Line
from chinwag.infra.store.tables import opt_outs, private_notices, shared_choices
from chinwag.runtime.api.call import Services

Record = Mapping[str, object]


# These name people by `Line.sender_key`, since they are about a `user@host` whatever its nick.
_BY_SENDER = (opt_outs, shared_choices, private_notices)


@dataclass(frozen=True)
class Subject:
    """The person who asks: an account or, without one, a nick and `user@host` together, as in the context."""

    network: str
    # A `Line.person_key`.
    person: str
    # For somebody who is logged in, the `person_key` that they would have if they logged out.
    logged_out: str = ""
    # The `Line.sender_key` of each of the two.
    senders: tuple[str, ...] = ()
    # The bot's nick, under which its replies to their commands are kept.
    bot: str = field(default="", compare=False)

    @classmethod
    def of(cls, line: Line) -> Self:
        """Return the subject that the line's sender is."""
        network, person = line.place.network, line.person
        if not (person.account and person.userhost):
            return cls(network, line.person_key, "", (line.sender_key,), line.room.nick)
        guest = replace(line, person=replace(person, account=""))
        return cls(network, line.person_key, guest.person_key, (line.sender_key, guest.sender_key), line.room.nick)

    @property
    def account(self) -> str:
        """Their account's folded name, or empty."""
        return self.person[1:] if self.person.startswith("$") else ""

    @property
    def keys(self) -> list[str]:
        """Each `person_key` that is theirs."""
        return [key for key in (self.person, self.logged_out) if key]

    def owns(self, key: str) -> bool:
        """Whether that `person_key` is theirs."""
        return key in self.keys

    def rows(self, table: Table) -> ColumnElement[bool]:
        """Select their rows of a table that has the columns `network` and `person`."""
        keys = self.senders if table in _BY_SENDER else self.keys
        return (table.c.network == self.network) & table.c.person.in_(keys)

    def evict(self, cache: MutableMapping[Any, Any]) -> None:
        """For a cache whose keys start with the network and end with a person."""
        for key in [key for key in cache if key[0] == self.network and self.owns(key[-1])]:
            del cache[key]


Export = Callable[[Services, Subject], Awaitable[Sequence[Record]]]
Erase = Callable[[Services, Subject], Awaitable[object]]
Evict = Callable[[Services, Subject], object]


@dataclass(frozen=True)
class PersonalData:
    title: str
    tables: tuple[Table, ...]
    # Where these are None, the person's rows of the tables are exported and deleted whole.
    export: Export | None = None
    erase: Erase | None = None
    # Drops what is in memory, after `erase`.
    evict: Evict | None = None
    # Patterns, within the data folder, of the files that `export` and `erase` look after.
    files: tuple[str, ...] = ()

    async def records(self, services: Services, subject: Subject) -> Sequence[Record]:
        if self.export:
            return await self.export(services, subject)
        return [record for table in self.tables for record in await read(services, table, subject.rows(table))]

    async def clear(self, services: Services, subject: Subject) -> None:
        def delete(db: Connection) -> None:
            for table in self.tables:
                db.execute(table.delete().where(subject.rows(table)))

        try:
            await (self.erase(services, subject) if self.erase else services.database.run(delete, writes=True))
        finally:
            if self.evict:
                self.evict(services, subject)


async def read(services: Services, table: Table, which: ColumnElement[bool], columns: str = "") -> list[dict[str, Any]]:
    """Those rows in the order of their key: whole, or only the columns named."""
    chosen = [table.c[name] for name in columns.split()] or list(table.c)
    query = select(*chosen).where(which).order_by(*table.primary_key)
    return await services.database.run(lambda db: [dict(row) for row in db.execute(query).mappings()])
