"""The stand-in for `irc` that a bridged command is given, which keeps the command's replies."""

import threading
from collections.abc import Sequence
from typing import Any

from supybot import callbacks, ircmsgs, ircutils

from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.core.host.bridge import HostCommand, Output
from chinwag.core.line import Line
from chinwag.hosts.limnoria.access import rights


def command_path(plugin: Any, name: str) -> list[str]:
    """Return the words by which Limnoria finds a plugin's command, such as `rss announce list`."""
    return [plugin.canonicalName(), *map(callbacks.canonicalName, name.split())]


def _message(irc: Any, line: Line, text: str) -> Any:
    message = ircmsgs.IrcMsg(
        prefix=rights.hostmask(line),
        command="PRIVMSG",
        args=(irc.nick if line.place.private else line.target, text),
        server_tags={"account": line.person.account} if line.person.account else {},
    )
    for tag, value in (("receivedBy", irc), ("receivedOn", irc.network), ("receivedAt", line.at), ("addressed", text)):
        message.tag(tag, value)
    return message


class _StateWithHistory:
    """A network's state, with other messages as its history."""

    def __init__(self, state: Any, history: list[Any]) -> None:
        self._state, self.history = state, history

    def __getattr__(self, name: str) -> Any:
        return getattr(self._state, name)


class Capture(callbacks.NestedCommandsIrcProxy):  # type: ignore[misc]
    """Runs a command as soon as it is made, and keeps what the command replies."""

    def __init__(
        self, irc: Any, line: Line, command: HostCommand, arguments: Sequence[str], history: list[Any]
    ) -> None:
        self.state = _StateWithHistory(irc.state, history)
        self._command = command
        self._plugin = irc.getCallback(command.plugin)
        path = command_path(self._plugin, command.name) if self._plugin else []
        if not path or not self._plugin.isCommand(path):
            raise ChinwagError(f"{command} is no longer there.")
        self._path = path
        self._replies: list[str] = []
        self._errors: list[str] = []
        self._told: list[str] = []
        self.answered = self._meant_silence = False
        before = set(threading.enumerate())
        super().__init__(irc, _message(irc, line, " ".join([*path, *arguments])), [*path, *arguments])
        self.threads = [new for new in set(threading.enumerate()) - before if isinstance(new, callbacks.CommandThread)]

    def output(self) -> Output:
        """Return the replies so far. Raises `ChinwagError` if the command failed or gave no answer."""
        if self._errors:
            raise ChinwagError(f"{self._command} failed: {' '.join(self._errors)}")
        if not (self.answered or self._meant_silence):
            raise ServiceError(f"{self._command} was started, but gave no answer.")
        return Output(tuple(self._replies), tuple(dict.fromkeys(self._told)))

    def findCallbacksForArgs(self, args: list[str]) -> tuple[list[str], list[Any]]:
        """Name only the command that was allowed. Limnoria would take the longest match in any plugin."""
        return self._path, [self._plugin]

    def reply(self, s: object, *args: Any, **options: Any) -> None:
        """Keep a reply, or send it if it is private and so not for the model."""
        to, private = options.get("to") or self.to, options.get("private") or self.private
        asker = self.msg.nick
        to_a_channel = to and self.irc.isChannel(self.irc.stripChannelPrefix(to))
        if to_a_channel and not ircutils.strEqual(to, self.msg.args[0]):
            self._errors.append("It answered to another channel, so the answer was dropped.")
        elif private and (self.msg.channel or not ircutils.strEqual(to or asker, asker)):
            self._told.append(to or asker)
            super().reply(s, *args, **options)
        elif s == self._plugin.getCommandHelp(self._path):  # Limnoria's way to say that the arguments are wrong.
            self._errors.append(f"Wrong arguments. They are: {self._command.syntax}")
        else:
            self._replies.append(str(s))
        self._resetReplyAttributes()
        self.answered = True

    def error(self, s: str = "", Raise: bool = False, **options: Any) -> None:
        """Keep an error, or send it to the asker if it is private."""
        if Raise:
            raise callbacks.Error(s)
        if self.msg.channel and (options.get("private") or self.private):
            super().error(s, private=True)
            s = f"The reason went to {self.msg.nick} in private."
        self._errors.append(s or "It gave no reason.")
        self.answered = True

    def replyError(self, s: str = "", **options: Any) -> None:
        """Keep the error of a command that has crashed."""
        self.error(s or "The bot's log has the details.")

    def noReply(self, msg: Any = None) -> None:
        """Note that silence is intended. A reply may still follow, as with `latency`."""
        self._meant_silence = True
