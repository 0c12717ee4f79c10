"""A file in the data folder which says that the home has had a database.

A lost database must not be replaced by a new one unnoticed: channels that said `ai off` would be on again.
Everything here blocks.
"""

from pathlib import Path

from chinwag.core import files
from chinwag.core.errors import ChinwagError

NAME = "has-database"
_CONSEQUENCE = "With a new one, channels that said `ai off` would be on again."
# What only the versions before the marker saved in their configuration.
_EARLIER = b"# Default value: 2\n###\nsupybot.plugins.LLM.max_followups:"
_RESTORE = "Put it back, or restore a backup with `chinwag restore`."


def note(data_folder: Path, database: str) -> None:
    """Records the name of a database that is whole and open."""
    if _last_database(data_folder) != database:
        files.make_folder(data_folder)
        files.rewrite(data_folder / NAME, f"{database}\n".encode())


def require_file(data_folder: Path, file: Path) -> None:
    """Raises `ChinwagError` if the SQLite file is empty, or is missing from a home that has had a database."""
    marker = data_folder / NAME
    if file.is_file() and not file.stat().st_size:
        both = f"it and {marker}" if marker.exists() else "it"
        raise ChinwagError(
            f"{file} (databasePath) is empty. {_CONSEQUENCE} {_RESTORE} To start with nothing stored, delete {both}."
        )
    if file.exists():
        return
    if not marker.exists() and _was_run_without_marker(data_folder.parent):
        raise ChinwagError(
            f"{file} (databasePath) is missing, but an earlier version has run in this home. "
            f"{_CONSEQUENCE} {_RESTORE} To start with nothing stored, make an empty file {marker}."
        )
    if _last_database(data_folder):
        raise ChinwagError(
            f"{file} (databasePath) is missing, but this home has had one ({_last_database(data_folder)}). "
            f"{_CONSEQUENCE} {_RESTORE} To start with nothing stored, delete {marker}."
        )


def require_unused(data_folder: Path, database: str) -> None:
    """Raises `ChinwagError` if the home has used this server's database, in which the caller has found no tables."""
    if _last_database(data_folder) == database:
        raise ChinwagError(
            f"It has no tables, but this home has used it. {_CONSEQUENCE} {_RESTORE} "
            f"To start with nothing stored, delete {data_folder / NAME}."
        )


def _was_run_without_marker(home: Path) -> bool:
    """Whether the bot has run in this home, and last did so in a version that wrote no marker.

    Limnoria writes both files once the database is open. A configuration alone may have been copied from elsewhere.
    """
    try:
        return (
            bool((home / "conf" / "userdata.conf").stat().st_size) and _EARLIER in (home / "chinwag.conf").read_bytes()
        )
    except OSError:
        return False


def _last_database(data_folder: Path) -> str:
    try:
        return (data_folder / NAME).read_text("utf-8", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
