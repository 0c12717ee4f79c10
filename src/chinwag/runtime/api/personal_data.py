"""What a feature holds on people, and how to hand it over and to erase it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, select

from chinwag.runtime.api.call import Services
from chinwag.runtime.api.subject import Subject as Subject

Record = Mapping[str, object]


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
