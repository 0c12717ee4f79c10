"""Questions about channels and people. As on real servers, members and IRC operators are told more."""

from irctokens import Line

from chinwag.core.names import fold
from chinwag.testing.members import SERVER_NAME, Member
from chinwag.testing.network import MOST_MONITORED, Network, handles, word

# What IRC operators are shown in place of everybody's address.
REAL_HOST = "uncloaked.test"


@handles("NAMES", least=1)
def names(network: Network, member: Member, line: Line) -> None:
    """Answer NAMES with the members of a channel whom the asker may see."""
    room = network.room(line.params[0])
    if room:
        shown = [room.status(other) + other.nick for other in room.seen_by(member)]
        if "s" in room.modes:
            kind = "@"
        elif "p" in room.modes:
            kind = "*"
        else:
            kind = "="
        for start in range(0, len(shown), 12):
            member.reply("353", kind, room.name, " ".join(shown[start : start + 12]))
    member.reply("366", word(line.params[0]), "End of NAMES")


@handles("WHO", least=1)
def _who(network: Network, member: Member, line: Line) -> None:
    room = network.room(line.params[0])
    if room:
        for other in room.seen_by(member):
            flags = "G" if other.away else "H"
            if "B" in other.modes:
                flags += "B"
            flags += room.status(other)
            where = (other.user, _host(other, member), SERVER_NAME)
            member.reply("352", room.name, *where, other.nick, flags, f"0 {other.realname}")
    member.reply("315", word(line.params[0]), "End of WHO")


@handles("LIST")
def _list(network: Network, member: Member, line: Line) -> None:
    member.reply("321", "Channel", "Users Name")
    for room in map(network.room, line.params[0].split(",")) if line.params else network.rooms.values():
        if room and room.members and room.shows_itself_to(member):
            member.reply("322", room.name, str(len(room.members)), room.topic)
    member.reply("323", "End of LIST")


@handles("WHOIS", least=1)
def _whois(network: Network, member: Member, line: Line) -> None:
    other = _online(network, line.params[-1])
    if other:
        member.reply("311", other.nick, other.user, _host(other, member), "*", other.realname)
        rooms = [room for room in network.rooms.values() if other in room.members and room.shows_itself_to(member)]
        for start in range(0, len(rooms), 5):
            member.reply(
                "319", other.nick, " ".join(room.status(other) + room.name for room in rooms[start : start + 5])
            )
        member.reply("312", other.nick, SERVER_NAME, "The micro server")
        if other.away:
            member.reply("301", other.nick, other.away)
        if "o" in other.modes:
            member.reply("313", other.nick, "is an IRC operator")
        if other.account:
            member.reply("330", other.nick, other.account, "is logged in as")
        if "o" in member.modes or other is member:
            member.reply("378", other.nick, f"is connecting from {REAL_HOST}")
    else:
        member.reply("401", word(line.params[-1]), "No such nick")
    member.reply("318", word(line.params[-1]), "End of WHOIS")


@handles("WHOWAS", least=1)
def _whowas(network: Network, member: Member, line: Line) -> None:
    visits = [visit for visit in network.departed if fold(visit[1], "rfc1459") == fold(line.params[0], "rfc1459")]
    for other, nick, when in visits:
        member.reply("314", nick, other.user, _host(other, member), "*", other.realname)
        member.reply("312", nick, SERVER_NAME, when)
    if not visits:
        member.reply("406", word(line.params[0]), "There was no such nick")
    member.reply("369", word(line.params[0]), "End of WHOWAS")


@handles("LUSERS")
def _lusers(network: Network, member: Member, line: Line) -> None:
    member.reply("251", f"There are {len(network.nicks)} users on 1 server")
    member.reply("254", str(sum(bool(room.members) for room in network.rooms.values())), "channels formed")
    member.reply("255", f"I have {len(network.nicks)} clients")


@handles("ISON", least=1)
def _ison(network: Network, member: Member, line: Line) -> None:
    found = (_online(network, nick) for nick in " ".join(line.params).split())
    member.reply("303", " ".join(other.nick for other in found if other))


@handles("MONITOR", least=2)
def _monitor(network: Network, member: Member, line: Line) -> None:
    for nick in map(word, line.params[1].split(",")):
        if line.params[0] != "+":
            member.monitored.discard(fold(nick, "rfc1459"))
        elif len(member.monitored) >= MOST_MONITORED:
            member.reply("734", str(MOST_MONITORED), nick, "The monitor list is full")
        else:
            member.monitored.add(fold(nick, "rfc1459"))
            other = _online(network, nick)
            if other:
                member.reply("730", other.mask)
            else:
                member.reply("731", nick)


def _online(network: Network, nick: str) -> Member | None:
    other = network.member(nick)
    return other if other and other.registered else None


def _host(member: Member, asker: Member) -> str:
    return REAL_HOST if "o" in asker.modes else member.host
