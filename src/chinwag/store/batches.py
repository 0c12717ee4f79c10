"""Frequent writes share a transaction, which starts a moment late so that the reply behind them leaves first."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

W = TypeVar("W")

# Seconds that a batch waits, and that pass between two at the least, unless something hurries it.
LINGER, SPACING = 0.01, 0.1


@dataclass
class _Batch(Generic[W]):
    writes: list[W] = field(default_factory=list)
    due: threading.Event = field(default_factory=threading.Event)


class Batches(Generic[W]):
    """A batch takes its place in the thread's order with its first write. Any thread may call.

    It lingers there, not on a timer, since a Python that is exiting finishes the thread's work but takes no more.
    """

    def __init__(self, thread: Executor, write: Callable[[Sequence[W]], None]) -> None:
        self._thread = thread
        self._write = write
        self._lock = threading.Lock()
        self._open: _Batch[W] | None = None
        self._not_before = 0.0

    def add(self, write: W, urgent: bool) -> None:
        with self._lock:
            if self._open is None:
                self._thread.submit(self._run, batch := _Batch[W]())
                self._open = batch
            self._open.writes.append(write)
            if urgent:
                self._open.due.set()

    def end(self) -> None:
        """Before other work is given to the thread, which must neither wait nor be overtaken."""
        with self._lock:
            if self._open:
                self._open.due.set()
            self._open = None

    def _run(self, batch: _Batch[W]) -> None:
        if not batch.due.wait(max(LINGER, self._not_before - time.monotonic())):
            self._not_before = time.monotonic() + SPACING
        with self._lock:
            if self._open is batch:
                self._open = None
        self._write(batch.writes)
