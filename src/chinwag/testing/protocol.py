"""What the micro server does for each IRC command."""

import base64
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from irctokens import Line, build

from chinwag.core.names import fold
from chinwag.testing.members import SERVER_NAME, Member, Room

MULTILINE = "draft/multiline"
MOST_BATCH_LINES = 100
CAPABILITIES = {
    **dict.fromkeys(("account-tag", "batch", "echo-message", "extended-join", "labeled-response"), ""),
    **dict.fromkeys(("message-tags", "server-time"), ""),
    "sasl": "PLAIN",
    MULTILINE: f"max-bytes=40000,max-lines={MOST_BATCH_LINES}",
}
SUPPORT = ("BOT=B", "CASEMAPPING=rfc1459", "CHANTYPES=#", "NETWORK=Micro", "PREFIX=(ov)@+", "STATUSMSG=@+")
_NICK = re.compile(r"[A-Za-z\[\]\\`_^{|}][\w\[\]\\`^{|}-]{0,29}", re.ASCII)
_BEFORE_REGISTRATION = ("CAP", "NICK", "USER", "PASS", "AUTHENTICATE", "PING", "PONG", "QUIT", "POST")


@dataclass
class Network:
    capabilities: dict[str, str]
    passwords: dict[str, str]
    everyone_has_account: bool
    members: list[Member] = field(default_factory=list)
    rooms: dict[str, Room] = field(default_factory=dict)
    nicks: dict[str, Member] = field(default_factory=dict)
    ids: "itertools.count[int]" = field(default_factory=itertools.count)

    def member(self, nick: str) -> Member | None:
        return self.nicks.get(fold(nick, "rfc1459"))

    def room(self, name: str) -> Room | None:
        return self.rooms.get(fold(name, "rfc1459"))

    def handle(self, member: Member, line: Line) -> None:
        least, handler = _HANDLERS.get(line.command, (0, None))
        if not member.registered and line.command not in _BEFORE_REGISTRATION:
            member.reply("451", "You have not registered")
        elif handler is None:
            member.reply("421", line.command, "Unknown command")
        elif len(line.params) < least:
            member.reply("461", line.command, "Not enough parameters")
        else:
            try:
                handler(self, member, line)
            except Refused as refusal:
                member.reply(*refusal.args)

    def tell_neighbours(self, member: Member, line: Line) -> None:
        for other in {other for room in self.rooms.values() if member in room.members for other in room.members}:
            if other is not member:
                other.send(line)

    def leave(self, member: Member, reason: str) -> None:
        self.tell_neighbours(member, build("QUIT", [reason], member.mask))
        for room in self.rooms.values():
            if member in room.members:
                room.remove(member)
        if self.member(member.nick) is member:
            del self.nicks[fold(member.nick, "rfc1459")]
        member.writer.close()

    def joined_room(self, member: Member, name: str) -> Room:
        room = self.room(name)
        if room is None or member not in room.members:
            raise Refused("442", name.split(" ")[0] or "*", "You're not on that channel")
        return room


class Refused(Exception):
    """Its arguments are an error numeric and that numeric's parameters."""


Handler = Callable[[Network, Member, Line], None]
_HANDLERS: dict[str, tuple[int, Handler]] = {}


def handles(*commands: str, least: int = 0) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS.update(dict.fromkeys(commands, (least, handler)))
        return handler

    return register


def _word(text: str) -> str:
    """A client's text, fit to be a parameter in the middle of a reply."""
    return text.split(" ")[0].lstrip(":") or "*"


@handles("PASS", "PONG")
def _nothing(network: Network, member: Member, line: Line) -> None:
    """These need no answer."""


# A web page can make a browser send its own text to a local port, inside a POST.
@handles("QUIT", "POST")
def _quit(network: Network, member: Member, line: Line) -> None:
    network.leave(member, f"Quit: {' '.join(line.params)}")


@handles("PING", least=1)
def _ping(network: Network, member: Member, line: Line) -> None:
    member.send(build("PONG", [SERVER_NAME, line.params[0]], SERVER_NAME))


