"""The database on a PostgreSQL server, which several bots may share.

It keeps SQLite's rules, which all queries are written for: a transaction sees one snapshot, and there is one writer
at a time. So what a writer has read still holds when it commits, and ids appear in rising order.
"""

import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import Connection, Table, create_engine, event
from sqlalchemy.exc import DBAPIError

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.infra.store import copying, damage, dialect, marker
from chinwag.infra.store.backlog import Backlogged, Locked
from chinwag.infra.store.database import DatabaseError, WriteFailed
from chinwag.infra.store.schema import REVISION, copy_before_migration, create, migrate, revision_of

T = TypeVar("T")

# A machine that vanishes is noticed within about half a minute. The address may set others.
_CONNECTING = {
    "application_name": "chinwag",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
# The server drops a bot that hangs with the write lock before the others give up waiting for it.
_SESSION = "SET idle_in_transaction_session_timeout = '15s'; SET lock_timeout = '20s'"
# With `off`, a commit returns before it is on the disk. The other values all wait at least for that.
_DURABLY = "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
_LONG_TIMEOUTS = "SET LOCAL idle_in_transaction_session_timeout = '10min'; SET LOCAL lock_timeout = '10min'"
# Unlike an advisory lock, it is held before the snapshot is taken. Readers and pg_dump pass it.
_WRITE_LOCK = "LOCK TABLE alembic_version IN SHARE ROW EXCLUSIVE MODE"
_MIGRATION_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'chinwag')})"
# By SQLSTATE: a broken connection, a server that is stopping or starting, and our own timeout.
_CUT_OFF = ("08", "57P", "25P03")
_UNREACHABLE = "my database server can't be reached"
_REFUSALS = {
    "25006": "my database is read-only",
    "53100": "my database server's disk is full",
    "55P03": "another program has locked my database",
}


class _NeedsLock(Exception):
    """A transaction that began without the write lock has tried to write."""


