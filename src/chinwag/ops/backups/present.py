"""What a restore needs to know of the databases that have gone on since the backup."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table, inspect, select

from chinwag.app.home import Home
from chinwag.hosts.console import Console
from chinwag.infra.consent.erasures import Erasure, stored
from chinwag.infra.store import snapshots
from chinwag.infra.store.configured import postgresql, sqlite_file
from chinwag.infra.store.database import database_url
from chinwag.infra.store.tables import ai_switches, erasures, opt_outs, published_files

# A restore must not undo a person's or a channel's no. Of two rows for the same, the later holds.
_CHOICES = (opt_outs, ai_switches)


@dataclass(frozen=True)
class Present:
    choices: dict[Table, list[dict[str, Any]]] = field(default_factory=dict)
    pages: list[str] = field(default_factory=list)
    erased: dict[str, Erasure] = field(default_factory=dict)

    @classmethod
    def read(cls, db: Connection) -> "Present":
        """Its tables may be of any revision."""
        there = inspect(db).get_table_names()
        return cls(
            {table: [*map(dict, db.execute(select(table)).mappings())] for table in _CHOICES if table.name in there},
            list(db.scalars(select(published_files.c.name))) if published_files.name in there else [],
            stored(db) if erasures.name in there else {},
        )

    @classmethod
    def of(cls, home: Home) -> "Present":
        """From the database that the home's saved settings name. Its bot may be running."""
        settings = Console(home, ())
        if url := settings.get(database_url):
            return postgresql(url).look(cls.read)
        file = sqlite_file(settings, home.data)
        return snapshots.peek(file, cls.read) if file.is_file() else cls()

    def carry_into(self, db: Connection) -> None:
        for table, rows in self.choices.items():
            for row in rows:
                key = {column.name: row[column.name] for column in table.primary_key}
                db.execute(table.delete().filter_by(**key).where(table.c.at <= row["at"]))
                db.execute(table.insert().prefix_with("OR IGNORE"), row)
