"""The Limnoria plugin `Settle`, with which tests and `chinwag try` wait until the bot has dealt with every line.

It answers a CTCP `SETTLE` from anybody, so it is not for a public network. `BotProcess` has `chinwag run` load it.
"""

import time
from concurrent.futures import Future
from functools import partial
from typing import Any

from supybot import callbacks, conf, ircmsgs, registry, schedule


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
        def try_again_if_stopped(waiting: Future[None]) -> None:
            if waiting.cancelled():
                schedule.addEvent(partial(self._answer_when_idle, irc, msg), time.time())

        answer = ircmsgs.notice(msg.nick, msg.args[1])
        # A reload replaces the bot and its class, so it is looked for each time.
        ours = [plugin for plugin in irc.callbacks if hasattr(plugin, "chinwag_when_idle")]
        if ours:
            waiting = ours[0].chinwag_when_idle(irc, partial(irc.sendMsg, answer))
            waiting.add_done_callback(try_again_if_stopped)
        else:
            irc.queueMsg(answer)


Class = Settle
