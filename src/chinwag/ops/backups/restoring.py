"""Puts a backup into a home. All is unpacked and checked first, and what was there is moved aside, never deleted."""

import asyncio
import os
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from sqlalchemy import Connection, inspect

from chinwag.app import home_locks
from chinwag.app.catalogue import TABLES
from chinwag.app.engine import Engine
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.files import sync, sync_tree
from chinwag.core.setting import Settings
from chinwag.hosts.console import Console
from chinwag.infra.consent import choices, erasures
from chinwag.infra.store import snapshots, sqlite
from chinwag.infra.store.configured import postgresql, sqlite_file
from chinwag.infra.store.database import DatabaseError, database_url
from chinwag.infra.store.tables import published_files
from chinwag.infra.web import folder as pages
from chinwag.ops.backups import archive, places, server
from chinwag.ops.backups.archive import DATABASE, HOME, PAGES, Manifest
from chinwag.ops.backups.present import Present
from chinwag.ops.backups.taking import Tell, is_roots_visit, one_at_a_time


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    # Where the home's earlier contents are, if it had any.
    aside: Path | None
    # False where PostgreSQL had rows already, and has kept them.
    with_rows: bool
    # The homes whose later opt-outs, erasures and AI switches were kept: this one, and the one that was backed up.
    consulted: list[Path]


def restore(home: Home, settings: Settings, file: Path, tell: Tell) -> Restored:
    """`settings` say where the database and the pages go."""
    home.root.mkdir(0o700, parents=True, exist_ok=True)
    if is_roots_visit(home):
        raise ChinwagError(
            f"{home.root} is another user's, whose bot couldn't read root's files. Restore as that user: "
            "runuser -u USER -- chinwag restore …"
        )
    running = f"A bot is running in {home.root}. Stop it first, or restore into another --home."
    with home_locks.holding(home.lock, running), one_at_a_time(home):
        staging = home.backups / "unpacked"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(0o700)
        try:
            tell("Checking the backup")
            manifest = archive.unpack(file, staging)
            _verify(file, staging / DATABASE)
            job = _Restore(home, settings, staging, tell)
            consulted = job.adapt(manifest)
            tell("Putting it in place")
            aside = job.swap()
            _erase_again(home, tell)
            return Restored(manifest, aside, job.with_rows, consulted)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _erase_again(home: Home, tell: Tell) -> None:
    """The bot would do this as it starts. Done now, no web server or other command sees the data meanwhile."""

    async def erase() -> None:
        await Engine(Console(home, ())).after_restore()

    try:
        if any(erasure.files_restored for erasure in erasures.read(home.data / erasures.FILE)):
            tell("Erasing what people have erased since the backup")
            asyncio.run(erase())
    except ChinwagError as error:
        tell(f"Warning: later erasures were not applied, and the bot will apply them when it starts. {error}")


def _verify(file: Path, database: Path) -> None:
    def check(db: Connection) -> None:
        if strays := [name for name in Present.read(db).pages if not archive.is_page(name)]:
            raise ChinwagError(f"Its database lists {strays[0]!r}, which is no page's name.")

    try:
        if not snapshots.verify(database):
            raise ChinwagError("Its database is empty.")
        snapshots.peek(database, check)
    except ChinwagError as error:
        raise ChinwagError(f"{file} can't be restored. {error}") from error


