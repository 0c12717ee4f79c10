"""The Limnoria plugin `Settle`, with which tests and `chinwag try` wait until the bot has dealt with every line.

It answers a CTCP `SETTLE` from anybody, so it is not for a public network. `BotProcess` has `chinwag run` load it.
"""

import time
from threading import Event
from typing import Any

from supybot import callbacks, conf, ircmsgs, registry, schedule

# Seconds between looks at whether the bot that was asked has been unloaded.
LOOK_EVERY = 0.5


class Settle(callbacks.Plugin):  # type: ignore[misc]
    """Sends a CTCP SETTLE back once the bot is idle."""

    noIgnore = True

    def __init__(self, irc: Any) -> None:
        super().__init__(irc)
        # `list` needs these two entries. Those of `conf.registerPlugin` would be saved, and stay in the home for good.
        entry = conf.supybot.plugins
        for name in (self.name(), "public"):
            entry = conf.registerGlobalValue(entry, name, registry.Boolean(False, "For tests."))
            entry._wasSet = False

    def doPrivmsg(self, irc: Any, msg: Any) -> None:
        """Start to wait if the message is a SETTLE."""
        if msg.args[1].startswith("\x01SETTLE "):
            self._answer_when_idle(irc, msg)

    def _answer_when_idle(self, irc: Any, msg: Any) -> None:
        answer, answered = ircmsgs.notice(msg.nick, msg.args[1]), Event()
        ours = [plugin for plugin in irc.callbacks if hasattr(plugin, "chinwag_when_idle")]
        if not ours:
            irc.queueMsg(answer)
            return

        def send() -> None:
            if not answered.is_set():
                answered.set()
                irc.sendMsg(answer)

        def ask_again_after_a_reload() -> None:
            if answered.is_set():
                return
            if ours[0] in irc.callbacks:
                schedule.addEvent(ask_again_after_a_reload, time.time() + LOOK_EVERY)
            else:
                answered.set()
                self._answer_when_idle(irc, msg)

        ours[0].chinwag_when_idle(irc, send)
        ask_again_after_a_reload()


Class = Settle
