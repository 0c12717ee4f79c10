"""The folder that holds one bot's configuration, data and logs. Importing this does not import Limnoria."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    """The paths in one bot's folder."""

    root: Path

    @property
    def config(self) -> Path:
        """Limnoria's configuration file."""
        return self.root / "chinwag.conf"

    @property
    def data(self) -> Path:
        """The folder of the database and other stored files."""
        return self.root / "data"

    @property
    def log(self) -> Path:
        """The current log file."""
        return self.root / "logs" / "messages.log"

    @property
    def owner_password(self) -> Path:
        """The file that holds the first owner's password."""
        return self.root / "owner-password"

    @property
    def lock(self) -> Path:
        """The file that a running bot keeps locked."""
        return self.root / "lock"

    @property
    def backups(self) -> Path:
        """The folder of Limnoria's copies of files that have shrunk, and of what a restore has replaced."""
        return self.root / "backup"

    @property
    def restoring(self) -> Path:
        """The marker that exists while a restore has replaced only part of the home."""
        return self.root / "restoring"

    def prepare(self) -> dict[str, str]:
        """Make the folders, and return the registry's entries for them."""
        folders = {
            "conf": self.root / "conf",
            "data": self.data,
            "data.tmp": self.data / "tmp",
            "data.web": self.data / "web",
            "log": self.log.parent,
            "backup": self.backups,
        }
        for folder in (self.root, self.root / "plugins", *folders.values()):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        # Limnoria logs an error for each of these that is missing.
        for name in ("users", "channels", "networks", "ignores", "userdata"):
            (folders["conf"] / f"{name}.conf").touch(0o600)
        return {f"supybot.directories.{name}": str(folder) for name, folder in folders.items()}
