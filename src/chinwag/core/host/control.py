"""What the engine may ask of the process that it runs in."""

from pathlib import Path
from typing import Protocol


class Control(Protocol):
    """Reloads, checks and restarts the running bot."""

    @property
    def source(self) -> Path:
        """The folder of the package that is running."""

    async def reload(self) -> str:
        """Applies the edits to the configuration file, and says which. Raises `SetupError` if it applied none."""

    async def check_configuration(self) -> None:
        """Raises `SetupError` if the file has a fault that `reload` would refuse."""

    async def ping(self) -> None:
        """Returns once the loop that serves IRC has turned."""

    def relaunch(self) -> None:
        """Quits IRC, and replaces the process with a new one."""
