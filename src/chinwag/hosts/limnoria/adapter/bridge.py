"""Runs another plugin's command as the asker, and keeps its replies instead of sending them."""

import asyncio
import threading
import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from supybot import callbacks, ircmsgs, ircutils

from chinwag.core.errors import ChinwagError, ServiceError
from chinwag.core.host.bridge import HostCommand, Output
from chinwag.core.line import Line
from chinwag.hosts.limnoria.access import rights

if TYPE_CHECKING:
    from chinwag.hosts.limnoria.adapter.bot import Bot

# A command never says that it has finished. One that returns in silence may be waiting for the server, as whois does.
LATE_REPLY_SECONDS = 5
_POLL_SECONDS = 0.02


class LimnoriaBridge:
    def __init__(self, bot: "Bot") -> None:
        self._bot = bot

    async def commands(self, network: str, plugins: Collection[str]) -> list[HostCommand]:
        def listed() -> list[HostCommand]:
            return [
                _described(plugin, name)
                for plugin in self._bot.networks[network].irc.callbacks
                if plugin.name() in plugins and not self._bot.loaded(plugin.name()) and hasattr(plugin, "listCommands")
                for name in plugin.listCommands()
                if plugin.isCommand(_path(plugin, name))
            ]

        return sorted(await self._bot.on_limnorias_thread(listed), key=str)

    async def channels_in(self, network: str, words: Sequence[str]) -> list[str]:
        irc = self._bot.networks[network].irc
        return await self._bot.on_limnorias_thread(lambda: [word for word in words if irc.isChannel(word)])

    async def run(self, line: Line, command: HostCommand, arguments: Sequence[str]) -> Output:
        irc = self._bot.networks[line.place.network].irc
        capture = await self._bot.on_limnorias_thread(
            lambda: _Capture(irc, line, command, arguments, self._bot.irc.quotable_history(line))
        )
        while any(thread.is_alive() for thread in capture.threads):
            await asyncio.sleep(_POLL_SECONDS)
        deadline = time.monotonic() + LATE_REPLY_SECONDS
        while not capture.answered and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        # Late replies come from Limnoria's thread, so there none is half done.
        return await self._bot.on_limnorias_thread(capture.output)


def _path(plugin: Any, name: str) -> list[str]:
    return [plugin.canonicalName(), *map(callbacks.canonicalName, name.split())]


def _described(plugin: Any, name: str) -> HostCommand:
    syntax, _, help = (plugin.getCommandMethod(_path(plugin, name)).__doc__ or "").partition("\n")
    return HostCommand(plugin.name(), name, syntax.strip(), " ".join(help.split()))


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


class _Capture(callbacks.NestedCommandsIrcProxy):  # type: ignore[misc]
    """The `irc` that the command is handed. Making one runs the command."""

    def __init__(
        self, irc: Any, line: Line, command: HostCommand, arguments: Sequence[str], history: list[Any]
    ) -> None:
        self.state = _StateWithHistory(irc.state, history)
        self._command = command
        self._plugin = irc.getCallback(command.plugin)
        if not self._plugin or not self._plugin.isCommand(path := _path(self._plugin, command.name)):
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
        if self._errors:
            raise ChinwagError(f"{self._command} failed: {' '.join(self._errors)}")
        if not (self.answered or self._meant_silence):
            raise ServiceError(f"{self._command} was started, but gave no answer.")
        return Output(tuple(self._replies), tuple(dict.fromkeys(self._told)))

    def findCallbacksForArgs(self, args: list[str]) -> tuple[list[str], list[Any]]:
        # Limnoria would take the longest match in any plugin, which may not be the command that was allowed.
        return self._path, [self._plugin]

    def reply(self, s: object, *args: Any, **options: Any) -> None:
        to, private = options.get("to") or self.to, options.get("private") or self.private
        asker = self.msg.nick
        if to and self.irc.isChannel(self.irc.stripChannelPrefix(to)) and not ircutils.strEqual(to, self.msg.args[0]):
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
        if Raise:
            raise callbacks.Error(s)
        if self.msg.channel and (options.get("private") or self.private):
            super().error(s, private=True)
            s = f"The reason went to {self.msg.nick} in private."
        self._errors.append(s or "It gave no reason.")
        self.answered = True

    def replyError(self, s: str = "", **options: Any) -> None:
        self.error(s or "The bot's log has the details.")

    def noReply(self, msg: Any = None) -> None:
        # It is not the end: `latency` says this, and answers later.
        self._meant_silence = True
