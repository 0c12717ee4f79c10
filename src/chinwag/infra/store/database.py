"""The interface that SQLite and PostgreSQL share, and the settings that choose between them.

A database has one thread of its own. Work is done in the order given, so a read sees every earlier write.
"""

import asyncio
import contextvars
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection, Engine, Table

from chinwag.core.errors import ServiceError
from chinwag.core.logs import log
from chinwag.core.setting import Scope, Section

T = TypeVar("T")

# A search for damage reads every table. The next waits this many times as long as the last one took.
REST_FACTOR = 200
RESTORE = "Stop the bot, and put a backup in its place with `chinwag restore`."

section = Section("Storage")
database_path = section.setting(
    "databasePath",
    "",
    Scope.GLOBAL,
    "The SQLite file; empty means chinwag.db in the data folder. Read when the plugin loads.",
)


def postgresql_address(url: str) -> str:
    """Check a PostgreSQL URL and return it with the plain scheme. Raises `ValueError`."""
    # With a bare @ or / in it, part of a password would be taken for the host, and shown in an error.
    found = re.fullmatch(r"(?i:postgres(?:ql)?(?:\+psycopg2?)?)://((?:[^@/]*@)?[^@]*)", url)
    if url and not found:
        raise ValueError("like postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ and %2F for a / in a part")
    if ":***@" in url:
        raise ValueError("given with its real password, not ***")
    return f"postgresql://{found[1]}" if found else ""


def without_password(url: str) -> str:
    """Return the URL with *** in place of its password."""
    return re.sub(r"(password=)[^&]*", r"\1***", re.sub(r"^(\w+://[^:@/]*:)[^@/]*@", r"\1***@", url))


database_url = section.setting(
    "databaseUrl",
    "",
    Scope.GLOBAL,
    "A PostgreSQL database to use instead, which several bots may share: postgresql://USER:PASSWORD@HOST/DATABASE. "
    "Read when the plugin loads.",
    postgresql_address,
    private=True,
)


class DatabaseError(ServiceError):
    """The database failed. The message quotes no stored text."""

    quotes_nobody = True


class WriteFailed(DatabaseError):
    """The database is locked, full or read-only. Nothing of the work was stored, and it may succeed later."""

    def __init__(self, cause: str, what: str = "that") -> None:
        super().__init__(f"I couldn't save {what}: {cause}.")
        self.cause = cause


@contextmanager
def saving(what: str) -> Iterator[None]:
    """Name what was being saved in a `WriteFailed` that the block raises."""
    try:
        yield
    except WriteFailed as error:
        raise WriteFailed(error.cause, what) from error


class Database(ABC):
    """Runs transactions one after another on its own thread, so that the event loop never waits for the disk."""

    # Other bots may be using it, on other machines and with settings of their own.
    shared = False

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # As given to `open`.
        self.tables: Sequence[Table] = ()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="chinwag-database")
        # What a transaction has run into, which a search may not find, and what the last search found.
        self._damage_met = self._damage_found = ""
        # For long work on a connection of its own: the search for damage, and rebuilding.
        self._upkeep = ThreadPoolExecutor(1, thread_name_prefix="chinwag-database-upkeep")
        self._search: Future[None] | None = None
        self._next_search = 0.0

    @abstractmethod
    def open(self, tables: Sequence[Table]) -> None:
        """Create or migrate the database, which is to have `tables`: for the bot's own, the catalogue's `TABLES`.

        It blocks. After a `ChinwagError` the database is closed.
        """

    @property
    def trouble(self) -> str:
        """Why nothing can be saved just now, or empty."""
        return ""

    @property
    def damage(self) -> str:
        """What is known to be wrong with the tables, or empty."""
        return self._damage_met or self._damage_found

    async def search_for_damage(self) -> None:
        """Brings `damage` up to date, unless the last search was too recent. Other work goes on meanwhile."""
        has_rested = time.monotonic() >= self._next_search
        if not self._search or (self._search.done() and has_rested):
            self._search = self._upkeep.submit(self._search_once)
        await asyncio.shield(asyncio.wrap_future(self._search))

    @property
    def behind(self) -> bool:
        """Whether the running work has been let past earlier writes, which can't be made yet."""
        return False

    async def run(self, work: Callable[[Connection], T], writes: bool = False) -> T:
        """Runs `work` in a transaction.

        Give `writes` if it reads and then writes. It then waits for another process's write, instead of failing.
        """
        return await asyncio.wrap_future(self._submit(work, writes))

    async def run_through(self, work: Callable[[Connection], T]) -> T:
        """Run `work` as a write, even if the caller is cancelled before its turn comes."""
        return await asyncio.shield(asyncio.wrap_future(self._submit(work, writes=True)))

    def later(self, work: Callable[[Connection], object], what: str = "changes") -> None:
        """Queue a write that no reply should wait for. A failure is logged under the name `what`.

        It starts as soon as the thread is free, and may share a transaction with others of its kind. It must be safe to
        run again after a rollback.
        """
        self._submit(work, writes=True, what=what).add_done_callback(partial(log_failure, what))

    def run_here(self, work: Callable[[Connection], T], writes: bool = False) -> T:
        """Run `work` on the caller's thread, where Ctrl-C reaches it.

        It is for a command that gives the database no other work. Give `writes` if it writes.
        """
        return self._transact(work, writes)

    async def scrub(self, *, rebuild: bool = False) -> bool:
        """Rids the files of old copies of deleted rows. False if another process's reading stood in the way.

        `rebuild` is thorough and slow: it writes the tables anew, on another thread, while reading goes on.
        """
        if not rebuild:
            return await asyncio.wrap_future(self._thread.submit(self._scrub, False))
        await self.run(lambda _: None)  # The deletions that were given so far come first.
        return await asyncio.wrap_future(self._upkeep.submit(self._rebuild))

    def close(self) -> None:
        """Finishes the work given so far. It blocks."""
        self._upkeep.shutdown()
        self._thread.submit(self._engine.dispose)
        self._thread.shutdown()

    def _submit(self, work: Callable[[Connection], T], writes: bool = False, what: str = "") -> Future[T]:
        return self._thread.submit(contextvars.copy_context().run, self._transact, work, writes)

    def _rebuild(self) -> bool:
        return self._scrub(rebuild=True)

    def _search_once(self) -> None:
        began = time.monotonic()
        try:
            found = self._find_damage()
        except DatabaseError:  # A lock or an outage says nothing about the tables.
            return
        if found and found != self._damage_found:
            log.error("The database is damaged: %s. %s", found, RESTORE)
        self._damage_found = found
        self._next_search = time.monotonic() + REST_FACTOR * (time.monotonic() - began)

    @abstractmethod
    def _find_damage(self) -> str:
        """Run `damage.find` on a connection of its own. Raises `DatabaseError` if it can't look."""

    @abstractmethod
    def _transact(self, work: Callable[[Connection], T], writes: bool) -> T:
        """Run the work in one transaction on this thread. The driver's errors become `DatabaseError`."""

    @abstractmethod
    def _scrub(self, rebuild: bool) -> bool: ...


def log_failure(what: str, done: Future[object]) -> None:
    """Log the error of a write that nobody waited for, if it failed."""
    if error := done.exception():
        log.error("Not saved (%s): %s", what, error, exc_info=None if isinstance(error, DatabaseError) else error)