@handles("CAP", least=1)
def _cap(network: Network, member: Member, line: Line) -> None:
    verb, wanted = line.params[0].upper(), line.params[-1].split()
    member.negotiating = verb != "END"
    if verb == "LS":
        offers = (
            f"{name}={value}" if value and line.params[1:] else name for name, value in network.capabilities.items()
        )
        member.reply("CAP", "LS", " ".join(offers))
    elif verb == "REQ":
        known = set(wanted) <= set(network.capabilities)
        member.capabilities.update(wanted if known else ())
        member.reply("CAP", "ACK" if known else "NAK", line.params[-1])
    _welcome(network, member)


@handles("AUTHENTICATE", least=1)
def _authenticate(network: Network, member: Member, line: Line) -> None:
    if line.params[0] == "PLAIN":
        member.send_raw("AUTHENTICATE +")
        return
    try:
        _, account, password = base64.b64decode(line.params[0]).decode().split("\0")
    except ValueError:
        account = password = ""
    if network.passwords.get(account) != password:
        raise Refused("904", "SASL authentication failed")
    member.account = account
    member.reply("900", member.mask, account, "You are now logged in")
    member.reply("903", "SASL authentication successful")


@handles("NICK", least=1)
def _nick(network: Network, member: Member, line: Line) -> None:
    nick = line.params[0]
    if not _NICK.fullmatch(nick):
        raise Refused("432", _word(nick), "Erroneous nickname")
    if network.member(nick) not in (None, member):
        raise Refused("433", nick, "Nickname is already in use")
    if member.registered:
        member.send(line)
        network.tell_neighbours(member, line)
    network.nicks.pop(fold(member.nick, "rfc1459"), None)
    member.nick = nick
    network.nicks[fold(nick, "rfc1459")] = member
    _welcome(network, member)


@handles("USER", least=4)
def _user(network: Network, member: Member, line: Line) -> None:
    if member.registered:
        raise Refused("462", "You may not reregister")
    member.user, member.realname = re.sub(r"[!@]", "", line.params[0])[:10] or "user", line.params[3]
    _welcome(network, member)


def _welcome(network: Network, member: Member) -> None:
    if member.registered or member.negotiating or member.nick == "*" or not member.user:
        return
    member.registered = True
    if network.everyone_has_account and not member.account:
        member.account = member.nick
    member.reply("001", f"Welcome to the micro IRC server, {member.mask}")
    member.reply("004", SERVER_NAME, "micro", "B", "ov")
    member.reply("005", *SUPPORT, "are supported by this server")
    member.reply("422", "There is no message of the day")


@handles("JOIN", least=1)
def _join(network: Network, member: Member, line: Line) -> None:
    for name in line.params[0].split(","):
        if not re.fullmatch(r"#[^\s\x07]{0,63}", name):
            raise Refused("403", _word(name), "No such channel")
        room = network.rooms.setdefault(fold(name, "rfc1459"), Room(name))
        if member in room.members:
            continue
        if not room.members:
            room.operators.add(member)
        room.members.append(member)
        for other in room.members:
            extra = [member.account or "*", member.realname] if "extended-join" in other.capabilities else []
            other.send(build("JOIN", [room.name, *extra], member.mask, {"time": _now()}))
        if room.topic:
            member.reply("332", room.name, room.topic)
        _names(network, member, build("NAMES", [name]))


@handles("NAMES", least=1)
def _names(network: Network, member: Member, line: Line) -> None:
    room = network.room(line.params[0])
    names = [room.status(other) + other.nick for other in room.members] if room else []
    for start in range(0, len(names), 12):
        member.reply("353", "=", room.name if room else "*", " ".join(names[start : start + 12]))
    member.reply("366", _word(line.params[0]), "End of NAMES")


@handles("PART", least=1)
def _part(network: Network, member: Member, line: Line) -> None:
    for name in line.params[0].split(","):
        room = network.joined_room(member, name)
        room.tell(build("PART", [room.name, *line.params[1:2]], member.mask))
        room.remove(member)


@handles("TOPIC", least=1)
def _topic(network: Network, member: Member, line: Line) -> None:
    room = network.joined_room(member, line.params[0])
    if len(line.params) > 1:
        room.topic = line.params[1]
        room.tell(build("TOPIC", [room.name, room.topic], member.mask))
    else:
        member.reply(*(("332", room.name, room.topic) if room.topic else ("331", room.name, "No topic is set")))