class Postgresql(Backlogged):
    """The database on a server. Each transaction that writes first takes one lock, which all bots share."""

    shared = True

    def __init__(self, url: str) -> None:
        try:
            self._options: dict[str, Any] = {**_CONNECTING, **conninfo_to_dict(url), "client_encoding": "utf8"}
        except (psycopg.Error, UnicodeError):
            # The driver's words would quote the password.
            raise ChinwagError(
                "The PostgreSQL address has an unknown parameter, a space or a stray %. Write % as %25."
            ) from None
        if not re.fullmatch(r"[\d,]*", str(self._options.get("port", ""))):
            # With no @ after it, the password is taken for the port.
            raise ChinwagError("The PostgreSQL address has a port that is no number, or no @ after its password.")
        engine = create_engine(
            dialect.URL,
            creator=self._connect,
            isolation_level="REPEATABLE READ",
            pool_pre_ping=True,
            hide_parameters=True,
            use_native_hstore=False,
        )
        super().__init__(engine)
        event.listen(engine, "before_cursor_execute", self._check_lock)
        self._locked = False
        self._complaint = ""
        self._unreachable: tuple[float, str] = (0.0, "")

    def __str__(self) -> str:
        """Name the database and its server, without the password."""
        name, host, port = (self._options.get(key) for key in ("dbname", "host", "port"))
        database, server = "PostgreSQL", host or "localhost"
        if name:
            database += f" database {name}"
        if port:
            server = f"{server}:{port}"
        return f"{database} at {server}"

    def answers(self) -> bool:
        """Returns whether the server takes connections. One that would refuse our password does. It blocks."""
        status = psycopg.pq.PGconn.ping(make_conninfo(**self._options).encode())
        return status not in (psycopg.pq.Ping.NO_RESPONSE, psycopg.pq.Ping.REJECT)

    def open(self, tables: Sequence[Table], copy_beside: Path | None = None, data_folder: Path | None = None) -> None:
        """Creates or migrates the tables. It blocks.

        Older tables are first copied into a SQLite file beside `copy_beside`, and are refused without it. With a
        home's `data_folder`, a database that the home has used and that has since been emptied is refused.
        """
        self.tables = tables
        try:
            self._thread.submit(self._migrate, copy_beside, data_folder).result()
        except (DBAPIError, ChinwagError) as error:
            self.close()
            raise self._unopened(error) from None

    def look(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in one read-only transaction and close, without `open` and its migration. It blocks."""
        try:
            with self._engine.execution_options(postgresql_readonly=True).begin() as connection:
                _require_utf8(connection)
                return work(connection)
        except (DBAPIError, ChinwagError) as error:
            raise self._unopened(error) from None
        finally:
            self.close()

    def _unopened(self, error: Exception) -> ChinwagError:
        return ChinwagError(f"Can't open {self} (databaseUrl): {_cause(error)}.")

    def _migrate(self, copy_beside: Path | None, data_folder: Path | None) -> None:
        self._locked = True
        # Whoever has waited for the lock must see the tables that were made meanwhile.
        with self._engine.execution_options(isolation_level="READ COMMITTED").begin() as connection:
            _require_utf8(connection)
            connection.exec_driver_sql(_LONG_TIMEOUTS)
            connection.exec_driver_sql(_MIGRATION_LOCK)
            revision = revision_of(connection)
            if not revision and data_folder:
                marker.require_unused(data_folder, str(self))
            if revision and revision < REVISION:
                if not copy_beside:
                    raise ChinwagError("It needs a migration. Start the bot on it first, which makes a copy.")
                connection.exec_driver_sql(_WRITE_LOCK)  # A bot of the older version may still be writing.
                copy_before_migration(copy_beside, f"{revision}-postgresql", partial(copying.dump, connection))
            if revision:
                migrate(connection)
            else:
                create(connection, self.tables)

    def _find_damage(self) -> str:
        try:
            with self._engine.connect() as connection:
                return damage.find(connection, self.tables)
        except (DBAPIError, psycopg.Error) as error:
            raise DatabaseError(_cause(error)) from None

    def _connect(self) -> psycopg.Connection[Any]:
        began, (until, cause) = time.monotonic(), self._unreachable
        if began < until:
            raise psycopg.OperationalError(cause)
        try:
            connection = psycopg.connect(**self._options)
        except psycopg.errors.ConnectionTimeout as error:
            # Or each piece of work in the queue would wait as long in its turn.
            self._unreachable = 2 * time.monotonic() - began, str(error)
            raise
        dialect.adapt(connection)
        connection.execute(_SESSION)
        connection.execute(_DURABLY)
        connection.commit()
        return connection

    def _attempt(self, work: Callable[[Connection], T], writes: bool, only_reading: bool) -> T:
        try:
            return self._transact(work, writes)
        except _NeedsLock:
            if only_reading:
                raise WriteFailed("earlier changes are waiting") from None
            # It has changed nothing so far, and what it has read may be out of date by the time it has the lock.
            return self._transact(work, writes=True)

    def _transact(self, work: Callable[[Connection], T], writes: bool) -> T:
        self._locked, committing = writes, False
        try:
            with self._engine.begin() as connection:
                if writes:
                    connection.exec_driver_sql(_WRITE_LOCK)
                result = work(connection)
                committing = True
        except (DBAPIError, psycopg.Error) as error:
            # A commit whose answer was lost may have been made, so that work must not be repeated.
            raise self._failure(error, repeatable=writes and not committing) from None
        self._complaint = ""
        return result

    def _failure(self, error: Exception, repeatable: bool = False) -> DatabaseError:
        """Translate a driver's error. A channel may read the result, so it doesn't say where the server is."""
        inner = error.orig if isinstance(error, DBAPIError) else error
        state = getattr(inner, "sqlstate", None) or ""
        never_answered = isinstance(inner, psycopg.OperationalError) and not state
        if never_answered or state.startswith(_CUT_OFF):
            complaint = _cause(error)
            if complaint != self._complaint:
                log.warning("%s can't be reached: %s", str(self), complaint)
            self._complaint = complaint
            if repeatable:
                return Locked(_UNREACHABLE)
            return DatabaseError(f"The database failed: {_UNREACHABLE}.")
        if damage.is_corruption(inner):
            self._damage_met = _cause(error)
        if repeatable and state in _REFUSALS:
            return WriteFailed(_REFUSALS[state])
        return DatabaseError(f"The database failed: {_cause(error)}.")

    def _check_lock(self, _connection: Connection, _cursor: object, statement: str, *_: object) -> None:
        if not self._locked and statement.lstrip()[:6].upper() in ("INSERT", "UPDATE", "DELETE"):
            raise _NeedsLock

    def _scrub(self, rebuild: bool) -> bool:
        """Frees deleted rows for reuse, and renews the planner's samples. The server's files are beyond a client."""
        if rebuild:
            names = ", ".join(table.name for table in self.tables)
            try:
                with self._engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
                    connection.exec_driver_sql(f"VACUUM (ANALYZE, SKIP_LOCKED) {names}")
            except DBAPIError as error:
                raise self._failure(error) from None
        return True


def _require_utf8(connection: Connection) -> None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding != "UTF8":
        raise ChinwagError(f"Its encoding is {encoding}. Make it with: createdb -E UTF8 -T template0")


def _cause(error: Exception) -> str:
    """Return the error's first line. The others quote the row or the statement."""
    return str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0].rstrip(".")
