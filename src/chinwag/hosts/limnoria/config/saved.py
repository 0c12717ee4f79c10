"""Reads a home's saved configuration, with its channels' own values, for commands that run beside the bot."""

from collections.abc import Sequence
from typing import TypeVar

from chinwag.app.home import Home
from chinwag.core.line import Place
from chinwag.core.setting import Scope, Setting
from chinwag.hosts.console import Console

T = TypeVar("T")


class Saved(Console):
    """A console host whose settings are the saved ones, by place. An override holds in every channel."""

    def __init__(self, home: Home, overrides: Sequence[tuple[str, str]]) -> None:
        super().__init__(home, overrides)
        self._overridden = {name.lower().removeprefix("supybot.") for name, _ in overrides}
        self._entries: dict[str, str] = {}
        if home.config.exists():
            from chinwag.hosts.limnoria.config.loading import saved

            # A dot or colon inside one part of a name is escaped.
            names = ((name.lower().replace("\\", ""), value) for name, value in saved(home).items())
            self._entries = {name.removeprefix("supybot."): value for name, value in names}

    def get(self, setting: Setting[T], place: Place | None = None) -> T:
        """Return the setting's value at a place, or its global value."""
        name = f"plugins.{setting.plugin}.{setting.name}".lower()
        text = self.entry(name, place) if place and name not in self._overridden else None
        if text is None:
            return super().get(setting)
        return setting.parse_saved(text)

    def entry(self, name: str, place: Place | None = None) -> str | None:
        """Return an entry's text: the channel's on its network, the network's, the channel's or the global one."""
        ends = [f".:{place.network}.{place.channel}", f".:{place.network}", f".{place.channel}"] if place else []
        keys = (f"{name}{end}".lower().replace("\\", "") for end in (*ends, ""))
        return next((self._entries[key] for key in keys if key in self._entries), None)

    def value(self, name: str, default: T, place: Place | None = None) -> T:
        """Return any registry entry, read as the default's type."""
        text = self.entry(name, place)
        if text is None:
            return default
        return Setting(name, default, Scope.GLOBAL, "").parse(text)

    def words(self, name: str) -> list[str]:
        """Return the words of any global registry entry, or none if it is not saved."""
        return (self.entry(name) or "").split()
