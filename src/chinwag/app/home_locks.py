"""Who is at work in a home. Importing this does not import Limnoria."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError


class Occupied(ChinwagError):
    pass


@contextmanager
def holding(lock: Path, refusal: str) -> Iterator[None]:
    """The lock ends with the process, however that ends."""
    with lock.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Occupied(refusal) from None
        yield


def is_running(home: Home) -> bool:
    try:
        if home.lock.exists():
            with holding(home.lock, ""):
                pass
    except Occupied:
        return True
    return False


def require_whole(home: Home) -> None:
    if home.restoring.exists():
        raise ChinwagError(
            f"A restore into {home.root} has not finished. If it was cut short, run it again. "
            f"What was there before is in {home.backups}."
        )
