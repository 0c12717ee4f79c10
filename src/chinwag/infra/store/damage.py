"""Finds damage in a database, also in tables that no request has touched yet. Everything here blocks."""

from collections.abc import Sequence

from sqlalchemy import Connection, Table, func, inspect, select
from sqlalchemy.exc import DBAPIError

# SQLITE_CORRUPT and SQLITE_NOTADB.
_SQLITE_CODES = (11, 26)
# PostgreSQL's data_corrupted, index_corrupted and undefined_file.
_POSTGRESQL_STATES = ("XX001", "XX002", "58P01")


def is_corruption(error: BaseException | None) -> bool:
    """Returns whether a driver's error says that the database's files are damaged."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in _SQLITE_CODES or getattr(error, "sqlstate", None) in _POSTGRESQL_STATES


def find(db: Connection, tables: Sequence[Table]) -> str:
    """Read every table, and return what is wrong, or nothing. Other errors, such as a lock, are raised."""
    try:
        return _missing_parts(db, tables) or _broken_pages(db, tables)
    except DBAPIError as error:
        if is_corruption(error.orig):
            return str(error.orig).partition("\n")[0]
        raise


def _missing_parts(db: Connection, tables: Sequence[Table]) -> str:
    found = {table: {one["name"] for one in columns} for (_, table), columns in inspect(db).get_multi_columns().items()}
    missing = sorted(table.name for table in tables if table.name not in found)
    if missing:
        return f"it lacks tables: {', '.join(missing)}"
    for table in tables:
        columns = sorted(set(table.c.keys()) - found[table.name])
        if columns:
            return f"its table {table.name} lacks columns: {', '.join(columns)}"
    return ""


def _broken_pages(db: Connection, tables: Sequence[Table]) -> str:
    if db.dialect.name == "sqlite":
        verdict: str = db.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
        return "" if verdict == "ok" else verdict.splitlines()[-1]
    for table in tables:
        # A count of the rows might read only an index.
        db.execute(select(*map(func.count, table.c)))
    return ""
