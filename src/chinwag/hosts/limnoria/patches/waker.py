"""Runs the engine's calls on Limnoria's thread, at once.

Limnoria sleeps in `select` for up to a second, and has no way to be woken. So the waker poses as one more connection
in that `select`. While a network is disconnected, Limnoria sleeps instead, which holds up every other network too. So
`SocketDriver.run` is patched to wait in the same `select`.
"""

import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from supybot.drivers.Socket import SocketDriver

from chinwag.core.logs import log
from chinwag.hosts.limnoria.patches.patching import wrapped


class Waker:
    """A queue of jobs for Limnoria's thread. Use it as a context manager."""

    # What `SocketDriver._select` reads from each of its instances, with `conn` and `_read`.
    connected = True
    irc = None

    def __enter__(self) -> "Waker":
        self._jobs: deque[Callable[[], object]] = deque()
        self.conn, self._writer = socket.socketpair()
        self.conn.setblocking(False)
        self._writer.setblocking(False)
        self._cleanup = ExitStack()
        self._cleanup.enter_context(self.conn)
        self._cleanup.enter_context(self._writer)
        self._cleanup.enter_context(wrapped(SocketDriver, "run", _never_sleeping))
        SocketDriver._instances.append(self)
        self._cleanup.callback(SocketDriver._instances.remove, self)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def call(self, job: Callable[[], object]) -> None:
        """Run the job on Limnoria's thread as soon as that is free. Any thread may call this."""
        self._jobs.append(job)
        self.ring()

    def ring(self) -> None:
        """End Limnoria's wait in `select`."""
        with suppress(OSError):  # The socket is full, which wakes Limnoria too, or we have been unloaded.
            self._writer.send(b"!")

    def _read(self) -> None:
        with suppress(BlockingIOError):
            self.conn.recv(65536)
        self.run_jobs()

    def run_jobs(self) -> None:
        """Run the jobs that are waiting. Call it on Limnoria's thread."""
        while self._jobs:
            try:
                self._jobs.popleft()()
            except Exception:  # One that escaped would remove a network's driver for good.
                log.exception("A job on Limnoria's thread failed")


def _never_sleeping(stock: Any) -> Any:
    def run(driver: Any) -> None:
        if driver.connected or driver.writeCheckTime:
            stock(driver)
        elif driver.nextReconnectTime and time.time() > driver.nextReconnectTime:
            driver.reconnect()
        else:
            driver._select()

    return run


def wake() -> None:
    """End the `select`, which Python would resume after a signal. A reload makes a new waker, of a new class."""
    for instance in list(SocketDriver._instances):
        if hasattr(instance, "ring"):
            instance.ring()
