"""Gives the people who are waiting for a reply that reply, or word that none will come, before the bot stops.

Limnoria's `quit`, `unload` and `reload` take effect at once, and nothing is read from the server while they run. So
they are put off while lines are on their way, for a few seconds at most.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any

from supybot import callbacks

from chinwag.hosts.limnoria.adapter.running_bot import RunningBot

# Seconds in all. Docker kills a process ten seconds after it has asked it to stop.
LONGEST_DELAY = 5
# Seconds of those for requests to be cancelled.
_TO_CANCEL = 1
_LOOK_EVERY = 0.02
# The tag of a command that has been put off once already.
_PUT_OFF = "chinwag-put-off"


class LastReplies:
    """Finishes what is being sent before a stop. Everything here runs on Limnoria's thread."""

    def __init__(self, bot: RunningBot) -> None:
        self._bot = bot

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Put off the owner's commands that stop the engine, until the block ends."""
        callbacks.Commands.pre_command_callbacks.append(self._before_command)
        try:
            yield
        finally:
            callbacks.Commands.pre_command_callbacks.remove(self._before_command)

    def send(self, then: Callable[[], object]) -> None:
        """Cancel what is unfinished, and call `then` once the replies are sent or the time is up."""
        deadline = time.monotonic() + LONGEST_DELAY
        self._hold_stored_lines(True)
        self._cancel_requests(deadline)
        self._when(self._all_is_sent, deadline, then)

    def _before_command(self, plugin: Any, command: list[str], irc: Any, msg: Any, args: list[str], *_: Any) -> bool:
        """Return True if the command has been put off."""
        if plugin.name() != "Owner" or msg.tagged(_PUT_OFF):
            return False
        loaded, named = {name.lower() for name in self._bot.plugins}, " ".join(args).lower()
        ends = command[-1] == "quit" or (command[-1] == "unload" and loaded == {named})
        reloads = command[-1] == "reload" and named in loaded
        if not ends and not reloads:
            return False

        deadline = time.monotonic() + LONGEST_DELAY
        self._hold_stored_lines(True)
        if ends:
            self._cancel_requests(deadline)
        # After a reload, the next engine takes over the send queue, but not the receipts.
        is_ready = self._all_is_sent if ends else self._all_is_confirmed
        if is_ready():
            self._bot.waker.call(self._resume)
            return False

        def run() -> None:
            msg.tag(_PUT_OFF)
            plugin._callCommand(command, irc, msg, args)
            self._resume()

        self._bot.waker.call(lambda: self._when(is_ready, deadline, run))
        return True

    def _resume(self) -> None:
        """Go on as before if the engine has outlived the command, which may have failed."""
        if self._bot.is_running:
            self._hold_stored_lines(False)
            self._bot.resume_answering()

    def _hold_stored_lines(self, held: bool) -> None:
        for network in self._bot.networks.values():
            network.queue.hold_stored_lines(held)

    def _cancel_requests(self, deadline: float) -> None:
        wait([self._bot.stop_answering()], _TO_CANCEL)
        self._bot.waker.run_jobs()  # These queue the notices to their askers.
        for network in self._bot.networks.values():
            network.queue.finish_within(deadline - time.monotonic())

    def _all_is_confirmed(self) -> bool:
        return not any(network.writer.receipts.in_doubt for network in self._bot.networks.values())

    def _all_is_sent(self) -> bool:
        queues = (network.queue for network in self._bot.networks.values())
        return self._all_is_confirmed() and not any(queue.has_replies for queue in queues)

    def _when(self, condition: Callable[[], bool], deadline: float, job: Callable[[], object]) -> None:
        if condition() or time.monotonic() >= deadline:
            job()
        else:  # Not on the engine's loop, so that a bot whose engine is stuck can still be stopped.
            threading.Timer(_LOOK_EVERY, self._bot.waker.call, [lambda: self._when(condition, deadline, job)]).start()
