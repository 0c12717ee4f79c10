"""Copies every row from SQLite into an empty PostgreSQL database, and from PostgreSQL into a new SQLite file."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, MetaData, NullPool, Table, create_engine, func, select, text
from sqlalchemy.exc import DBAPIError

from chinwag.core.errors import ChinwagError
from chinwag.infra.store.database import DatabaseError
from chinwag.infra.store.schema import REVISION, migrate, revision_of

BATCH = 2000
# Or the server would give up on us while SQLite waits for a slow disk.
_NO_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = 0"
_LAST_ID = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id')::regclass)")
_NEVER_REUSES_IDS = text("SELECT sql LIKE '%AUTOINCREMENT%' FROM sqlite_master WHERE name = :table")

# Is told a table's name, the rows copied so far, and how many there are in all.
Progress = Callable[[str, int, int], None]


def in_use(db: Connection, tables: Sequence[Table]) -> list[str]:
    """Return the names of those tables that have rows."""
    return sorted(table.name for table in tables if db.execute(select(table).limit(1)).first())


def copy(source: Connection, target: Connection, tables: Sequence[Table], progress: Progress) -> int:
    """Copy the tables from SQLite into an empty PostgreSQL database, and return the number of rows.

    It runs inside the caller's two transactions.
    """
    if used := in_use(target, tables):
        raise ChinwagError(
            f"The target isn't empty: it has rows in {', '.join(used)}. Nothing was copied. Give a new database."
        )
    done, total = 0, sum(source.scalar(select(func.count()).select_from(table)) or 0 for table in tables)
    target.exec_driver_sql(_NO_IDLE_TIMEOUT)
    for table in tables:
        columns = ", ".join(f'"{column.name}"' for column in table.c)
        rows = source.execute(select(table), execution_options={"yield_per": BATCH})
        statement = f"COPY {table.name} ({columns}) FROM STDIN"
        with rows, closing(target.connection.cursor()) as cursor, cursor.copy(statement) as stream:
            for batch in rows.partitions():
                for row in batch:
                    stream.write_row(row)
                done += len(batch)
                progress(table.name, done, total)
        _continue_ids(source, target, table)
    target.exec_driver_sql(f"ANALYZE {', '.join(table.name for table in tables)}")
    return done


def _continue_ids(source: Connection, target: Connection, table: Table) -> None:
    """Make new ids start after the highest ever given, since people have seen ids of rows that are gone."""
    column = table.autoincrement_column
    if column is None:
        return
    given = source.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": table.name})
    last = max(given or 0, source.scalar(select(func.max(column))) or 0)
    if last:
        target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), last)))


def dump(source: Connection, file: Path) -> None:
    """Copy a PostgreSQL database into a new SQLite file, inside the caller's transaction.

    The file gets the source's revision, which may be an older one.
    """
    source.exec_driver_sql(_NO_IDLE_TIMEOUT)
    revision = revision_of(source)
    engine = create_engine(URL.create("sqlite", database=str(file)), poolclass=NullPool, hide_parameters=True)
    try:
        with engine.begin() as target:
            migrate(target, revision or REVISION)
            if not revision:
                return
            shape = MetaData()
            shape.reflect(target, only=lambda name, _: name != "alembic_version")
            for table in shape.sorted_tables:
                _dump_table(source, target, table)
    except DBAPIError as error:
        raise DatabaseError(f"The copy in {file.parent} failed: {str(error.orig).splitlines()[0]}") from None


def _dump_table(source: Connection, target: Connection, table: Table) -> None:
    with source.execute(select(table), execution_options={"yield_per": BATCH}) as rows:
        for batch in rows.mappings().partitions():
            target.execute(table.insert(), [*map(dict, batch)])
    if target.scalar(_NEVER_REUSES_IDS, {"table": table.name}):
        values = {"name": table.name, "last": source.scalar(_LAST_ID, {"table": table.name}) or 0}
        target.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        target.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
