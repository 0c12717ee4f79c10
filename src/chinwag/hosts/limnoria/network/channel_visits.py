"""When the bot came to each channel, and when it left. It outlasts connections, and any thread may read it."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from supybot import ircutils

from chinwag.core.host.irc import ChannelVisit
from chinwag.hosts.limnoria.network.queries import is_replayed
from chinwag.hosts.limnoria.network.traffic import NetworkTraffic


class ChannelVisits:
    """Records the bot's latest visit to each channel, on all networks."""

    def __init__(self) -> None:
        self._visits: dict[tuple[str, str], ChannelVisit] = {}
        # A connection dies some time before we learn of it, so only its last message shows that it was alive.
        self._last_message: dict[str, float] = {}

    def all(self) -> list[ChannelVisit]:
        """Return the visits. One that is not over lasts until the network's latest message."""
        visits, heard = self._visits.copy(), self._last_message.copy()
        return [
            visit if visit.over else replace(visit, until=max(visit.since, heard.get(network, 0.0)))
            for (network, _), visit in visits.items()
        ]

    def watch(self, network: NetworkTraffic, message: Any) -> None:
        """Note a join, part or kick of the bot's, or the start of a new connection."""
        irc, command, args = network.irc, message.command, message.args
        if message.tagged("emulatedEcho"):
            return
        # From the first line of a new connection's handshake, the old visits are over.
        if not irc.afterConnect:
            for visit in self.all():
                if visit.place.network == irc.network:
                    self._visits[irc.network, visit.place.key] = replace(visit, over=True)
        # By the server's clock where it tells the time, as its history does.
        # A message without it is stamped when it is read, which may be after lines that we never saw.
        told = "time" in message.server_tags or "server-time" not in irc.state.capabilities_ack
        at = (message.time or 0.0) if told else 0.0
        now = self._last_message[irc.network] = max(at, self._last_message.get(irc.network, 0.0))
        if command not in ("JOIN", "PART", "KICK") or not args or is_replayed(irc, message):
            return
        subject = "".join(args[1:2]) if command == "KICK" else message.nick
        if not ircutils.strEqual(subject, irc.nick):
            return
        if command == "JOIN":
            self.begin(network, args[0].split(","))
            return
        for key in ((irc.network, network.reader.place(name).key) for name in args[0].split(",")):
            if key in self._visits:
                self._visits[key] = replace(self._visits[key], until=now, over=True)

    def begin(self, network: NetworkTraffic, channels: Iterable[str]) -> None:
        """Start a visit to each of these channels."""
        now = max(time.time(), self._last_message.get(network.irc.network, 0.0))
        page = str(network.irc.state.supported.get("CHATHISTORY"))
        for place in (network.reader.place(str(name)) for name in channels):
            before = self._visits.get((place.network, place.key))
            left = before.until if before else 0.0
            self._visits[place.network, place.key] = ChannelVisit(
                place, now, now, left, int(page) if page.isdecimal() else 0
            )
