"""One person, from WHOIS, WHOWAS and CTCP."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import IrcMessage, NoAnswer, Query
from chinwag.core.text import duration, one_line
from chinwag.features.irc.sight import Sight

LONGEST_TEXT = 200


@dataclass(frozen=True)
class Whois:
    nick: str
    userhost: str | None
    realname: str
    account: str | None
    away: str | None
    bot: bool
    channels: tuple[str, ...]
    server: str | None = None
    idle: str | None = None
    irc_operator: bool | None = None


@dataclass(frozen=True)
class Visit:
    nick: str
    userhost: str | None
    realname: str
    when: str | None


async def whois(sight: Sight, nick: str) -> Whois:
    answer = await sight.server.whois(nick)
    said = {message.command: message for message in answer}
    if not (user := said.get("311")):
        raise ChinwagError(f"{nick} is not online.")

    def field(numeric: str) -> str | None:
        return one_line(said[numeric].param(2), LONGEST_TEXT) if numeric in said else None

    shared = (field("330"), field("301"), "335" in said, tuple(_channels(sight, answer)))
    if sight.opered:
        return Whois(user.param(1), None, _realname(user), *shared)
    idle = duration(int(seconds)) if (seconds := field("317")) and seconds.isdecimal() else None
    return Whois(user.param(1), userhost(user), _realname(user), *shared, field("312"), idle, "313" in said)


async def whowas(sight: Sight, nick: str, count: int) -> list[Visit]:
    answer = await sight.server.whowas(nick)
    visits = [
        Visit(
            user.param(1),
            None if sight.opered else userhost(user),
            _realname(user),
            one_line(after.param(3), LONGEST_TEXT) if after.command == "312" else None,
        )
        for user, after in pairwise(answer)
        if user.command == "314"
    ]
    if not visits:
        raise ChinwagError(f"The server remembers nobody called {nick}.")
    return visits[:count]


async def version(sight: Sight, nick: str) -> str:
    text = (await _ctcp(sight, nick, "VERSION"))[-1].param(1)
    return f"{nick}'s client says: {one_line(text.partition(' ')[2], LONGEST_TEXT)}"


async def ping(sight: Sight, nick: str) -> str:
    answer = await _ctcp(sight, nick, f"PING {secrets.randbelow(10**10):010}")
    # From the echo of our request, so the wait in our own queue doesn't count.
    return f"{nick} answered in {max(answer[-1].at - answer[0].at, 0) * 1000:.0f} ms."


def userhost(user: IrcMessage) -> str:
    return f"{user.param(2)}@{user.param(3)}"


def _realname(user: IrcMessage) -> str:
    return one_line(user.param(5), LONGEST_TEXT)


def _channels(sight: Sight, answer: Sequence[IrcMessage]) -> Iterator[str]:
    marks, types = sight.view.status_marks, sight.view.channel_types
    for entry in (entry for message in answer if message.command == "319" for entry in message.param(2).split()):
        # `&` and `+` start both channels' names and status marks, so every reading must be harmless.
        marked = len(entry) - len(entry.lstrip(marks))
        readings = [entry[at:] for at in range(marked + 1) if entry[at:].startswith(tuple(types))]
        if readings and all(sight.inside(name) or sight.as_a_stranger(name) for name in readings):
            yield entry


async def _ctcp(sight: Sight, nick: str, request: str) -> Sequence[IrcMessage]:
    fold, text = sight.line.place.fold, f"\x01{request}\x01"

    def ends(message: IrcMessage) -> bool:
        if message.command == "NOTICE":
            return fold(message.nick) == fold(nick) and message.param(1).startswith(text[:-1])
        return message.command in ("401", "486", "531", "716") and fold(message.param(1)) == fold(nick)

    def takes(message: IrcMessage) -> bool:
        return ends(message) or (message.ours and fold(message.param(0)) == fold(nick) and message.param(1) == text)

    try:
        answer = await sight.server.ask(Query("PRIVMSG", (nick, text), takes, ends))
    except NoAnswer:
        raise ChinwagError(f"{nick}'s client didn't answer.") from None
    if (last := answer[-1].command) != "NOTICE":
        raise ChinwagError(f"{nick} is not online." if last == "401" else f"{nick} doesn't accept messages from me.")
    return answer
