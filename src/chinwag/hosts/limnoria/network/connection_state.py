"""What is known of one connection to a network, beyond what Limnoria tracks."""

from typing import Any

from supybot import ircutils

from chinwag.core.host.irc import Joined, View
from chinwag.core.line import Line, Person
from chinwag.hosts.limnoria.network.message_ids import MessageIds
from chinwag.hosts.limnoria.network.monitor import Monitor
from chinwag.hosts.limnoria.network.queries import Exchanges, is_replayed
from chinwag.hosts.limnoria.network.traffic import NetworkTraffic


class ConnectionState:
    """Holds one connection's queries, message ids, MONITOR list and modes. A reconnect starts a new one."""

    def __init__(self, network: NetworkTraffic, opered: bool | None) -> None:
        self.network, self.irc = network, network.irc
        self.exchanges = Exchanges(network.irc)
        self.ids = MessageIds(network)
        self.monitor = Monitor(network)
        self.opered = opered
        self._modes_unknown = ircutils.IrcSet()

    @property
    def up(self) -> bool:
        """Whether the bot is registered with the server and has not quit."""
        return bool(self.irc.afterConnect and not self.irc.zombie)

    def watch_modes(self, message: Any) -> None:
        """Note whether the bot is an IRC operator, and which channels' modes the server has told."""
        command, args = message.command, message.args
        if command == "381":
            self.opered = True
        elif command == "221" and len(args) > 1:
            self.opered = "o" in args[1].lower()
        elif command == "MODE" and len(args) > 1 and ircutils.strEqual(args[0], self.irc.nick):
            gained, _, lost = args[1].lower().partition("-")
            if "o" in gained + lost:
                self.opered = "o" in gained + lost.partition("+")[2]
        elif command in ("324", "329", "353") and len(args) > 2:
            name, channels = args[2 if command == "353" else 1], self.irc.state.channels
            # Limnoria takes any channel that it hears about for one that it is in.
            if name in channels and self.irc.nick not in channels[name].users:
                del channels[name]
            if command == "324":
                self._modes_unknown.discard(name)
        elif command == "JOIN" and message.nick == self.irc.nick and not is_replayed(self.irc, message):
            self._modes_unknown.add(args[0])

    def is_public(self, channel: str) -> bool | None:
        """Whether the channel is neither secret nor private, or None until the server has told its modes."""
        modes = self.irc.state.channels[channel].modes
        if "s" in modes or "p" in modes:
            return False
        return None if channel in self._modes_unknown else True


def _has(channel: Any, person: Person) -> bool:
    # Anybody on the far side of a relay can take a member's name.
    return bool(person.userhost) and person.nick in channel.users


def view_of(connection: ConnectionState, line: Line) -> View:
    """Return a copy of the network's state that any thread may read."""
    irc, state = connection.irc, connection.irc.state
    joined = {
        line.place.fold(name): Joined(
            str(name),
            connection.network.reader.topic(name),
            len(channel.users),
            connection.is_public(name),
            _has(channel, line.person),
        )
        for name, channel in state.channels.items()
    }
    return View(
        state.supported.get("NETWORK") or irc.network,
        irc.server,
        state.ircd or "",
        state.supported.get("CHANTYPES") or "#&",
        "".join((state.supported.get("PREFIX") or {}).values()) or "~&@%+",
        joined,
        connection.opered,
    )
