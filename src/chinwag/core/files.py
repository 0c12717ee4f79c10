"""Files that are replaced whole or not at all, and are on the disk once that returns. Everything here blocks."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sync(path: Path) -> None:
    """Puts a file's contents on the disk, or a folder's list of names.

    A file that was made, renamed or deleted outlasts a power cut only once its folder has been synced.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems can't sync a folder.
            raise
    finally:
        os.close(descriptor)


def sync_tree(path: Path) -> None:
    """Syncs a file, or a folder with all that it holds, and its own name. Links are not followed."""
    inside = list(path.rglob("*")) if path.is_dir() and not path.is_symlink() else []
    for entry in (*inside, path):
        if not entry.is_symlink() and (entry.is_file() or entry.is_dir()):
            sync(entry)
    sync(path.parent)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """Makes the folder and its missing parents, so that they outlast a power cut."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(mode, parents=True, exist_ok=True)
    for path in missing:
        sync(path.parent)


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yield an empty draft that takes the file's place if the block ends well. Only this user can read it."""
    draft = file.with_name(f".{file.name}.part")
    draft.unlink(missing_ok=True)
    draft.touch(0o600, exist_ok=False)
    try:
        yield draft
        sync(draft)
        draft.replace(file)
        sync(file.parent)
    finally:
        draft.unlink(missing_ok=True)


def rewrite(file: Path, data: bytes) -> None:
    """Replace the file's contents, whole or not at all."""
    with replacing(file) as draft:
        draft.write_bytes(data)
