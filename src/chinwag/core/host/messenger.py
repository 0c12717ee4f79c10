"""Reaching people long after they asked, and knowing that a line arrived."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from chinwag.core.host.piece import Piece
from chinwag.core.line import Line, Person
from chinwag.core.names import fold


@dataclass(frozen=True, slots=True)
class Arrival:
    """A sign that somebody who could not be reached may be reachable now."""

    network: str
    # A channel that the bot has joined or a nick that has turned up, as `awaited` names it. Empty for all of them.
    name: str = ""


def awaited(place: str, nick: str) -> str:
    """Return the channel or nick that must turn up before a person can be reached at that `Place.key`.

    It is folded in a way that agrees with any server's casemapping.
    """
    name = place[max(place.find("#"), 0) :] or nick
    return fold(name.lower(), "rfc1459")


class Messenger(Protocol):
    """Delivers messages that answer no fresh line, such as reminders, and confirms that they arrived."""

    def networks(self) -> Collection[str]:
        """Return the networks that the bot is connected to."""

    async def reach(self, network: str, place: str, person: Person) -> Line | None:
        """Make an empty line from that person at that `Place.key`, under their present nick, for the bot to answer.

        Returns None if the bot isn't in the channel, if the host ignores the person or, in private, if they can't be
        found.
        """

    async def deliver(self, answering: Line, pieces: Sequence[Piece]) -> bool:
        """Send the pieces, and return whether the server took them.

        If it is cancelled after the server has taken them, it still returns True, so that they aren't sent again.
        """

    async def lines_ahead(self, answering: Line, answer_lines: int) -> float:
        """Return how many waiting lines would be sent before a model's answer of that length had ended."""

    async def tell_owner(self, network: str, text: str) -> bool:
        """Says one line to the bot's owner in private. False if they can't be reached on that network."""

    async def arrival(self) -> Arrival:
        """Wait for the next reason to try a delivery again."""


async def tell_owner_anywhere(messenger: Messenger | None, text: str, network: str = "") -> bool:
    """Send the owner a private line, on that network if possible and else on any other. Return whether it went."""
    if not messenger:
        return False
    for name in sorted(messenger.networks(), key=lambda name: name != network):
        if await messenger.tell_owner(name, text):
            return True
    return False
