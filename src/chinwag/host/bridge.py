from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chinwag.host.bot import Bot


class LimnoriaBridge:
    def __init__(self, bot: "Bot") -> None:
        self._bot = bot
