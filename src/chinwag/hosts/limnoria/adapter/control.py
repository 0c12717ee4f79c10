"""`Control` on Limnoria."""

import logging
import os
import sys
from pathlib import Path

from supybot import world

import chinwag
from chinwag.hosts.limnoria.adapter.last_replies import LastReplies
from chinwag.hosts.limnoria.adapter.running_bot import RunningBot
from chinwag.hosts.limnoria.config.edits import Edits
from chinwag.hosts.limnoria.launch.quitting import quit_irc


class LimnoriaControl:
    """Reloads the configuration and restarts the process."""

    source = Path(chinwag.__file__).resolve().parent

    def __init__(self, bot: RunningBot, edits: Edits, last_replies: LastReplies) -> None:
        self._last_replies = last_replies
        self._bot = bot
        self._edits = edits

    async def reload(self) -> str:
        """Apply the edits made to the configuration file, and return a report of them."""
        return await self._bot.on_limnorias_thread(self._edits.apply)

    async def check_configuration(self) -> None:
        """Raise an error if the edited configuration file can't be applied."""
        await self._bot.on_limnorias_thread(self._edits.checked)

    async def ping(self) -> None:
        """Return once Limnoria's thread has shown that it is alive."""
        await self._bot.on_limnorias_thread(lambda: None)

    def relaunch(self) -> None:
        """Send the last replies, leave IRC, and replace this process with a new one."""
        self._bot.waker.call(lambda: self._last_replies.send(_relaunch))


def _relaunch() -> None:
    if world.dying:  # Somebody has stopped the bot meanwhile.
        return
    arguments = getattr(world, "chinwag_arguments", sys.orig_argv[1:])
    quit_irc("Restarting after an update")
    logging.shutdown()
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, *arguments])
