"""An entry of the send queue."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from supybot import ircmsgs

from chinwag.core.line import Place
from chinwag.hosts.limnoria.sending.receipts import Receipt
from chinwag.hosts.limnoria.sending.recipients import Recipient
from chinwag.text.reply.pacing import Priority

SPEECH = ("PRIVMSG", "NOTICE")
TO_A_TARGET = (*SPEECH, "TAGMSG")


@dataclass(eq=False)
class Outgoing:
    """One message, or one whole batch, with what decides when and whether it goes."""

    messages: list[Any]
    # The channel or nick that it was queued for. Empty for a command to the server.
    target: str = ""
    priority: Priority = Priority.NORMAL
    # The nick of the person whom it answers, if any.
    asker: str = ""
    # Set if it is for a channel that the bot must be in, or is one of our own private lines.
    place: Place | None = None
    recipient: Recipient | None = None
    # Set for a stored line, whose sender tries again if it is dropped.
    receipt: Receipt | None = None
    # Whether `ai off` withdraws it.
    needs_ai: bool = False
    queued_at: float = field(default_factory=time.monotonic)
    # It was queued for an earlier connection, or while there was none.
    held_over: bool = False
    # When it first let the server's unread messages go ahead.
    deferred_at: float | None = None

    @property
    def lines(self) -> list[Any]:
        """Its messages that people would read."""
        return [message for message in self.messages if message.command.upper() in SPEECH]

    def retarget(self, nick: str) -> None:
        """Address its messages to the recipient's present nick."""
        for number, message in enumerate(self.messages):
            args = message.args
            if message.command.upper() in TO_A_TARGET:
                args = (nick, *args[1:])
            elif message.command == "BATCH" and len(args) > 2:
                args = (*args[:-1], nick)
            if args != message.args:
                self.messages[number] = _copy(message, args, message.server_tags)
        if self.receipt:
            self.receipt.target = nick

    def as_plain_lines(self) -> list["Outgoing"]:
        """Return an entry for each of its lines, with no batch or tags, which any server takes."""
        return [replace(self, messages=[_copy(line, line.args, {})]) for line in self.lines]


def _copy(message: Any, args: tuple[str, ...], server_tags: dict[str, str]) -> Any:
    copy = ircmsgs.IrcMsg(command=message.command, args=args, server_tags=dict(server_tags))
    copy.tags.update(message.tags)
    return copy