class _Restore:
    def __init__(self, home: Home, settings: Settings, staging: Path, tell: Tell) -> None:
        self._home, self._settings, self._staging, self._tell = home, settings, staging, tell
        self._new = Home(staging / HOME)
        self._database = Path(os.path.realpath(sqlite_file(settings, home.data)))
        self._pages = pages.location(settings, home.data)
        self._url, self.with_rows = settings.get(database_url), True
        self._present = self._read_present()
        stamp = time.strftime("before-restore-%Y%m%d-%H%M%S", time.gmtime())
        names = (home.backups / f"{stamp}{f'-{number}' * (number > 1)}" for number in count(1))
        self._aside = next(name for name in names if not name.exists())
        self._undo = ExitStack()
        self._written: list[Path] = []

    def adapt(self, manifest: Manifest) -> list[Path]:
        """Fits what was unpacked to this home. Returns the homes that were asked for later choices."""
        self._new.data.mkdir(0o700, parents=True, exist_ok=True)
        self._new.config.touch(0o600)
        self._new.config.write_bytes(
            places.resettle(self._new.config.read_bytes(), manifest.home, self._home.root, self._settings)
        )
        homes = {Path(os.path.realpath(root)): Home(root) for root in (Path(manifest.home), self._home.root)}
        # Unlike `Path`'s, this test passes over a folder that is closed to us.
        used = [home for home in homes.values() if any(map(os.path.exists, (home.config, home.data)))]
        self._merge_opt_outs(used)
        presents = [self._present, *map(self._choices_in, used)]
        self._merge_erasures(used, presents)

        def change(db: Connection) -> None:
            if missing := {table.name for table in TABLES} - set(inspect(db).get_table_names()):
                raise ChinwagError(f"The backup's database lacks tables: {', '.join(sorted(missing))}.")
            for present in presents:
                present.carry_into(db)
            if not self._url:
                db.execute(published_files.update().values(folder=str(self._pages)))

        (database := sqlite.Sqlite(self._staging / DATABASE)).open(TABLES, back_up=False)
        with closing(database):
            asyncio.run(database.run(change, writes=True))
        return [home.root for home in used]

    def _merge_opt_outs(self, homes: list[Home]) -> None:
        merged = self._new.data / choices.FILE
        try:
            choices.read(merged)
        except ChinwagError:
            self._tell(f"Warning: the backup's {choices.FILE} can't be read, so its database's list is used.")
            merged.rename(merged.with_suffix(".damaged"))
        try:
            for home in homes:
                choices.merge_files(home.data / choices.FILE, merged)
        except ChinwagError as error:
            raise ChinwagError(f"{error}. Mend it, or move it away to go by the database's list.") from error

    def _merge_erasures(self, homes: list[Home], presents: list[Present]) -> None:
        """Gives the new home every erasure that is known, and marks those that the backup is older than."""
        merged, known = self._new.data / erasures.FILE, []
        try:
            known += erasures.read(merged)
        except ChinwagError:
            self._tell(f"Warning: the backup's {erasures.FILE} can't be read, so its database's list is used.")
            merged.rename(merged.with_suffix(".damaged"))
        try:
            known += [erasure for home in homes for erasure in erasures.read(home.data / erasures.FILE)]
        except ChinwagError as error:
            raise ChinwagError(f"{error}. Mend it, or move it away to go by the database's list.") from error
        known += [erasure for present in presents for erasure in present.erased.values()]
        applied = snapshots.peek(self._staging / DATABASE, Present.read).erased
        erasures.add(merged, [replace(one, files_restored=True) for one in known if erasures.is_missing(one, applied)])

    def _choices_in(self, home: Home) -> Present:
        try:
            return Present.of(home)
        except (ChinwagError, OSError) as error:
            self._tell(f"Warning: AI switches made in {home.root} since the backup may be lost. {error}")
            return Present()

    def swap(self) -> Path | None:
        """After a failure, all is put back. After a crash, the mark that is left keeps a bot from starting."""
        was_whole = not self._home.restoring.exists()
        self._home.restoring.touch(0o600)
        sync(self._home.root)
        try:
            self._clear()
            self._fill()
        except BaseException:
            self._undo.close()
            if was_whole:
                self._home.restoring.unlink()
            raise
        self._home.prepare()
        for path in self._written:
            sync_tree(path)
        self._home.restoring.unlink()
        sync(self._home.root)
        return self._aside if self._aside.exists() else None

    def _read_present(self) -> Present:
        if not self._database.exists():
            return Present()
        in_use = ChinwagError(f"Another program has {self._database} open. Stop it first.")
        try:
            present = snapshots.peek(self._database, Present.read)
        except DatabaseError as error:
            if snapshots.is_lock(error):
                raise in_use from error
            return Present()  # A ruined database is a reason to restore.
        if snapshots.is_open(self._database):
            raise in_use
        return present

    def _clear(self) -> None:
        home = self._home
        kept = [self._keep(choices.FILE, choices.merge_files), self._keep(erasures.FILE, erasures.merge_files)]
        for end in ("", *snapshots.COMPANIONS):
            file = self._database.with_name(self._database.name + end)
            inside = file.is_relative_to(data := home.data.resolve())
            self._set_aside(file, Path("data", file.relative_to(data)) if inside else Path("outside", file.name))
        for entry in _entries(home.root):
            if entry not in kept and not (entry.is_symlink() and Path(os.path.realpath(entry)) == self._database):
                self._set_aside(entry, entry.relative_to(home.root))
        for name in {*self._present.pages, *(page.name for page in self._staging.glob(f"{PAGES}/*"))}:
            self._set_aside(self._pages / name, Path("outside", PAGES, name))

    def _keep(self, name: str, merge: Callable[[Path, Path], None]) -> Path:
        """Merges the new home's file into this one's. It is never absent, so that no crash can lose an entry."""
        kept, merged, aside = self._home.data / name, self._new.data / name, self._aside / "data"
        if kept.exists():
            self._aside.mkdir(0o700, exist_ok=True)
            aside.mkdir(exist_ok=True)
            shutil.copy(kept, aside)
            self._undo.callback(shutil.move, aside / name, kept)
        if merged.exists():
            merge(merged, kept)
            merged.unlink()
        return kept

    def _fill(self) -> None:
        for entry in _entries(self._new.root):
            self._move(entry, self._home.root / entry.relative_to(self._new.root))
        names = sorted(page.name for page in self._staging.glob(f"{PAGES}/*"))
        if names:
            missing = [folder for folder in (*reversed(self._pages.parents), self._pages) if not folder.exists()]
            pages.make_readable(self._pages)
            for folder in missing:  # Or what was set aside would be put back inside it.
                self._undo.callback(folder.rmdir)
        for name in names:
            self._move(self._staging / PAGES / name, self._pages / name)
        if self._url:  # Last, since it can't be undone.
            self.with_rows = server.fill(self._url, self._staging / DATABASE, names, self._pages)
            if not self.with_rows:
                # A page whose row is gone has been erased or has expired, and nothing would delete it again.
                for name in set(names) - set(postgresql(self._url).look(Present.read).pages):
                    (self._pages / name).unlink()
        else:
            self._move(self._staging / DATABASE, self._database)

    def _set_aside(self, path: Path, name: Path) -> None:
        if os.path.lexists(path):
            self._aside.mkdir(0o700, exist_ok=True)
            self._move(path, self._aside / name)

    def _move(self, source: Path, target: Path) -> None:
        self._written.append(target)
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        shutil.move(source, target)
        self._undo.callback(shutil.move, target, source)


def _entries(root: Path) -> list[Path]:
    """The folders themselves stay where they are, since each may be a link or a mount."""
    inside = [entry for name in archive.FOLDERS if (root / name).is_dir() for entry in sorted((root / name).iterdir())]
    return [*(root / name for name in archive.FILES if (root / name).exists()), *inside]
