"""Answers SIGHUP and `config reload` in the place of Limnoria's Config plugin.

Config reloads inside its signal handler, in the middle of whatever the bot was doing, so a bad edit raises there and
takes the network's connection with it. Here the handler only asks Limnoria's loop to reload at its next turn.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import supybot.log
from supybot import callbacks, ircdb, world

from chinwag.core.errors import SetupError
from chinwag.core.logs import log
from chinwag.hosts.limnoria.patches.saving import Saver
from chinwag.hosts.limnoria.patches.waker import Waker


class Reloader:
    """Applies the edits to all of Limnoria's files, or none of them."""

    def __init__(self, saver: Saver, waker: Waker) -> None:
        self._saver = saver
        self._waker = waker
        self._stock_handler: Any = None
        self._installed = False

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Take over SIGHUP and `config reload` until the block ends."""
        callbacks.Commands.pre_command_callbacks.append(self._before_command)
        self._installed = True
        self._take_signal()
        self._waker.call(self._take_signal)
        try:
            yield
        finally:
            self._installed = False
            callbacks.Commands.pre_command_callbacks.remove(self._before_command)
            if _may_set_signals() and signal.getsignal(signal.SIGHUP) == self._on_signal and not world.dying:
                signal.signal(signal.SIGHUP, self._stock_handler)

    def _take_signal(self) -> None:
        """Set our handler. Config sets its own whenever it is imported: at the start, or by a command."""
        if self._installed and _may_set_signals() and signal.getsignal(signal.SIGHUP) != self._on_signal:
            self._stock_handler = signal.signal(signal.SIGHUP, self._on_signal)

    def _on_signal(self, *_: object) -> None:
        self._waker.call(self._reload)

    def _before_command(self, plugin: Any, command: list[str], irc: Any, msg: Any, *_: object, **__: object) -> bool:
        self._waker.call(self._take_signal)
        if (plugin.name(), command[-1]) != ("Config", "reload"):
            return False
        if not ircdb.checkCapability(msg.prefix, "owner"):
            irc.errorNoCapability("owner", Raise=False)
        elif refusal := self._reload():
            irc.error(refusal, private=True)
        else:
            irc.replySuccess()
        return True

    def _reload(self) -> str:
        """Return why the edits were refused, or an empty string."""
        try:
            with self._saver.lock:
                edited = [file for file in self._saver.access_files if file.is_edited()]
                for file in edited:
                    file.check()
                outcome = self._saver.edits.apply()
                for file in edited:
                    file.reload()
        except SetupError as error:
            refusal = f"{error} Nothing was reloaded: correct that, and reload again."
            log.error("%s", refusal)
            return refusal
        supybot.log.info("Reloaded the configuration. %s", outcome)
        return ""


def _may_set_signals() -> bool:
    return threading.current_thread() is threading.main_thread()
