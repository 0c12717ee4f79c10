"""Copies, checks and reads SQLite files without migrating them. Everything here blocks."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from chinwag.infra.store.database import DatabaseError
from chinwag.infra.store.schema import revision_of

T = TypeVar("T")

# The endings of the files that SQLite keeps beside a database.
COMPANIONS = ("-wal", "-shm", "-journal")


def is_sqlite(file: Path) -> bool:
    """Whether the file starts with SQLite's header."""
    with file.open("rb") as stream:
        return stream.read(16) == b"SQLite format 3\0"


def is_open(file: Path) -> bool:
    """Whether a program has the database open.

    Ask right after `peek`: the last program to close a database deletes its write-ahead log.
    """
    return file.with_name(f"{file.name}-wal").exists()


def copy(file: Path, target: Path) -> None:
    """Copy the database as it is at one moment. That holds up no writer that uses a write-ahead log."""
    try:
        with closing(_connect(file)) as source, closing(sqlite3.connect(target)) as copied:
            # `backup` itself would wait for a lock without end.
            source.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
            source.backup(copied)
    except sqlite3.Error as error:
        raise DatabaseError(f"Can't copy {file} into {target.parent}: {error}.") from error


def peek(file: Path, read: Callable[[Connection], T]) -> T:
    """Run `read` on a connection of its own, and return the result. Raises `DatabaseError`."""
    try:
        with create_engine("sqlite://", creator=lambda: _connect(file), poolclass=NullPool).connect() as db:
            return read(db)
    except DBAPIError as error:
        raise DatabaseError(f"The database can't be read: {error.orig}.") from error


def is_lock(error: DatabaseError) -> bool:
    """Whether `peek` failed only because another program holds the file."""
    driver = getattr(error.__cause__, "orig", None)
    return getattr(driver, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def verify(file: Path) -> str:
    """Check the file and return its revision. Raises `ChinwagError` if it is damaged or not for this version."""

    def check(db: Connection) -> str:
        verdict = db.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
        if verdict != "ok":
            raise DatabaseError(f"The database is damaged: {verdict.splitlines()[-1]}.")
        return revision_of(db)

    return peek(file, check)


def _connect(file: Path) -> sqlite3.Connection:
    """Connect to the file, without creating it."""
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", uri=True)
