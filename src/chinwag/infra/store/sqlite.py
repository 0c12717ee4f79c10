"""The database as one SQLite file, with a write-ahead log."""

import fcntl
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, NullPool, Table, create_engine, event
from sqlalchemy.exc import DBAPIError

from chinwag.core.errors import ChinwagError
from chinwag.core.files import make_folder, replacing
from chinwag.infra.store import damage, snapshots
from chinwag.infra.store.backlog import Backlogged, Locked
from chinwag.infra.store.database import RESTORE, DatabaseError, WriteFailed
from chinwag.infra.store.schema import REVISION, copy_before_migration, create, migrate, revision_of

T = TypeVar("T")

# How long the thread stands still for another process's lock. After the first, work goes to the backlog.
PATIENCE_MS, OPEN_PATIENCE_MS, SCRUB_PATIENCE_MS = 20, 5000, 1000
_REFUSALS = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_READONLY: "my database is read-only",
}


class Sqlite(Backlogged):
    """The database in one file, which one bot uses."""

    def __init__(self, file: Path) -> None:
        super().__init__(create_engine(URL.create("sqlite", database=str(file)), hide_parameters=True))
        self.file = file
        event.listen(self._engine, "connect", _configure)

    def open(self, tables: Sequence[Table], back_up: bool = True) -> None:
        """Create or migrate the file. With `back_up`, it is copied before a migration. It blocks."""
        self.tables = tables
        try:
            if not self.file.exists():
                _create(Path(os.path.realpath(self.file)), tables)
            revision = self._submit(revision_of).result()
            if not revision:
                raise ChinwagError(f"It has no tables. {RESTORE}")
            if revision < REVISION:
                if back_up:
                    copy_before_migration(self.file, revision, partial(snapshots.copy, self.file))
                self._submit(migrate, writes=True).result()
            self._thread.submit(self._use_wal).result()  # It rewrites the header, so only once the file is known.
        except (OSError, sqlite3.Error, ChinwagError) as error:
            self.close()
            cause = f"{error.cause}." if isinstance(error, WriteFailed) else error
            raise ChinwagError(f"Can't open {self.file} (databasePath): {cause}") from error

    def _find_damage(self) -> str:
        # The usual connection would answer from its cache.
        return snapshots.peek(self.file, partial(damage.find, tables=self.tables))

    @contextmanager
    def _cursor(self, patience_ms: int) -> Iterator[Any]:
        """Give a cursor outside any transaction, which waits that long for a lock."""
        with closing(self._engine.raw_connection()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(f"PRAGMA busy_timeout={patience_ms}")
            try:
                yield cursor
            finally:
                cursor.execute(f"PRAGMA busy_timeout={PATIENCE_MS}")

    def _use_wal(self) -> None:
        with self._cursor(OPEN_PATIENCE_MS) as cursor:
            cursor.execute("PRAGMA journal_mode=WAL").fetchall()

    def _rebuild(self) -> bool:
        """Write the file anew. SQLite takes one writer at a time, so the others wait in the backlog."""
        self._thread.submit(self._backlog.pause).result()
        try:
            return super()._rebuild()
        finally:
            self._thread.submit(self._backlog.resume)

    def _scrub(self, rebuild: bool) -> bool:
        """Empties the write-ahead log, which keeps old pages.

        SQLite overwrites a row that is deleted, but not the copies left behind when it was moved between pages.
        `rebuild` writes the whole file anew, which is rid of those too.
        """
        with self._cursor(SCRUB_PATIENCE_MS) as cursor:

            def checkpoint() -> bool:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                return not cursor.fetchall()[0][0]

            try:
                # While the log can't be emptied, each rebuild would add a copy of the database to it.
                emptied = checkpoint()
                if not emptied or not rebuild:
                    return emptied
                cursor.execute("VACUUM")
                return checkpoint()
            except sqlite3.Error as error:
                raise DatabaseError(f"The database failed: {error}.") from error

    def _attempt(self, work: Callable[[Connection], T], writes: bool, only_reading: bool) -> T:
        def read(db: Connection) -> T:
            db.exec_driver_sql("PRAGMA query_only=ON")
            try:
                return work(db)
            finally:
                db.exec_driver_sql("PRAGMA query_only=OFF")

        return self._transact(read if only_reading else work, writes)

    def _transact(self, work: Callable[[Connection], T], writes: bool) -> T:
        try:
            with self._engine.begin() as connection:
                # Python's sqlite3 would leave schema changes outside the transaction, and a migration half done.
                connection.connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                return work(connection)
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                raise Locked("another program has locked my database") from error
            if code in _REFUSALS:
                raise WriteFailed(_REFUSALS[code]) from error
            if damage.is_corruption(cause):
                self._damage_met = str(cause)
            raise DatabaseError(f"The database failed: {cause}.") from error


def _create(file: Path, tables: Sequence[Table]) -> None:
    """Makes a new database under another name and then renames it, so that a crash never leaves an empty file."""
    make_folder(file.parent)
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems can't lock a folder.
            fcntl.flock(folder, fcntl.LOCK_EX)
        if file.exists():  # Another process made it while this one waited for the lock.
            return
        for ending in snapshots.COMPANIONS:  # SQLite would apply a deleted database's log to the new one.
            file.with_name(file.name + ending).unlink(missing_ok=True)
        with replacing(file) as draft:
            engine = create_engine(URL.create("sqlite", database=str(draft)), poolclass=NullPool)
            with engine.begin() as db:
                # The draft is thrown away after a crash, and synced whole before it is renamed.
                db.exec_driver_sql("PRAGMA journal_mode=OFF")
                db.exec_driver_sql("PRAGMA synchronous=OFF")
                create(db, tables)
    except DBAPIError as error:
        raise DatabaseError(f"It can't be made: {error.orig}.") from error
    finally:
        os.close(folder)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    # FULL syncs the log at each commit. On macOS only `fullfsync` gets past the drive's cache.
    for pragma in ("synchronous=FULL", "fullfsync=ON", f"busy_timeout={PATIENCE_MS}", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
