"""The micro server's state: who is connected, and in which channels."""

import asyncio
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
    writer: asyncio.StreamWriter
    nick: str = "*"
    user: str = ""
    realname: str = ""
    account: str = ""
    bot: bool = False
    registered: bool = False
    negotiating: bool = False
    capabilities: set[str] = field(default_factory=set)
    # The lines of the multiline batch that it is sending, its opening first.
    batch: list[Line] = field(default_factory=list)

    @property
    def mask(self) -> str:
        return f"{self.nick}!{self.user}@127.0.0.1"

    def send(self, line: Line) -> None:
        tags = {
            name: value
            for name, value in (line.tags or {}).items()
            if _TAG_CAPABILITIES.get(name, "message-tags") in self.capabilities
        }
        self.send_raw(build(line.command, line.params, line.source, tags or None).format())

    def send_raw(self, text: str) -> None:
        if not self.writer.is_closing():
            self.writer.write(text.encode() + b"\r\n")

    def reply(self, command: str, *params: str) -> None:
        self.send(build(command, [self.nick, *params], SERVER_NAME))


@dataclass
class Room:
    name: str
    topic: str = ""
    members: list[Member] = field(default_factory=list)
    operators: set[Member] = field(default_factory=set)

    def tell(self, line: Line) -> None:
        for member in self.members:
            member.send(line)

    def remove(self, member: Member) -> None:
        self.members.remove(member)
        self.operators.discard(member)

    def status(self, member: Member) -> str:
        return "@" if member in self.operators else ""
