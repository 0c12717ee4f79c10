"""Puts our paced queue in the place of a network's two queues of outgoing messages.

Limnoria sends one queue at a fixed rate, in order, and lets the other, which `Irc.sendMsg` fills, pass unthrottled.
It has no hook for either. A server counts the lines of both, and one long answer would hold up every other channel.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from supybot.utils.structures import smallqueue

from chinwag.hosts.limnoria.patches.patching import replaced


class _FastQueue(smallqueue):  # type: ignore[misc]
    """Hands what `Irc.sendMsg` sends to a function, which may `append` it."""

    def __init__(self, enqueue: Callable[[Any], None]) -> None:
        super().__init__()
        self.enqueue = enqueue


@contextmanager
def taken_over(irc: Any, queue: Any, send_promptly: Callable[[Any], None]) -> Iterator[None]:
    """Have `Irc.queueMsg` go to `queue`, and `Irc.sendMsg` to `send_promptly`, until the block ends."""
    stock, ours = irc.fastqueue, _FastQueue(send_promptly)
    with replaced(irc, "queue", queue), replaced(irc, "fastqueue", ours):
        _move_messages(stock, ours)
        try:
            yield
        finally:
            _move_messages(ours, stock)


def _move_messages(source: Any, destination: Any) -> None:
    while source:
        destination.append(source.dequeue())
