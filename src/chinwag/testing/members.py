"""The micro server's state: who is connected, and in which channels."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from irctokens import Line, build

SERVER_NAME = "micro.test"
# The capability that lets a client see a tag. All other tags need message-tags.
_TAG_CAPABILITIES = {
    "account": "account-tag",
    "time": "server-time",
    "batch": "batch",
    "label": "labeled-response",
}


@dataclass(eq=False)
class Member:
    """A client that is connected to the micro server."""

    writer: asyncio.StreamWriter
    nick: str = "*"
    user: str = ""
    host: str = "127.0.0.1"
    realname: str = ""
    account: str = ""
    away: str = ""
    modes: set[str] = field(default_factory=set)
    # Folded nicks.
    monitored: set[str] = field(default_factory=set)
    registered: bool = False
    negotiating: bool = False
    capabilities: set[str] = field(default_factory=set)
    # The lines of the multiline batch that it is sending, its opening first.
    batch: list[Line] = field(default_factory=list)

    @property
    def mask(self) -> str:
        """The client's `nick!user@host`."""
        return f"{self.nick}!{self.user}@{self.host}"

    def send(self, line: Line) -> None:
        """Send the client a line, with only the tags that its capabilities allow."""
        tags = {
            name: value
            for name, value in (line.tags or {}).items()
            if _TAG_CAPABILITIES.get(name, "message-tags") in self.capabilities
        }
        self.send_raw(build(line.command, line.params, line.source, tags or None).format())

    def send_raw(self, text: str) -> None:
        """Send the client a line exactly as given."""
        if not self.writer.is_closing():
            self.writer.write(text.encode() + b"\r\n")

    def reply(self, command: str, *params: str) -> None:
        """Send the client a reply from the server, with its nick as the first parameter."""
        self.send(build(command, [self.nick, *params], SERVER_NAME))


@dataclass
class ServerChannel:
    """A channel on the micro server."""

    name: str
    topic: str = ""
    members: list[Member] = field(default_factory=list)
    # Who set the topic, and when.
    topic_set: tuple[str, ...] = ()
    operators: set[Member] = field(default_factory=set)
    modes: set[str] = field(default_factory=set)
    history: deque[Line] = field(default_factory=lambda: deque(maxlen=200))

    def shows_itself_to(self, asker: Member) -> bool:
        """Return whether the asker may know of the channel, which may be secret or private."""
        return not self.modes & {"s", "p"} or asker in self.members or "o" in asker.modes

    def seen_by(self, asker: Member) -> list[Member]:
        """Return the members whom the asker may see."""
        if asker in self.members or "o" in asker.modes:
            return self.members
        return [member for member in self.members if "i" not in member.modes] if self.shows_itself_to(asker) else []

    def tell(self, line: Line) -> None:
        """Send a line to every member."""
        for member in self.members:
            member.send(line)

    def remove(self, member: Member) -> None:
        """Take a member out of the channel, with their operator status."""
        self.members.remove(member)
        self.operators.discard(member)

    def status(self, member: Member) -> str:
        """Return the prefix of a member's nick in lists: "@" for an operator."""
        return "@" if member in self.operators else ""
