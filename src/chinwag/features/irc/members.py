"""Who is in a channel, from NAMES and WHO."""

from collections.abc import Mapping
from dataclasses import dataclass

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line, plural
from chinwag.features.irc import directory
from chinwag.features.irc.sight import Sight


@dataclass(frozen=True)
class Members:
    channel: str
    # All of them, listed or not.
    users: int
    listed: tuple[str, ...]


async def names(sight: Sight, target: str, count: int) -> Members:
    channel, marks = await _open_to_the_asker(sight, target), sight.view.status_marks
    entries = {}
    for message in await sight.server.names(channel.name):
        for entry in message.param(3).split() if message.command == "353" else ():
            nick = entry.lstrip(marks).partition("!")[0]
            entries[nick] = _status(entry[:1], marks) + nick
    return _members(sight, channel, entries, count)


async def who(sight: Sight, target: str, count: int) -> Members:
    channel, marks = await _open_to_the_asker(sight, target), sight.view.status_marks
    entries = {}
    for message in await sight.server.who(channel.name):
        if message.command == "352":
            nick, flags = message.param(5), message.param(6)
            details = (
                "" if sight.opered else f"{message.param(2)}@{message.param(3)}",
                one_line(message.param(7).partition(" ")[2], 50),
                "away" * flags.startswith("G"),
            )
            entries[nick] = f"{_status(flags, marks)}{nick} ({', '.join(filter(None, details))})"
    return _members(sight, channel, entries, count)


async def _open_to_the_asker(sight: Sight, target: str) -> directory.Channel:
    channel = await directory.find(sight, target)
    # The server shows us its invisible members too, and doesn't say which they are.
    if not sight.inside(channel.name) and not sight.as_a_stranger(channel.name):
        raise ChinwagError(f"{channel.name} has {plural(channel.users, 'user')}. Join it to see who they are.")
    return channel


def _members(sight: Sight, channel: directory.Channel, entries: Mapping[str, str], count: int) -> Members:
    fold, marks = sight.line.place.fold, sight.view.status_marks
    listed = sorted(entries.values(), key=lambda entry: ((marks + entry[:1]).index(entry[:1]), fold(entry)))
    return Members(channel.name, max(channel.users, len(listed)), tuple(listed[:count]))


def _status(flags: str, marks: str) -> str:
    return next((mark for mark in marks if mark in flags), "")
