"""Joining, leaving and running channels."""

import re
import time

from irctokens import Line, build

from chinwag.core.names import fold
from chinwag.testing.commands.lookups import names
from chinwag.testing.members import Member, ServerChannel
from chinwag.testing.network import CommandRefused, Network, handles, now, word


@handles("JOIN", least=1)
def _join(network: Network, member: Member, line: Line) -> None:
    for name in line.params[0].split(","):
        if not re.fullmatch(r"#[^\s\x07]{0,63}", name):
            raise CommandRefused("403", word(name), "No such channel")
        room = network.rooms.setdefault(fold(name, "rfc1459"), ServerChannel(name))
        if member in room.members:
            continue
        if not room.members:
            room.operators.add(member)
        room.members.append(member)
        for other in room.members:
            extra = [member.account or "*", member.realname] if "extended-join" in other.capabilities else []
            other.send(build("JOIN", [room.name, *extra], member.mask, {"time": now()}))
        if room.topic:
            _tell_topic(member, room)
        names(network, member, build("NAMES", [name]))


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
        room.topic, room.topic_set = line.params[1], (member.mask, str(int(time.time())))
        room.tell(build("TOPIC", [room.name, room.topic], member.mask))
    elif room.topic:
        _tell_topic(member, room)
    else:
        member.reply("331", room.name, "No topic is set")


def _tell_topic(member: Member, room: ServerChannel) -> None:
    member.reply("332", room.name, room.topic)
    if room.topic_set:
        member.reply("333", room.name, *room.topic_set)


@handles("KICK", least=2)
def _kick(network: Network, member: Member, line: Line) -> None:
    room, other = _run_by(network, member, line.params[0]), network.member(line.params[1])
    if other is None or other not in room.members:
        raise CommandRefused("441", word(line.params[1]), room.name, "They aren't on that channel")
    room.tell(build("KICK", [room.name, other.nick, *line.params[2:3]], member.mask))
    room.remove(other)


@handles("MODE", least=1)
def _mode(network: Network, member: Member, line: Line) -> None:
    target, *change = line.params
    if network.member(target) is member:
        if change:
            _apply(change[0], member.modes, "Bio" if change[0].startswith("-") else "Bi")
        member.reply("221", "+" + "".join(sorted(member.modes)))
        return
    room = network.room(target)
    if not change and room and room.shows_itself_to(member):
        member.reply("324", room.name, "+" + "".join(sorted(room.modes)))
    elif change in ([], ["+b"], ["b"]):
        member.reply("368", network.joined_room(member, target).name, "End of the ban list")
    else:
        _change_modes(network, _run_by(network, member, target), change)
        network.joined_room(member, target).tell(build("MODE", line.params, member.mask))


def _change_modes(network: Network, room: ServerChannel, change: list[str]) -> None:
    if change[0] in ("+o", "-o") and (other := network.member(change[-1])) and other in room.members:
        if change[0] == "+o":
            room.operators.add(other)
        else:
            room.operators.discard(other)
    elif re.fullmatch(r"[+-][msp]+", change[0]):
        _apply(change[0], room.modes, "msp")
    else:
        raise CommandRefused("472", word(change[0]), "is not a mode that I know")


def _apply(change: str, modes: set[str], allowed: str) -> None:
    named = set(change) & set(allowed)
    if change.startswith("-"):
        modes -= named
    else:
        modes |= named


def _run_by(network: Network, member: Member, name: str) -> ServerChannel:
    room = network.joined_room(member, name)
    if member not in room.operators:
        raise CommandRefused("482", room.name, "You're not a channel operator")
    return room
