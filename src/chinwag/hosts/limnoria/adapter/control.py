"""`Control` on Limnoria."""

import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from supybot import world

import chinwag
from chinwag.core.errors import ServiceError
from chinwag.core.line import Place
from chinwag.core.setting import Setting
from chinwag.hosts.limnoria.adapter.last_replies import LastReplies
from chinwag.hosts.limnoria.adapter.running_bot import RunningBot
from chinwag.hosts.limnoria.config import values
from chinwag.hosts.limnoria.launch.quitting import quit_irc
from chinwag.hosts.limnoria.patches.saving import Saver

T = TypeVar("T")


class LimnoriaControl:
    """Changes and reloads the configuration, and restarts the process."""

    source = Path(chinwag.__file__).resolve().parent

    def __init__(self, bot: RunningBot, saver: Saver, last_replies: LastReplies) -> None:
        self._last_replies = last_replies
        self._bot = bot
        self._saver = saver

    async def reload(self) -> str:
        """Apply the edits made to the configuration file, and return a report of them."""
        return await self._bot.on_limnorias_thread(self._saver.edits.apply)

    async def check_configuration(self) -> None:
        """Raise an error if the edited configuration file can't be applied."""
        await self._bot.on_limnorias_thread(self._saver.edits.checked)

    async def change_setting(self, setting: Setting[T], place: Place, change: Callable[[T], T]) -> T:
        """Change a setting's value in one channel of one network, save it, and return it."""

        def change_and_save() -> T:
            value = setting.parse(setting.show(change(values.at(setting, place))))
            values.entry_of(setting).get(f":{place.network}").get(place.channel).setValue(value)
            if failure := self._saver.save():
                raise ServiceError(f"That is changed, but a restart would undo it, as I couldn't save it: {failure}.")
            return value

        return await self._bot.on_limnorias_thread(change_and_save)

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
