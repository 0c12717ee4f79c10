"""SQLite writes beside a file even to read it, and can't in a read-only folder. So only copies are opened."""

import shutil
from pathlib import Path

from chinwag.core.errors import ChinwagError

# With either, the main file alone is not the database.
_COMPANIONS = ("-wal", "-journal")
_TRIES = 5


def copy_database(file: Path, copy: Path) -> None:
    file = file.resolve()
    pairs = [(Path(f"{file}{end}"), Path(f"{copy}{end}")) for end in ("", *_COMPANIONS)]

    def state() -> list[tuple[int, int] | None]:
        return [(path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None for path, _ in pairs]

    for _ in range(_TRIES):
        before = state()
        for (source, target), exists in zip(pairs, before, strict=True):
            target.unlink(missing_ok=True)
            if exists:
                shutil.copyfile(source, target)
        if state() == before:
            return
    raise ChinwagError(f"{file} kept changing while it was read. Stop its bot, and try again.")
