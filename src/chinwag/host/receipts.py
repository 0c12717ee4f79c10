"""Learns from a server's answers whether it took our lines. A write to a dead connection succeeds, so it must say."""

import time
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from supybot import ircutils, world

if TYPE_CHECKING:
    from chinwag.host.queue import PacedQueue

# Servers' ways of saying that a message went nowhere.
_REFUSALS = ("401", "403", "404", "407", "408", "415", "442", "477", "486", "489", "531", "716")
# Seconds of silence after which a connection is not trusted to have carried a line.
_SILENCE = 5
# At a reload, Limnoria reads nothing while it imports the new code, which it does before it stops the old.
_SILENCE_AT_RELOAD = 30


@dataclass(eq=False)
class Receipt:
    taken: Future[bool] = field(default_factory=Future)
    target: str = ""
    last_text: str = ""
    # The label, PING or end of a batch that will settle it, and the labels of all its lines.
    token: str = ""
    labels: Collection[str] = ()
    queued_at: float = 0.0
    # Its last line has come back, from the server or from Limnoria's pretence of one.
    echoed: bool = False

    def settle(self, taken: bool) -> None:
        """Record the outcome, unless it is known already."""
        if not self.taken.done():
            self.taken.set_result(taken)


class Receipts:
    def __init__(self, irc: Any, queue: "PacedQueue") -> None:
        self._irc = irc
        self._queue = queue
        self._open: list[Receipt] = []
        self._heard_at = 0.0

    def expect(self, receipt: Receipt) -> None:
        receipt.queued_at = time.monotonic()
        self._open.append(receipt)

    def watch(self, message: Any) -> None:
        if not message.tagged("emulatedEcho"):
            self._heard_at = time.monotonic()
        for receipt in self._open[:]:
            if (taken := self._verdict(receipt, message)) is not None:
                receipt.settle(taken)
            if receipt.taken.done():
                self._open.remove(receipt)

    def presumed(self, receipt: Receipt) -> bool:
        """For when we are being stopped: Limnoria's thread is waiting for ours, so no more answers will be read."""
        if receipt.taken.done():
            return receipt.taken.result()
        irc = self._irc
        quitting, silence = world.dying or irc.zombie, time.monotonic() - max(receipt.queued_at, self._heard_at)
        if not receipt.queued_at or silence > (_SILENCE if quitting else _SILENCE_AT_RELOAD):
            return False
        if quitting:
            return receipt.echoed or bool(irc.afterConnect and not self._queue.waiting)
        return bool(irc.afterConnect)  # After an unload, Limnoria sends what is left in our queue.

    def _verdict(self, receipt: Receipt, message: Any) -> bool | None:
        command, args, label = message.command, message.args, message.server_tags.get("label")
        if not self._irc.afterConnect:
            return False
        if command == "PRIVMSG" and message.nick in ("", self._irc.nick):
            receipt.echoed |= args == (receipt.target, receipt.last_text)
        if message.tagged("emulatedEcho"):
            return None
        if label in receipt.labels:
            if command in (*_REFUSALS, "FAIL") or command[0] in "45":
                return False
            if label == receipt.token and command == "BATCH":  # The answer has several lines, and any may refuse.
                receipt.token = f"-{args[0][1:]}"
            return True if label == receipt.token else None
        if command in _REFUSALS and not label and len(args) > 1 and _same_target(args[1], receipt.target):
            return False
        return True if command in ("PONG", "BATCH") and receipt.token in args else None


def _same_target(one: str, other: str) -> bool:
    """A refusal may leave out the status prefix of `@#chan`."""
    return bool(ircutils.strEqual(one.lstrip("~@%+"), other.lstrip("~@%+")))
