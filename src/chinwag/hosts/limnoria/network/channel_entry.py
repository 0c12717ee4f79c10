"""What the bot does when a server won't let it into a channel, or puts it in another one."""

from collections.abc import Callable
from functools import partial
from typing import Any

from supybot import conf, ircmsgs, ircutils

from chinwag.core.logs import log
from chinwag.core.text import duration

_WELCOME, _FORWARDED, _LOGGED_IN = "001", "470", "900"
_REFUSALS_THAT_PASS = (
    "437",  # The channel is unavailable, as after a netsplit or a flood of joins.
    "439",  # We are changing targets too quickly.
    "471",  # It is full.
    "477",  # It needs a login, which may be yet to come.
    "480",  # Joins are throttled.
    "495",  # It is too soon after a kick.
    "515",  # As 477.
)


class JoinRetries:
    """Asks again, at growing intervals, for a channel in the join list that was refused only for the moment."""

    def __init__(self, irc: Any, later: Callable[[float, Callable[[], None]], None]) -> None:
        self._irc, self._later = irc, later
        # By channel: the seconds that were last waited, and the attempt that is yet to be made.
        self._waits = ircutils.IrcDict()
        self._due = ircutils.IrcDict()

    def watch(self, message: Any) -> None:
        """Note a refusal, or what ends the need to wait."""
        command, args = message.command, message.args
        if command == _WELCOME:
            self._waits.clear()
            self._due.clear()
        elif command == "JOIN" and args and ircutils.strEqual(message.nick, self._irc.nick):
            self._waits.pop(args[0], None)
            self._due.pop(args[0], None)
        elif command in _REFUSALS_THAT_PASS and len(args) > 1:
            self._schedule(args[1])
        elif command == _LOGGED_IN:
            for channel, attempt in list(self._due.items()):
                self._join(str(channel), attempt)

    def _schedule(self, channel: str) -> None:
        if channel in self._due or not self._is_missing(channel):
            return
        drivers = conf.supybot.drivers
        wait = min(max(self._waits.get(channel, 0) * 2, drivers.minReconnectWait()), drivers.maxReconnectWait())
        self._waits[channel] = wait
        attempt = self._due[channel] = object()
        log.warning("Trying to join %s on %s again in %s.", channel, self._irc.network, duration(wait))
        self._later(wait, partial(self._join, channel, attempt))

    def _join(self, channel: str, attempt: object) -> None:
        if self._due.get(channel) is attempt:
            del self._due[channel]
            if self._irc.afterConnect and self._is_missing(channel):
                self._irc.queueMsg(_join_list(self._irc).join(channel))

    def _is_missing(self, channel: str) -> bool:
        return channel in _join_list(self._irc)() and channel not in self._irc.state.channels


class Forwards:
    """Leaves a channel that the server chose in place of one that we asked for, unless it is in the join list too."""

    def __init__(self, irc: Any) -> None:
        self._irc = irc
        self._unwanted = ircutils.IrcSet()

    def admits(self, message: Any) -> bool:
        """Whether plugins may see the message. They see nothing of a channel that we are leaving."""
        command, args = message.command, message.args
        if command == _WELCOME:
            self._unwanted.clear()
        elif command == _FORWARDED and len(args) > 2 and self._irc.isChannel(args[2]):
            self._note_forward(args[1], args[2])
        channel = args[2] if command == "BATCH" and len(args) > 2 else message.channel
        if not channel or channel not in self._unwanted or channel in _join_list(self._irc)():
            return True
        subject = "".join(args[1:2]) if command == "KICK" else message.nick
        if ircutils.strEqual(subject, self._irc.nick):
            if command == "JOIN":
                self._leave(channel)
            elif command in ("PART", "KICK"):
                self._unwanted.discard(channel)
        return False

    def _note_forward(self, asked: str, given: str) -> None:
        if given in _join_list(self._irc)():
            return
        log.warning(
            "%s forwarded the bot from %s to %s, which is not in its join list, so it leaves. "
            "Say `admin join %s` once that channel lets it in.",
            *(self._irc.network, asked, given, asked),
        )
        self._unwanted.add(given)
        if given in self._irc.state.channels:
            self._leave(given)

    def _leave(self, channel: str) -> None:
        self._irc.sendMsg(ircmsgs.part(channel, "I was forwarded here"))


def _join_list(irc: Any) -> Any:
    return conf.supybot.networks.get(irc.network).channels
