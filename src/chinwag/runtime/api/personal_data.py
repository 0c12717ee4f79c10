"""Describes what a feature stores about people, and how to export and erase it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from sqlalchemy import ColumnElement, Connection, Table, select

from chinwag.infra.store.database import Database
from chinwag.runtime.api.subject import Subject


class HasDatabase(Protocol):
    """The part of `Services` that is used here."""

    @property
    def database(self) -> Database:
        """The bot's database."""


ServicesT = TypeVar("ServicesT", bound=HasDatabase)
Record = Mapping[str, object]


Export = Callable[[ServicesT, Subject], Awaitable[Sequence[Record]]]
Erase = Callable[[ServicesT, Subject], Awaitable[object]]
Evict = Callable[[ServicesT, Subject], object]


@dataclass(frozen=True)
class PersonalData(Generic[ServicesT]):
    """One kind of data about people, as `privacy export` and `privacy erase` deal with it."""

    title: str
    tables: tuple[Table, ...]
    # Where these are None, the person's rows of the tables are exported and deleted whole.
    export: Export[ServicesT] | None = None
    erase: Erase[ServicesT] | None = None
    # Drops what is in memory, after `erase`.
    evict: Evict[ServicesT] | None = None
    # Patterns, within the data folder, of the files that `export` and `erase` look after.
    files: tuple[str, ...] = ()

    async def records(self, services: ServicesT, subject: Subject) -> Sequence[Record]:
        """Return all of this kind that is stored about the person."""
        if self.export:
            return await self.export(services, subject)
        return [record for table in self.tables for record in await read(services, table, subject.rows(table))]

    async def clear(self, services: ServicesT, subject: Subject) -> None:
        """Erase all of this kind about the person. What is in memory is dropped even if that fails."""

        def delete(db: Connection) -> None:
            for table in self.tables:
                db.execute(table.delete().where(subject.rows(table)))

        try:
            if self.erase:
                await self.erase(services, subject)
            else:
                await services.database.run(delete, writes=True)
        finally:
            if self.evict:
                self.evict(services, subject)


async def read(
    services: HasDatabase, table: Table, which: ColumnElement[bool], columns: str = ""
) -> list[dict[str, Any]]:
    """Return the rows that meet a condition, in the order of their key: whole, or only the columns named."""
    chosen = [table.c[name] for name in columns.split()] or list(table.c)
    query = select(*chosen).where(which).order_by(*table.primary_key)
    return await services.database.run(lambda db: [dict(row) for row in db.execute(query).mappings()])
