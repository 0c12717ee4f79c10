from typing import TYPE_CHECKING, Any

from chinwag.host.network import Network

if TYPE_CHECKING:
    from chinwag.host.bot import Bot


class LimnoriaIrc:
    def __init__(self, bot: "Bot") -> None:
        self._bot = bot

    def watch(self, network: Network, message: Any) -> None:
        """Sees every incoming message, on Limnoria's thread."""

    def close(self) -> None:
        """Runs on Limnoria's thread, after the engine has stopped."""
