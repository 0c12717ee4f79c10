"""What the engine needs from the program that it lives in."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Protocol

from chinwag.core.host.bridge import Bridge
from chinwag.core.host.control import Control
from chinwag.core.host.irc import IrcAccess
from chinwag.core.host.messenger import Messenger
from chinwag.core.host.piece import Piece
from chinwag.core.line import Line, Place
from chinwag.core.setting import Settings


class Host(Settings, Protocol):
    """No method blocks, and all are safe on the engine's thread."""

    @property
    def data_folder(self) -> Path: ...

    @property
    def public_url(self) -> str:
        """The address at which the host says that it is reached from the web, if any."""

    @property
    def irc(self) -> IrcAccess | None:
        """None where there is no IRC."""

    @property
    def bridge(self) -> Bridge | None:
        """None where the host has no commands of its own."""

    @property
    def messenger(self) -> Messenger | None:
        """None where nothing can be said later, and so no job runs."""

    @property
    def control(self) -> Control | None:
        """None where there is no running bot to reload or relaunch."""

    def private_values(self) -> frozenset[str]:
        """Every value that a private setting has had, at any place."""

    def loaded(self, plugin: str) -> bool: ...

    def plugin_tools(self) -> Sequence[Callable[..., object]]:
        """The functions that the host's other plugins offer as tools."""

    async def granted(self, line: Line, capabilities: Collection[str]) -> frozenset[str]:
        """Those of the capabilities that the line's sender has now, at the line's place."""

    async def sees(self, line: Line, channel: str) -> bool:
        """Whether the line's sender is in that channel."""

    def own_networks(self) -> Collection[str]:
        """Those that it is set up for, connected or not."""

    def network_name(self, network: str) -> str | None:
        """What the server calls its network: empty if nothing, and None until it has said. Any thread may ask."""

    def owner_name(self, network: str) -> str:
        """The name by which the bot's owner can be found there, or empty."""

    def supervised(self, place: Place) -> bool:
        """For a channel that needs a supervisor: whether one is in it. Any thread may ask."""

    async def operates(self, line: Line) -> bool:
        """Whether the line's sender is now an operator of its channel, or owns the bot."""

    def send(self, answering: Line, pieces: Sequence[Piece]) -> None: ...

    def withdraw_model_lines(self, line: Line) -> None:
        """Drop what a model wrote and is still unsent, in the channel where this line said `ai off`.

        It is called on the thread that called `Engine.receive`.
        """

    def typing(self, answering: Line, active: bool) -> None: ...
