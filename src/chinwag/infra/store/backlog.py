"""Work that a locked, full or unreachable database has turned down. It waits in order, while reading goes on past it.

All of it runs on the database's thread.
"""

import math
import threading
import time
from abc import abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine

from chinwag.core.logs import log
from chinwag.infra.store.database import Database, WriteFailed

T = TypeVar("T")

# Seconds from the start of a lock, after which those who wait for a write are told that it failed.
PATIENCE = 3.0
RETRY_SOON, RETRY_LATER = 0.05, 1.0
MOST_WAITING = 10_000
MOST_IN_A_COMMIT = 500


class Locked(WriteFailed):
    """Another program holds the database, or its server is restarting. Unlike a full disk, that soon passes."""


@dataclass(frozen=True)
class Work:
    """A transaction that is yet to be run."""

    statements: Callable[[Connection], object]
    # Runs the transaction. Given True, it must raise `WriteFailed` instead of writing.
    attempt: Callable[[bool], Any]
    outcome: Future[Any]
    writes: bool
    # The name of a write that nobody waits for, and that is kept until it can be made.
    what: str = ""


class Backlog:
    """Queues the transactions that were turned down, and retries them in order."""

    def __init__(self, thread: Executor) -> None:
        self._thread = thread
        self._waiting: deque[Work] = deque()
        self._refusal = WriteFailed("")
        self._since = self._seen = -math.inf
        self._timer: threading.Timer | None = None
        self._dropped: Counter[str] = Counter()
        # Once it has outlasted `PATIENCE`: why nothing can be saved.
        self.trouble = ""
        # While it is set, writes wait without being tried, and without being told that they failed.
        self.paused = False

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def blocked(self) -> bool:
        """Whether a new write must wait behind a pause or behind earlier work."""
        return self.paused or bool(self._waiting)

    def take(self, work: Work) -> None:
        """Run the work now if nothing stands in its way, or else queue it."""
        must_wait = work.writes and self.blocked
        if not must_wait and self._finish(work, only_reading=self.blocked):
            return
        if work.what and len(self._waiting) >= MOST_WAITING:
            self._drop(work)
            return
        self._waiting.append(work)
        if not work.what:
            self._retry()
        self._schedule_retry()

    def pause(self) -> None:
        """Hold back all writes until `resume`."""
        self.paused = True

    def resume(self) -> None:
        """Make the writes that were held back."""
        self.paused = False
        self._retry()
        self._schedule_retry()

    def close(self) -> None:
        """Retry for as long as a lock may still pass, then drop what waits and log the loss."""
        self._retry()
        while self._waiting and self._lock_may_pass():
            time.sleep(RETRY_SOON)
            self._retry()
        while self._waiting:
            self._drop(self._waiting.popleft())
        self._log_dropped()

    def _finish(self, work: Work, only_reading: bool = False) -> bool:
        """Try the work, and set its outcome. Return False if the database turned it down, so that it must wait."""
        if work.outcome.cancelled():
            return True
        try:
            result = work.attempt(only_reading)
        except WriteFailed as refusal:
            if not only_reading:
                now = time.monotonic()
                if not self._waiting and now - self._seen > PATIENCE:
                    self._since = now
                self._refusal, self._seen = refusal, now
            return False
        except Exception as error:
            _fail(work, error)
        else:
            if work.writes:
                self.recover()
            if work.outcome.set_running_or_notify_cancel():
                work.outcome.set_result(result)
        return True

    def _retry(self) -> None:
        if self.paused:
            return
        while self._waiting and self._finish(self._waiting[0]):
            self._waiting.popleft()
        if not self._waiting or self._lock_may_pass():
            return
        if not self.trouble:
            self.trouble = self._refusal.cause
            log.error("Nothing can be saved: %s. Context, usage and the like wait in memory.", self.trouble)
        for work in (work for work in self._waiting if not work.what):
            _fail(work, WriteFailed(self.trouble))
        self._waiting = deque(work for work in self._waiting if work.what)

    def _lock_may_pass(self) -> bool:
        return isinstance(self._refusal, Locked) and time.monotonic() - self._since < PATIENCE

    def recover(self) -> None:
        """Note that a write has succeeded."""
        if self.trouble:
            log.warning("The database takes changes again.")
        self.trouble, self._seen = "", -math.inf
        self._since = time.monotonic()
        self._log_dropped()

    def _schedule_retry(self) -> None:
        if self._waiting and not self._timer:
            self._timer = threading.Timer(RETRY_SOON if self._lock_may_pass() else RETRY_LATER, self._wake)
            self._timer.daemon = True
            self._timer.start()

    def _wake(self) -> None:
        def again() -> None:
            self._timer = None
            self._retry()
            self._schedule_retry()

        with suppress(RuntimeError):  # The database has been closed.
            self._thread.submit(again)

    def _drop(self, work: Work) -> None:
        if work.what:
            self._dropped[work.what] += 1
        else:
            _fail(work, WriteFailed(self._refusal.cause))

    def _log_dropped(self) -> None:
        if self._dropped:
            lost = ", ".join(f"{what} ({count})" for what, count in self._dropped.items())
            log.error("These changes were not saved, because %s: %s.", self._refusal.cause, lost)
            self._dropped.clear()


