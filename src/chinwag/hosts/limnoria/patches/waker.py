"""Runs the engine's calls on Limnoria's thread, at once.

Limnoria sleeps in `select` for up to a second. The waker poses as one more connection in that `select`.
"""

import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from supybot.drivers.Socket import SocketDriver

from chinwag.core.logs import log


class Waker:
    # What `SocketDriver._select` reads from each of its instances, with `conn` and `_read`.
    connected = True
    irc = None

    def __enter__(self) -> "Waker":
        self._jobs: deque[Callable[[], object]] = deque()
        self.conn, self._bell = socket.socketpair()
        self.conn.setblocking(False)
        self._bell.setblocking(False)
        self._stock_run = stock_run = SocketDriver.run

        def run(driver: Any) -> None:
            if driver.connected or driver.writeCheckTime:
                stock_run(driver)
            elif driver.nextReconnectTime and time.time() > driver.nextReconnectTime:
                driver.reconnect()
            else:
                driver._select()  # The stock method sleeps here, and holds up every other network.

        SocketDriver.run = run
        SocketDriver._instances.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        SocketDriver.run = self._stock_run
        SocketDriver._instances.remove(self)
        self.conn.close()
        self._bell.close()

    def call(self, job: Callable[[], object]) -> None:
        """From any thread."""
        self._jobs.append(job)
        self.ring()

    def ring(self) -> None:
        with suppress(OSError):  # The bell is full, so it is ringing already, or we have been unloaded.
            self._bell.send(b"!")

    def _read(self) -> None:
        with suppress(BlockingIOError):
            self.conn.recv(65536)
        self.run_jobs()

    def run_jobs(self) -> None:
        while self._jobs:
            try:
                self._jobs.popleft()()
            except Exception:  # One that escaped would remove a network's driver for good.
                log.exception("A job on Limnoria's thread failed")


def wake() -> None:
    """Ends the `select`, which Python would resume after a signal. A reload makes a new waker, of a new class."""
    for instance in list(SocketDriver._instances):
        if hasattr(instance, "ring"):
            instance.ring()
