"""A host with no IRC, for `chinwag ask`: one person, who owns the bot."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

from chinwag.app.catalogue import setting_named
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.host.protocol import Piece
from chinwag.core.line import Line, Place
from chinwag.core.setting import Setting
from chinwag.hosts.limnoria.launch.options import WrongOption

T = TypeVar("T")

# In the place of a network's name.
TERMINAL = "(terminal)"


class Console:
    irc = None
    bridge = None
    messenger = None
    control = None

    def __init__(self, home: Home, overrides: Sequence[tuple[str, str]]) -> None:
        """It reads the home's global settings, and saves none."""
        self.data_folder: Path = home.data
        self._values: dict[Setting[Any], Any] = {}
        saved = saved_entries(home)
        self.public_url = saved.get("supybot.servers.http.publicUrl", "").strip("\"' ")
        for name, text in saved.items():
            if setting := setting_named(name):
                self._values[setting] = setting.parse_saved(text)
        for name, text in overrides:
            if not (setting := setting_named(name)):
                raise WrongOption(f"There is no setting {name} outside IRC.")
            try:
                self._values[setting] = setting.parse(text)
            except ChinwagError as error:
                raise WrongOption(str(error)) from None

    def get(self, setting: Setting[T], place: Place | None = None) -> T:
        value: T = self._values.get(setting, setting.default)
        return value

    def private_values(self) -> frozenset[str]:
        return frozenset().union(*(setting.secrets(value) for setting, value in self._values.items()))

    def loaded(self, plugin: str) -> bool:
        return True

    def plugin_tools(self) -> Sequence[Callable[..., object]]:
        return ()

    async def granted(self, line: Line, capabilities: Collection[str]) -> frozenset[str]:
        return frozenset(capabilities)

    async def sees(self, line: Line, channel: str) -> bool:
        return False

    def own_networks(self) -> Collection[str]:
        return [TERMINAL]

    def network_name(self, network: str) -> str | None:
        return ""

    def owner_name(self, network: str) -> str:
        return ""

    def supervised(self, place: Place) -> bool:
        return True

    async def operates(self, line: Line) -> bool:
        return True

    def send(self, answering: Line, pieces: Sequence[Piece]) -> None:
        print(*(piece.text for piece in pieces), sep="\n")

    def typing(self, answering: Line, active: bool) -> None:
        """A terminal shows its own progress."""


def saved_entries(home: Home) -> dict[str, str]:
    if not home.config.exists():
        return {}
    import builtins

    standard = builtins.format
    from supybot import registry

    from chinwag.hosts.limnoria.config.loading import saved

    builtins.format = standard  # Importing Limnoria replaces it.
    registry._cache.clear()  # It would keep what another home had.
    return saved(home)
