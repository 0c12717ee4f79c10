"""Learns from a server's answers whether it took our lines. A write to a dead connection succeeds, so it must say."""

from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from supybot import ircutils

# Servers' ways of saying that a message went nowhere.
_REFUSALS = ("401", "403", "404", "407", "408", "415", "442", "477", "486", "489", "531", "716")


@dataclass(eq=False)
class Receipt:
    """Says whether the server took a stored line."""

    taken: Future[bool] = field(default_factory=Future)
    target: str = ""
    # The label, PING or end of a batch that will settle it, and the labels of all its lines.
    token: str = ""
    labels: Collection[str] = ()
    # Its first message has left the send queue.
    begun: bool = False

    def settle(self, taken: bool) -> None:
        """Record the outcome, unless it is known already."""
        if not self.taken.done():
            self.taken.set_result(taken)


class Receipts:
    """One network's receipts that have yet to be settled."""

    def __init__(self, irc: Any) -> None:
        self._irc = irc
        self._open: list[Receipt] = []

    @property
    def in_doubt(self) -> bool:
        """Whether a line has begun to leave, and the server has yet to say that it took it."""
        return any(receipt.begun and not receipt.taken.done() for receipt in self._open)

    def expect(self, receipt: Receipt) -> None:
        """Look out for the server's answer to that receipt's line."""
        self._open.append(receipt)

    def watch(self, message: Any) -> None:
        """Settle the receipts that a message from the server answers."""
        for receipt in self._open[:]:
            taken = self._verdict(receipt, message)
            if taken is not None:
                receipt.settle(taken)
            if receipt.taken.done():
                self._open.remove(receipt)

    def _verdict(self, receipt: Receipt, message: Any) -> bool | None:
        command, args, label = message.command, message.args, message.server_tags.get("label")
        if not self._irc.afterConnect:
            return False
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
        if command in ("PONG", "BATCH") and receipt.token in args:
            return True
        return None


def _same_target(one: str, other: str) -> bool:
    """A refusal may leave out the status prefix of `@#chan`."""
    return bool(ircutils.strEqual(one.lstrip("~@%+"), other.lstrip("~@%+")))
