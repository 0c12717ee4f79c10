"""Events between plugins, features and webhooks. Any thread may call anything here, and no call blocks.

A reload of our plugins leaves this module in place, since other plugins' listeners live in it. So it imports
nothing of ours.
"""

import asyncio
import inspect
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from types import MappingProxyType, SimpleNamespace
from typing import Any

__all__ = ["Event", "listen", "post", "wait"]

# For each listener. Authorised events are counted apart, so that strangers can't crowd them out.
_LONGEST_BACKLOG = 100
_log = logging.getLogger("chinwag")
_lock = threading.Lock()
_inboxes: dict[object, tuple[str, str, Callable[["Event"], None]]] = {}


class Event(SimpleNamespace):
    """A posted event, with whatever attributes it was given. Every listener gets the same one, so it is read-only."""

    name: str
    # Empty if it was posted to all.
    network: str
    authorized: bool
    hook: str = ""
    json: Any = None
    form: Mapping[str, str] = MappingProxyType({})
    body: bytes = b""
    remote: str = ""
    headers: Mapping[str, str] = MappingProxyType({})

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("an event is read-only")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("an event is read-only")


def post(name: str, /, *, network: str = "", authorized: bool = False, **attributes: Any) -> None:
    """Send an event to the listeners of one network, or of all.

    Set `authorized` only if the source acts for the bot's owner.
    """
    if not isinstance(authorized, bool):
        raise TypeError("authorized must be True or False")
    event = Event(name=name, network=network, authorized=authorized, **attributes)
    wanted, where = _address(name, network)
    with _lock:
        inboxes = list(_inboxes.values())
    for its_name, its_network, put in inboxes:
        on_its_network = not where or its_network in ("", where)
        if its_name == wanted and on_its_network:
            put(event)


def listen(name: str, handler: Callable[[Event], object], *, network: str = "") -> Callable[[], None]:
    """Call the handler for each event of that name, and return a function that stops it.

    The handler gets events in order, on a thread of its own. An `async` handler runs on the loop from which `listen`
    was called.
    """
    listener = _Listener(handler)
    leave = _enter(name, network, listener.put)

    def stop() -> None:
        leave()
        listener.stopped = True

    return stop


def wait(name: str, timeout: float, *, network: str = "", where: Callable[[Event], object] = bool) -> Future[Event]:
    """Return a future for the next event of that name for which `where` is true.

    It fails with `TimeoutError` after `timeout` seconds.
    """
    if not 0 <= timeout <= threading.TIMEOUT_MAX:
        raise ValueError("timeout must be a finite number of seconds, 0 or more")
    inbox = SimpleQueue[Event | None]()
    outcome = _Awaited()
    deadline = time.monotonic() + timeout
    leave = _enter(name, network, inbox.put)
    outcome.add_done_callback(lambda _: leave())
    outcome.add_done_callback(lambda _: inbox.put(None))

    def watch() -> None:
        try:
            while True:
                event = inbox.get(timeout=max(deadline - time.monotonic(), 0))
                if event is None or where(event):  # None comes when the future is cancelled.
                    break
        except Exception as error:
            late = TimeoutError(f"No event '{name}' came in {timeout:g} s.")
            if outcome.set_running_or_notify_cancel():
                outcome.set_exception(late if isinstance(error, Empty) else error)
        else:
            if outcome.set_running_or_notify_cancel() and event:
                outcome.set_result(event)

    threading.Thread(target=watch, name="event-wait", daemon=True).start()
    return outcome


def _address(name: str, network: str) -> tuple[str, str]:
    if not (isinstance(name, str) and name and isinstance(network, str)):
        raise TypeError("an event's name and network must be text, and the name not empty")
    return name.lower(), network.lower()


def _enter(name: str, network: str, put: Callable[[Event], None]) -> Callable[[], None]:
    key, address = object(), _address(name, network)
    with _lock:
        _inboxes[key] = (*address, put)

    def leave() -> None:
        with _lock:
            _inboxes.pop(key, None)

    return leave


class _Awaited(Future[Event]):
    def result(self, timeout: float | None = None) -> Event:
        if not self.done() and threading.current_thread() is threading.main_thread():
            raise RuntimeError("This would block Limnoria's thread: use add_done_callback, or a threaded command.")
        return super().result(timeout)


class _Listener:
    """Passes events to one handler, in order. It has a thread, or a task, only while events wait for it."""

    def __init__(self, handler: Callable[[Event], Any]) -> None:
        self._handler = handler
        self._loop = asyncio.get_running_loop() if inspect.iscoroutinefunction(handler) else None
        self._backlog: deque[Event] = deque()
        self._busy = self.stopped = False

    def put(self, event: Event) -> None:
        with _lock:
            waiting = [one for one in self._backlog if one.authorized == event.authorized]
            full = len(waiting) >= _LONGEST_BACKLOG
            if not full:
                self._backlog.append(event)
            idle, self._busy = not self._busy, True
        if full:
            _log.warning("An event '%s' was dropped: its listener is too far behind.", event.name)
        if idle and self._loop:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._start_task)
        elif idle:
            threading.Thread(target=self._drain, name="event-listener", daemon=True).start()

    def _next(self) -> Event | None:
        with _lock:
            self._busy = bool(self._backlog) and not self.stopped
            return self._backlog.popleft() if self._busy else None

    def _drain(self) -> None:
        while event := self._next():
            try:
                self._handler(event)
            except Exception:
                _log.exception("A listener failed on the event '%s'", event.name)

    def _start_task(self) -> None:
        self._task = asyncio.create_task(self._drain_on_loop())

    async def _drain_on_loop(self) -> None:
        while event := self._next():
            try:
                await self._handler(event)
            except Exception:
                _log.exception("A listener failed on the event '%s'", event.name)
