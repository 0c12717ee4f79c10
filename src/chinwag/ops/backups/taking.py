"""Makes a backup, beside a running bot or without one."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from chinwag.app import home_locks
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.setting import Settings
from chinwag.hosts.console import TERMINAL
from chinwag.hosts.limnoria.config.saved import Saved
from chinwag.infra.store import copying, marker, snapshots
from chinwag.infra.store.configured import postgresql, sqlite_file
from chinwag.infra.store.database import database_url
from chinwag.infra.store.schema import BEFORE_MIGRATION
from chinwag.infra.web.folder import EXPORT
from chinwag.ops.backups import archive, places
from chinwag.ops.backups.archive import DATABASE, HOME, PAGES, Manifest, Packer

Tell = Callable[[str], None]


def is_roots_visit(home: Home) -> bool:
    return os.geteuid() == 0 != home.root.stat().st_uid


def one_at_a_time(home: Home) -> AbstractContextManager[None]:
    home.backups.mkdir(0o700, exist_ok=True)
    (lock := home.backups / "lock").touch(0o600)
    if is_roots_visit(home):  # Or the bot's own user could make no backup after root's.
        for path in (home.backups, lock):
            os.lchown(path, home.root.stat().st_uid, -1)
    return home_locks.holding(lock, f"A backup or a restore is already at work in {home.root}.")


def take(home: Home, settings: Settings, file: Path, tell: Tell) -> Manifest:
    """`file` is replaced only by a whole backup."""
    if not (home.config.exists() or home.data.exists()):
        raise ChinwagError(f"No bot has run in {home.root}. Give its home with --home.")
    _check_target(home, file := file.resolve())
    manifest = Manifest(str(home.root), places.of(settings))
    with (
        one_at_a_time(home),
        # Not in the home, whose disk may be the full one.
        TemporaryDirectory(prefix=f".{file.name}.", dir=file.parent) as scratch,
        archive.packing(file, manifest) as packer,
    ):
        home_locks.require_whole(home)
        packer.add(f"{HOME}/{home.config.name}", home.config)
        # A page's row is written before its file. So each page that is listed now has a row in the copy.
        others = list(_files(home, sqlite_file(settings, home.data)))
        tell("Copying the database")
        copy, networks = Path(scratch, DATABASE), None
        if url := settings.get(database_url):
            postgresql(url).look(lambda db: copying.dump(db, copy))
            # Other bots' pages are on their own disks.
            networks = {TERMINAL, *Saved(home, ()).words("networks")}
        else:
            marker.require_file(home.data, sqlite_file(settings, home.data))
            snapshots.copy(sqlite_file(settings, home.data), copy)
        manifest.revision = snapshots.verify(copy)
        pages = _pages(copy, networks)
        packer.add(DATABASE, copy)
        tell("Copying pages and other files")
        for name, page in pages.items():
            if not name.startswith(f"{EXPORT}_"):
                packer.add(f"{PAGES}/{name}", page, 0o644)
        for other in others:
            if other.name not in pages:
                _pack_file(f"{HOME}/{other.relative_to(home.root)}", other, packer, Path(scratch, "other"))
    return manifest


def _check_target(home: Home, file: Path) -> None:
    if not file.parent.is_dir():
        raise ChinwagError(f"There is no folder {file.parent}.")
    if file.exists() and not (file.is_file() and (not file.stat().st_size or archive.starts_like_a_backup(file))):
        raise ChinwagError(f"{file} is there already and is not a backup, so I won't replace it.")
    if any(file.is_relative_to((home.root / name).resolve()) for name in archive.FOLDERS):
        raise ChinwagError(
            f"{file.parent} is part of what is backed up. Choose another folder, such as {home.backups}."
        )


def _files(home: Home, database: Path) -> Iterator[Path]:
    """Links are followed, since a backup of a link holds nothing."""

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    yield home.owner_password
    seen = {home.root.resolve(), home.backups.resolve(), (home.data / "tmp").resolve()}
    ours = str(database.resolve())
    for top in archive.FOLDERS:
        for folder, folders, names in os.walk(home.root / top, onerror=fail, followlinks=True):
            if (real := Path(folder).resolve()) in seen or real.name == "__pycache__":
                folders.clear()
                continue
            seen.add(real)
            for name in sorted(names):
                ours_too = os.path.realpath(real / name).partition(BEFORE_MIGRATION)[0] == ours
                if not (ours_too or name.endswith((".part", *snapshots.COMPANIONS))):
                    yield Path(folder, name)


def _pack_file(name: str, file: Path, packer: Packer, scratch: Path) -> None:
    try:
        if not file.is_file():
            return
        mode = file.stat().st_mode
        if snapshots.is_sqlite(file):  # Other plugins keep such files.
            scratch.unlink(missing_ok=True)
            snapshots.copy(file, scratch)
            file = scratch
    except FileNotFoundError:
        return
    packer.add(name, file, mode)


def _pages(database: Path, networks: set[str] | None) -> dict[str, Path]:
    with closing(sqlite3.connect(database)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'published_files'").fetchall():
            return {}
        rows = db.execute("SELECT name, folder, network FROM published_files")
        return {name: Path(folder, name) for name, folder, network in rows if networks is None or network in networks}
