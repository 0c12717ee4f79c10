"""What the send queue must know of its connection: whether a line can go now, and whether it may have been lost."""

import select
from collections import deque
from collections.abc import Callable
from typing import Any

from chinwag.core.host.protocol import Host
from chinwag.core.logs import log
from chinwag.hosts.limnoria.sending.outgoing import Outgoing
from chinwag.infra.consent import policy


class Link:
    """Tracks one network's connection and channels, across reconnects."""

    def __init__(self, irc: Any, host: Host, fold: Callable[[str], str]) -> None:
        self._irc = irc
        self._host = host
        self._fold = fold
        # The channels that the bot has been in since it connected.
        self._joined = {fold(name) for name in irc.state.channels}
        # Replies that were sent after the server last showed a sign of life.
        self._unconfirmed: deque[Outgoing] = deque(maxlen=100)
        self._echoes = False

    @property
    def is_up(self) -> bool:
        """Whether the bot is connected and registered."""
        # When a connection breaks, `afterConnect` stays true until Limnoria tries the next.
        irc = self._irc
        return bool(irc.afterConnect and not irc.zombie and getattr(irc.driver, "connected", True))

    def has_unread_messages(self) -> bool:
        """Whether the server has sent something that Limnoria has yet to read."""
        connection = getattr(self._irc.driver, "conn", None)
        if connection is None or connection.fileno() < 0:
            return False
        readable, _, _ = select.select([connection], [], [], 0)
        return bool(readable)

    def is_present(self, entry: Outgoing) -> bool:
        """Whether the bot is in the entry's channel, if it needs to be in one."""
        return entry.place is None or entry.place.private or entry.place.channel in self._irc.state.channels

    def awaits_rejoin(self, entry: Outgoing) -> bool:
        """Whether the entry is a reply for a channel that the bot is not yet back in."""
        place = entry.place
        if place is None or place.private or entry.receipt:
            return False
        if self._fold(place.channel) not in self._joined:
            return not self.is_present(entry)
        # After a rejoin, it takes a moment to learn whether a supervisor is there.
        return entry.held_over and policy.is_quiet(self._host, place)

    def is_live(self, message: Any) -> bool:
        """Whether a message is news from the server, rather than history or Limnoria's own echo."""
        state = self._irc.state
        if message.tagged("emulatedEcho"):
            return False
        if message.server_tags.get("batch") not in state.batches:
            return True
        return not any("history" in batch.type or "playback" in batch.type for batch in state.getParentBatches(message))

    def watch(self, message: Any) -> None:
        """Take note of a live message from the server."""
        if message.command != "ERROR":
            self._unconfirmed.clear()
        if message.command == "JOIN" and message.nick == self._irc.nick:
            self._joined.add(self._fold(message.args[0]))

    def note_sent(self, reply: Outgoing) -> None:
        """Remember a reply until the server next shows a sign of life."""
        self._unconfirmed.append(reply)
        self._echoes = "echo-message" in self._irc.state.capabilities_ack

    def end(self) -> list[Outgoing]:
        """Note that the connection has ended, and return the replies that must be sent again."""
        unconfirmed = list(self._unconfirmed)
        self._unconfirmed.clear()
        if not self._irc.afterConnect:
            self._joined.clear()
        if unconfirmed and not self._echoes:
            # This server doesn't say what it has taken, so they may well have arrived.
            targets = ", ".join(sorted({entry.target for entry in unconfirmed}))
            log.info("The last lines to %s may have been lost with the connection.", targets)
            return []
        return unconfirmed
