"""What may be told to one asker at one place.

The server answers as it would to the bot, which sees more than the asker in two ways: from inside its channels,
and everywhere if it is an IRC operator. All that these add is taken out again.
"""

from dataclasses import dataclass

from chinwag.core.host.irc import Joined, NoAnswer, View
from chinwag.core.line import Line
from chinwag.features.irc.queries import Server, access
from chinwag.runtime.api.call import Call


@dataclass(frozen=True)
class Sight:
    line: Line
    view: View
    opered: bool
    server: Server

    @classmethod
    async def of(cls, call: Call) -> "Sight":
        line, server = call.line, Server(call.services, call.line.place)
        view = await access(call.services).view(line)
        opered = "o" in (await server.own_modes(line.room.nick)).lower() if view.opered is None else view.opered
        return cls(line, view, opered, server)

    def joined(self, channel: str) -> Joined | None:
        return self.view.joined.get(self.line.place.fold(channel))

    def inside(self, channel: str) -> Joined | None:
        """The channel, if what its members see may be said here."""
        place, joined = self.line.place, self.joined(channel)
        if joined is None or place.fold(channel) == place.fold(place.channel):
            return joined
        return joined if joined.has_asker and (place.private or joined.public) else None

    def as_a_stranger(self, channel: str) -> bool:
        """Whether the server tells the bot no more about this channel than it would tell anybody."""
        return not self.opered and self.joined(channel) is None

    async def is_public(self, channel: str) -> bool:
        """For a channel that LIST has named."""
        if self.as_a_stranger(channel):
            return True
        if (joined := self.joined(channel)) and joined.public is not None:
            return joined.public
        try:
            modes = await self.server.modes(channel)
        except NoAnswer:
            return False
        return modes is not None and not hides(modes)


def hides(modes: str) -> bool:
    return "s" in modes or "p" in modes
