"""`Control` on Limnoria."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from supybot import world

import chinwag
from chinwag.hosts.limnoria.config.edits import Edits
from chinwag.hosts.limnoria.launch import process

if TYPE_CHECKING:
    from chinwag.hosts.limnoria.adapter.bot import Bot


class LimnoriaControl:
    source = Path(chinwag.__file__).resolve().parent

    def __init__(self, bot: "Bot", edits: Edits) -> None:
        self._bot = bot
        self._edits = edits

    async def reload(self) -> str:
        return await self._bot.on_limnorias_thread(self._edits.apply)

    async def check_configuration(self) -> None:
        await self._bot.on_limnorias_thread(self._edits.checked)

    async def ping(self) -> None:
        await self._bot.on_limnorias_thread(lambda: None)

    def relaunch(self) -> None:
        self._bot.waker.call(lambda: self._bot.last_replies.send(_relaunch))


def _relaunch() -> None:
    if world.dying:  # Somebody has stopped the bot meanwhile.
        return
    arguments = getattr(world, "chinwag_arguments", sys.orig_argv[1:])
    process.quit_irc("Restarting after an update")
    logging.shutdown()
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, *arguments])
