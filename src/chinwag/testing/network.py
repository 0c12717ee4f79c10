"""The micro server's network, and the table that its commands register in."""

import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from irctokens import Line, build

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.names import fold
from chinwag.testing.members import Member, ServerChannel

MULTILINE = "draft/multiline"
HISTORY, REDACTION = "draft/chathistory", "draft/message-redaction"
MOST_BATCH_LINES = MOST_MONITORED = 100
CAPABILITIES = {
    **dict.fromkeys(("account-tag", "batch", "echo-message", "extended-join", "labeled-response"), ""),
    **dict.fromkeys(("message-tags", "server-time", "setname", HISTORY, REDACTION), ""),
    "sasl": "PLAIN",
    MULTILINE: f"max-bytes=40000,max-lines={MOST_BATCH_LINES}",
}
SUPPORT = (
    "BOT=B",
    "CASEMAPPING=rfc1459",
    "CHANTYPES=#",
    "PREFIX=(ov)@+",
    "STATUSMSG=@+",
    "CHATHISTORY=100",
    f"MONITOR={MOST_MONITORED}",
)
_BEFORE_REGISTRATION = ("CAP", "NICK", "USER", "PASS", "AUTHENTICATE", "PING", "PONG", "QUIT", "POST")


@dataclass
class Network:
    """The micro server's clients and channels, and the dispatch of their commands."""

    capabilities: dict[str, str]
    passwords: dict[str, str]
    everyone_has_account: bool
    # Its NETWORK, as clients that connect from now on are told.
    name: str = "Micro"
    members: list[Member] = field(default_factory=list)
    rooms: dict[str, ServerChannel] = field(default_factory=dict)
    nicks: dict[str, Member] = field(default_factory=dict)
    ids: "itertools.count[int]" = field(default_factory=itertools.count)
    # Commands that it answers as unknown, and commands that it doesn't answer at all.
    lacks: set[str] = field(default_factory=set)
    ignores: set[str] = field(default_factory=set)
    # Who wrote each of the latest messages, by its id.
    authors: BoundedDict[str, Member] = field(default_factory=lambda: BoundedDict(10_000))
    # For WHOWAS, the newest first: who it was, under which nick, and when they left it.
    departed: deque[tuple[Member, str, str]] = field(default_factory=lambda: deque(maxlen=1000))

    def member(self, nick: str) -> Member | None:
        """Return the client with that nick, if there is one."""
        return self.nicks.get(fold(nick, "rfc1459"))

    def room(self, name: str) -> ServerChannel | None:
        """Return the channel of that name, if there is one."""
        return self.rooms.get(fold(name, "rfc1459"))

    def handle(self, member: Member, line: Line) -> None:
        """Run a client's command, or answer with the error numeric that it deserves."""
        least, handler = _HANDLERS.get(line.command, (0, None))
        if line.command in self.ignores:
            return
        if not member.registered and line.command not in _BEFORE_REGISTRATION:
            member.reply("451", "You have not registered")
        elif handler is None or line.command in self.lacks:
            member.reply("421", line.command, "Unknown command")
        elif len(line.params) < least:
            member.reply("461", line.command, "Not enough parameters")
        else:
            try:
                handler(self, member, line)
            except CommandRefused as refusal:
                member.reply(*refusal.args)

    def tell_neighbours(self, member: Member, line: Line) -> None:
        """Send a line to everybody else who shares a channel with the member."""
        for other in {other for room in self.rooms.values() if member in room.members for other in room.members}:
            if other is not member:
                other.send(line)

    def leave(self, member: Member, reason: str) -> None:
        """Disconnect a client, and tell its channels that it has quit."""
        self.tell_neighbours(member, build("QUIT", [reason], member.mask))
        for room in self.rooms.values():
            if member in room.members:
                room.remove(member)
        if self.member(member.nick) is member:
            del self.nicks[fold(member.nick, "rfc1459")]
            self.note_departure(member)
        member.writer.close()

    def note_arrival(self, member: Member) -> None:
        """Tell those who monitor the member's nick that it is online."""
        self._tell_monitors(member, "730", member.mask)

    def note_departure(self, member: Member) -> None:
        """Record the member's nick for WHOWAS, and tell those who monitor it that it is offline."""
        if member.registered:
            self.departed.appendleft((member, member.nick, now()))
            self._tell_monitors(member, "731", member.nick)

    def _tell_monitors(self, member: Member, numeric: str, name: str) -> None:
        key = fold(member.nick, "rfc1459")
        for other in self.members:
            if key in other.monitored:
                other.reply(numeric, name)

    def joined_room(self, member: Member, name: str) -> ServerChannel:
        """Return the channel of that name, or raise `CommandRefused` if the member is not in it."""
        room = self.room(name)
        if room is None or member not in room.members:
            raise CommandRefused("442", name.split(" ")[0] or "*", "You're not on that channel")
        return room


class CommandRefused(Exception):
    """The server refuses a command. The arguments are an error numeric and that numeric's parameters."""


Handler = Callable[[Network, Member, Line], None]
_HANDLERS: dict[str, tuple[int, Handler]] = {}


def handles(*commands: str, least: int = 0) -> Callable[[Handler], Handler]:
    """Register a function as the handler of those commands, which need at least `least` parameters."""

    def register(handler: Handler) -> Handler:
        _HANDLERS.update(dict.fromkeys(commands, (least, handler)))
        return handler

    return register


def word(text: str) -> str:
    """Return a client's text, cut to be a parameter in the middle of a reply."""
    return text.split(" ")[0].lstrip(":") or "*"


def now() -> str:
    """Return the present time in the format of the server-time tag."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