class Backlogged(Database):
    """A database that keeps refused work in a `Backlog`, and lets background writes share a commit."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._backlog = Backlog(self._thread)
        # Any thread appends, and only the database's takes.
        self._given: deque[Work] = deque()

    @property
    def trouble(self) -> str:
        """Why nothing can be saved just now, or empty."""
        return self._backlog.trouble

    @property
    def behind(self) -> bool:
        """Whether writes are waiting in the backlog."""
        return bool(self._backlog)

    def close(self) -> None:
        """Finish the work given so far, and give up on what the database still refuses. It blocks."""
        self._upkeep.shutdown()  # A rebuild may have paused the backlog.
        self._thread.submit(self._backlog.close)
        super().close()

    def _submit(self, work: Callable[[Connection], T], writes: bool = False, what: str = "") -> Future[T]:
        context = copy_context()

        def attempt(only_reading: bool) -> object:
            return context.run(lambda: self._attempt(work, writes, only_reading))

        given = Work(lambda db: context.run(work, db), attempt, Future(), writes, what)
        self._given.append(given)
        self._thread.submit(self._take_next)
        return given.outcome

    def _take_next(self) -> None:
        """Runs the oldest work. Writes that nobody waits for share a commit if they have queued up side by side.

        A commit waits for the disk, so with one for each line a slow disk could not keep up with a busy channel.
        """
        if not self._given:  # An earlier call has taken it in its group.
            return
        group = [self._given.popleft()]
        while self._given and group[0].what and self._given[0].what and len(group) < MOST_IN_A_COMMIT:
            group.append(self._given.popleft())
        if len(group) > 1 and not self._backlog.blocked and self._commit_together(group):
            return
        for work in group:
            self._backlog.take(work)

    def _commit_together(self, group: Sequence[Work]) -> bool:
        """Runs the writes in one transaction. False if it was rolled back, so that each must be tried alone."""
        results: list[object] = []
        try:
            self._transact(lambda db: results.extend([work.statements(db) for work in group]), writes=True)
        except Exception as error:
            if not results or isinstance(error, WriteFailed):
                return False
            for work in group:  # The commit's answer was lost. It may have been made, so it must not be repeated.
                _fail(work, error)
            return True
        self._backlog.recover()
        for work, result in zip(group, results, strict=True):
            work.outcome.set_result(result)
        return True

    @abstractmethod
    def _attempt(self, work: Callable[[Connection], T], writes: bool, only_reading: bool) -> T:
        """Run the work in a transaction. With `only_reading`, raise `WriteFailed` instead of writing."""


def _fail(work: Work, error: Exception) -> None:
    if work.outcome.set_running_or_notify_cancel():
        work.outcome.set_exception(error)
