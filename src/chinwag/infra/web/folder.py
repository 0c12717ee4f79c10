"""The files that the bot publishes. Each has a row, written first, and only a file with a row is ever deleted."""

import asyncio
import os
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, select

from chinwag.core.clock import Clock
from chinwag.core.errors import ServiceError
from chinwag.core.files import replacing, sync
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.core.setting import Settings
from chinwag.infra.store.database import Database
from chinwag.infra.store.ownership import ours
from chinwag.infra.store.tables import published_files as table
from chinwag.infra.web.settings import cleanup_age, cleanup_max, root

# The prefix of a person's own data. Such a file has a short life, and takes no other file's room.
EXPORT, EXPORT_SECONDS = "export", 900
IS_EXPORT = table.c.name.startswith(f"{EXPORT}_", autoescape=True)


class Folder:
    """Saves published files, records whose they are, and deletes them when they expire."""

    def __init__(self, host: Host, database: Database, clock: Clock) -> None:
        self._host = host
        self._database = database
        self._clock = clock
        # Or a sweep could take the row of a file that is still being written.
        self._changing = asyncio.Lock()

    @property
    def path(self) -> Path:
        """The folder in which new files are saved."""
        return location(self._host, self._host.data_folder)

    async def add(self, line: Line, files: Mapping[str, bytes], shown: Collection[str] = ()) -> None:
        """Save all of the files or none, as belonging to the line's speaker.

        They will be deleted in the order given, and before the older files that they show, which `shown` names.
        """
        folder, (network, place, person) = self.path, line.conversation_key
        shared = {"network": network, "place": place, "person": person, "folder": str(folder), "at": self._clock.now()}
        rows = [{"name": name, **shared} for name in files]
        theirs = (table.c.network == network) & (table.c.place == place) & (table.c.person == person)

        def record(db: Connection) -> None:
            older = theirs & (table.c.folder == str(folder)) & table.c.name.in_(shown)
            renewed = [{"name": name, **shared} for name in db.scalars(select(table.c.name).where(older))]
            db.execute(table.delete().where(older))
            db.execute(table.insert(), rows + renewed)

        async with self._changing:
            await self._database.run(record, writes=True)
            writing = asyncio.ensure_future(asyncio.to_thread(_write, folder, files))
            try:
                await asyncio.shield(writing)
            except asyncio.CancelledError:
                # The thread goes on, and its files would come after an erasure had taken their rows.
                await asyncio.wait([writing])
                raise
            except OSError as error:
                log.error("Can't save a file in %s (httpRoot): %s", folder, error)
                await self._delete(table.c.name.in_(files))
                raise ServiceError("I couldn't save the file; the bot's log says why.") from error
            await self._delete(self._expired() & table.c.name.not_in([*files, *shown]))

    async def sweep(self) -> None:
        """Delete the files that are too old or too many."""
        async with self._changing:
            await self._delete(self._expired())

    async def erase(self, which: ColumnElement[bool]) -> int:
        """Delete the files of the rows that match, and return how many that was."""
        async with self._changing:
            return await self._delete(which)

    async def withdraw_exports(self, network: str, person: str) -> None:
        """Delete the exports of a person's data."""
        await self.erase((table.c.network == network) & (table.c.person == person) & IS_EXPORT)

    def _expired(self) -> ColumnElement[bool]:
        hours, most, now = self._host.get(cleanup_age), min(self._host.get(cleanup_max), sys.maxsize), self._clock.now()
        # An export that is dated ahead was made before the clock was set back.
        old_export = IS_EXPORT & ~table.c.at.between(now - EXPORT_SECONDS, now + EXPORT_SECONDS)
        oldest_kept = self._clock.now_for_deleting() - 3600 * hours if hours else 0
        old = (table.c.at < oldest_kept) | old_export
        here = ours(self._host, self._database, table)
        if not most:
            return here & old
        surplus = select(table.c.id).where(here, ~IS_EXPORT).order_by(table.c.id.desc()).offset(most)
        return here & (old | table.c.id.in_(surplus))

    async def _delete(self, which: ColumnElement[bool]) -> int:
        rows = await self._database.run(lambda db: db.execute(table.select().where(which).order_by(table.c.id)).all())
        gone = await asyncio.to_thread(_remove_all, {row.id: Path(row.folder, row.name) for row in rows})
        for start in range(0, len(gone), 1000):
            await self._forget(gone[start : start + 1000])
        return len(gone)

    async def _forget(self, ids: list[int]) -> None:
        await self._database.run(lambda db: db.execute(table.delete().where(table.c.id.in_(ids))))


def _draft(file: Path) -> Path:
    return file.with_name(f".{file.name}.part")


def location(settings: Settings, data_folder: Path) -> Path:
    """Return the folder for published files: `httpRoot`, or else `web/llm` in the data folder."""
    # Unlike `Path`'s, this leaves a `~name` that is no user's as it is.
    return data_folder / os.path.expanduser(settings.get(root) or "web/llm")  # noqa: PTH111


def make_readable(folder: Path) -> None:
    """Create the folder and any missing parents, so that every user can read those that are new."""
    # The modes are set outright, since nginx runs as another user and the bot's umask may be strict.
    for missing in [path for path in (*reversed(folder.parents), folder) if not path.exists()]:
        missing.mkdir(exist_ok=True)
        missing.chmod(0o755)
        sync(missing.parent)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    make_readable(folder)
    for name, data in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(data)
            draft.chmod(0o644)


def _remove_all(files: Mapping[int, Path]) -> list[int]:
    """Returns the ids of those that are gone for good. Without its row, a file that came back would stay for ever."""
    gone = [id for id, file in files.items() if _remove(file)]
    for folder in {files[id].parent for id in gone}:
        with suppress(OSError):  # The folder itself may be gone.
            sync(folder)
    return gone


def _remove(file: Path) -> bool:
    try:
        _draft(file).unlink(missing_ok=True)
        file.unlink(missing_ok=True)
    except NotADirectoryError:
        pass
    except OSError as error:
        log.warning("Can't delete an old file from %s: %s", file.parent, error.strerror)
        return False
    return True
