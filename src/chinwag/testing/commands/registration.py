"""Connecting, logging in and leaving."""

import base64
import re

from irctokens import Line, build

from chinwag.core.names import fold
from chinwag.testing.members import SERVER_NAME, Member
from chinwag.testing.network import (
    SUPPORT,
    CommandRefused,
    Network,
    handles,
    word,
)

_NICK = re.compile(r"[A-Za-z\[\]\\`_^{|}][\w\[\]\\`^{|}-]{0,29}", re.ASCII)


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
        known = {name.removeprefix("-") for name in wanted} <= set(network.capabilities)
        if known:
            for name in wanted:
                if name.startswith("-"):
                    member.capabilities.discard(name.removeprefix("-"))
                else:
                    member.capabilities.add(name)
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
        raise CommandRefused("904", "SASL authentication failed")
    member.account = account
    member.reply("900", member.mask, account, "You are now logged in")
    member.reply("903", "SASL authentication successful")


@handles("NICK", least=1)
def _nick(network: Network, member: Member, line: Line) -> None:
    nick = line.params[0]
    if not _NICK.fullmatch(nick):
        raise CommandRefused("432", word(nick), "Erroneous nickname")
    if network.member(nick) not in (None, member):
        raise CommandRefused("433", nick, "Nickname is already in use")
    if member.registered:
        member.send(line)
        network.tell_neighbours(member, line)
        network.note_departure(member)
    network.nicks.pop(fold(member.nick, "rfc1459"), None)
    member.nick = nick
    network.nicks[fold(nick, "rfc1459")] = member
    if member.registered:
        network.note_arrival(member)
    _welcome(network, member)


@handles("USER", least=4)
def _user(network: Network, member: Member, line: Line) -> None:
    if member.registered:
        raise CommandRefused("462", "You may not reregister")
    member.user, member.realname = re.sub(r"[!@]", "", line.params[0])[:10] or "user", line.params[3]
    _welcome(network, member)


@handles("SETNAME", least=1)
def _setname(network: Network, member: Member, line: Line) -> None:
    member.realname = line.params[0]
    member.send(line)


def _welcome(network: Network, member: Member) -> None:
    if member.registered or member.negotiating or member.nick == "*" or not member.user:
        return
    member.registered = True
    if network.everyone_has_account and not member.account:
        member.account = member.nick
    member.reply("001", f"Welcome to the micro IRC server, {member.mask}")
    member.reply("004", SERVER_NAME, "micro", "Bio", "opsv")
    tokens = (*SUPPORT, f"NETWORK={network.name}")
    supported = (token for token in tokens if token.partition("=")[0] not in network.lacks)
    member.reply("005", *supported, "are supported by this server")
    member.reply("422", "There is no message of the day")
    network.note_arrival(member)


@handles("OPER", least=2)
def _oper(network: Network, member: Member, line: Line) -> None:
    if network.passwords.get(line.params[0]) != line.params[1]:
        raise CommandRefused("464", "Password incorrect")
    member.modes.add("o")
    member.send(build("MODE", [member.nick, "+o"], member.mask))
    member.reply("381", "You are now an IRC operator")


@handles("AWAY")
def _away(network: Network, member: Member, line: Line) -> None:
    member.away = " ".join(line.params)
    member.reply(*(("306", "You are now away") if member.away else ("305", "You are back")))