@handles("WHO", least=1)
def _who(network: Network, member: Member, line: Line) -> None:
    if room := network.room(line.params[0]):
        for other in room.members:
            flags = "H" + "B" * other.bot + room.status(other)
            member.reply(
                "352",
                room.name,
                other.user,
                "127.0.0.1",
                SERVER_NAME,
                other.nick,
                flags,
                f"0 {other.realname}",
            )
    member.reply("315", _word(line.params[0]), "End of WHO")


@handles("MODE", least=1)
def _mode(network: Network, member: Member, line: Line) -> None:
    target, *change = line.params
    if network.member(target) is member:
        if change and "B" in change[0]:
            member.bot = not change[0].startswith("-")
        member.reply("221", "+" + "B" * member.bot)
        return
    room = network.joined_room(member, target)
    if not change:
        member.reply("324", room.name, "+")
    elif change in (["+b"], ["b"]):
        member.reply("368", room.name, "End of the ban list")
    elif member not in room.operators:
        raise Refused("482", room.name, "You're not a channel operator")
    elif change[0] in ("+o", "-o") and (other := network.member(change[-1])) and other in room.members:
        (room.operators.add if change[0] == "+o" else room.operators.discard)(other)
        room.tell(build("MODE", line.params, member.mask))
    else:
        raise Refused("472", _word(change[0]), "is not a mode that I know")


@handles("PRIVMSG", "NOTICE", least=2)
@handles("TAGMSG", least=1)
def _message(network: Network, member: Member, line: Line) -> None:
    if "batch" not in (line.tags or {}):
        _relay(network, member, line.params[0], [line])
    elif member.batch and len(member.batch) <= MOST_BATCH_LINES:
        member.batch.append(line)
    else:
        member.batch = []
        member.send(build("FAIL", ["BATCH", "MULTILINE_INVALID", "No such batch, or too many lines"], SERVER_NAME))


@handles("BATCH", least=1)
def _batch(network: Network, member: Member, line: Line) -> None:
    lines, member.batch = member.batch, []
    if line.params[0].startswith("+") and line.params[1:-1] == [MULTILINE]:
        member.batch = [line]
    elif len(lines) > 1:
        _relay(network, member, lines[0].params[2], lines)


def _relay(network: Network, sender: Member, target: str, lines: list[Line]) -> None:
    """`lines` are one message, or the opening of a batch and its messages."""
    if target.lstrip("@+").startswith("#"):
        room = network.joined_room(sender, target.lstrip("@+"))
        listeners = room.members if target.startswith("#") else list(room.operators)
    elif other := network.member(target):
        listeners = [other]
    else:
        raise Refused("401", _word(target), "No such nick")

    first, sent = lines[0], lines[0].tags or {}
    tags = {name: value for name, value in sent.items() if name.startswith("+")}
    tags |= {"msgid": f"m{next(network.ids)}", "time": _now()}
    tags |= {name: "" for name in ("bot",) if sender.bot} | ({"account": sender.account} if sender.account else {})
    for listener in listeners:
        if listener is not sender and (first.command != "TAGMSG" or "message-tags" in listener.capabilities):
            _deliver(listener, lines, tags)
    if "echo-message" in sender.capabilities:
        _deliver(sender, lines, tags | ({"label": sent["label"]} if "label" in sent else {}))


def _deliver(listener: Member, lines: list[Line], tags: dict[str, str]) -> None:
    first, parts = lines[0], lines[1:]
    if not parts:
        listener.send(build(first.command, first.params, first.source, tags))
    elif MULTILINE in listener.capabilities:
        name = tags["msgid"]
        listener.send(build("BATCH", [f"+{name}", *first.params[1:]], first.source, tags))
        for part in parts:
            joined = {tag: "" for tag in part.tags or {} if tag == f"{MULTILINE}-concat"}
            listener.send(build(part.command, part.params, part.source, {"batch": name, **joined}))
        listener.send(build("BATCH", [f"-{name}"], first.source))
    else:
        for part in parts:
            listener.send(build(part.command, part.params, part.source, tags))
            tags = {name: value for name, value in tags.items() if name not in ("msgid", "label")}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
