"""Makes the files that Limnoria saves outlast a power cut and a full disk.

Limnoria writes each file as a draft, an `AtomicFile`, and moves that into place. It syncs nothing, and copies a draft
from another file system over the old file, so a power cut can leave neither. On a full disk the draft stays behind.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from supybot import utils

from chinwag.hosts.limnoria.patches.patching import wrapped


@contextmanager
def durable() -> Iterator[None]:
    """Sync each file that Limnoria saves, and delete each draft that it gives up, until the block ends."""
    with (
        wrapped(utils.file.AtomicFile, "close", _synced),
        wrapped(utils.file.AtomicFile, "rollback", _leaving_no_draft),
    ):
        yield


def _synced(stock: Any) -> Any:
    """Make `AtomicFile` outlast a power cut: sync the draft, rename it within one file system, and sync the folder."""

    def close(draft: Any) -> None:
        if draft.closed:
            stock(draft)
            return
        folder = Path(draft.filename).absolute().parent
        try:
            draft.flush()
            on_another_disk = Path(draft.tempFilename).stat().st_dev != folder.stat().st_dev
            if on_another_disk and os.access(folder, os.W_OK):
                written, draft.tempFilename = draft.tempFilename, str(folder / Path(draft.tempFilename).name)
                shutil.move(written, draft.tempFilename)
            _sync(draft.tempFilename)
            stock(draft)
        except OSError:
            Path(draft.tempFilename).unlink(missing_ok=True)
            raise
        _sync(folder)

    return close


def _leaving_no_draft(stock: Any) -> Any:
    """Delete a draft that `AtomicFile` gives up but fails to close, as on a full disk."""

    def rollback(draft: Any) -> None:
        try:
            stock(draft)
        except OSError:
            Path(draft.tempFilename).unlink(missing_ok=True)

    return rollback


def _sync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
