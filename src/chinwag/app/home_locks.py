"""The locks that keep two processes from using one home. Importing this does not import Limnoria."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError


class Occupied(ChinwagError):
    """Another process holds the lock."""


@contextmanager
def holding(lock: Path, refusal: str) -> Iterator[None]:
    """Hold a lock file, or raise `Occupied` with the refusal. The lock ends with the process, however that ends."""
    with lock.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Occupied(refusal) from None
        yield


def is_running(home: Home) -> bool:
    """Whether a bot is running in the home."""
    try:
        if home.lock.exists():
            with holding(home.lock, ""):
                pass
    except Occupied:
        return True
    return False


def require_whole(home: Home) -> None:
    """Raise `ChinwagError` if a restore into the home has not finished."""
    if home.restoring.exists():
        raise ChinwagError(
            f"A restore into {home.root} has not finished. If it was cut short, run it again. "
            f"What was there before is in {home.backups}."
        )
