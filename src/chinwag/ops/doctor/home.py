"""The home that is being checked."""

import os
from dataclasses import dataclass
from pathlib import Path

from chinwag.app.home import Home
from chinwag.core.line import Place
from chinwag.hosts.limnoria.config.saved import Saved
from chinwag.infra.http.client import Http


@dataclass(frozen=True)
class CheckedHome:
    home: Home
    settings: Saved
    running: bool
    # None if nothing may be asked over the network.
    http: Http | None

    @property
    def channels(self) -> list[Place]:
        words = self.settings.words
        return [Place(network, name) for network in words("networks") for name in words(f"networks.{network}.channels")]

    @property
    def places(self) -> list[Place | None]:
        """Wherever a setting may have a value of its own, the global one first."""
        return [None, *map(Place, self.settings.words("networks")), *self.channels]


def named(place: Place) -> str:
    return f"{place.channel} on {place.network}" if place.channel else place.network


def obstacle_to_writing(folder: Path) -> str:
    """Why no file could be made in it, once it had been made if need be. Empty if one could."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        return f"{nearest} is not a folder"
    return "" if os.access(nearest, os.W_OK | os.X_OK) else f"this user can't write to {nearest}"
