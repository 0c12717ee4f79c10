"""The record of what people have erased, which keeps an older copy of the database from bringing it back.

Each erasure is a row in the database, written once the data is gone, and an entry in a file beside the opt-outs. A
restore keeps the file. So an entry that the database lacks means that the database is from before that erasure, and
all that it holds under that name is to be erased again. What is stored later is safe, because the row is there by then.

Names are kept only as digests. They are matched against the names in the restored data.
"""

import asyncio
import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path

from sqlalchemy import Connection, select

from chinwag.core.clock import Clock
from chinwag.core.errors import ChinwagError
from chinwag.core.files import rewrite
from chinwag.core.logs import log
from chinwag.infra.store.database import Database
from chinwag.infra.store.tables import erasures as table

FILE = "erasures.json"


class Erased(StrEnum):
    """What was erased. Each is named by a person's key, unless it says otherwise."""

    PERSON = "person"
    # Named by its place and thread.
    CONVERSATION = "conversation"
    # Named by its person, id and time of creation.
    MEMORY = "memory"
    ALL_MEMORIES = "all memories"
    INSTRUCTION = "instruction"
    PERSONA = "persona"
    SAVED_PLACE = "saved place"
    # Named by its message id.
    LINE = "line"
    # Named by the message id of the line that it answers.
    ANSWER = "answer"


@dataclass(frozen=True)
class Erasure:
    """The latest erasure of one thing."""

    digest: str
    kind: str
    network: str
    at: float
    # A restore has brought back files from before it, even if the database is a later one.
    files_restored: bool = False


def digest(kind: str, network: str, *names: object) -> str:
    """Return what stands for those names in the record."""
    return hashlib.blake2b(json.dumps([kind, network, *names]).encode(), digest_size=16).hexdigest()


def stored(db: Connection) -> dict[str, Erasure]:
    """Return the erasures that a database has had, by digest."""
    return {row["digest"]: Erasure(**row) for row in db.execute(select(table)).mappings()}


def is_missing(erasure: Erasure, known: dict[str, Erasure]) -> bool:
    """Whether the database that has had the `known` erasures is from before this one."""
    return erasure.digest not in known or known[erasure.digest].at < erasure.at


def read(file: Path) -> list[Erasure]:
    """Return the file's entries, or none if there is no file. Raises `ChinwagError` if it can't be read."""
    try:
        entries = json.loads(file.read_bytes()) if file.exists() else []
        return [Erasure(**{**entry, "at": float(entry["at"])}) for entry in entries]
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise ChinwagError(f"Can't read {file}, which records people's erasures: {error}") from error


def add(file: Path, erasures: Iterable[Erasure]) -> None:
    """Add the erasures to the file, which keeps the latest for each digest. It blocks."""
    before = {one.digest: one for one in read(file)}
    after = {one.digest: one for one in sorted([*before.values(), *erasures], key=lambda one: one.at)}
    if after != before:
        file.parent.mkdir(parents=True, exist_ok=True)
        rewrite(file, json.dumps([asdict(one) for one in after.values()]).encode())


def merge_files(newer: Path, into: Path) -> None:
    """Add one file's entries to another. Either may be missing."""
    add(into, read(newer))


class Erasures:
    """Records erasures, and finds those that a restore has undone."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._file: Path | None = None
        self._filing = asyncio.Lock()
        # From `load` until `settle`: those whose rows are back, and those of which only files are.
        self.undone: list[Erasure] = []
        self.undone_in_files: list[Erasure] = []

    async def load(self, folder: Path) -> None:
        """Compare the file in `folder` with the database, and give the file what it lacks."""
        self._file = folder / FILE
        filed = await asyncio.to_thread(read, self._file)
        known = await self._database.run(stored)
        self.undone = [one for one in filed if is_missing(one, known)]
        self.undone_in_files = [one for one in filed if one.files_restored and not is_missing(one, known)]
        by_digest = {one.digest: one for one in filed}
        await self._add_to_file([one for one in known.values() if is_missing(one, by_digest)])

    async def settle(self) -> None:
        """Note that all that was undone has been erased again."""

        def write(db: Connection) -> None:
            for erasure in self.undone:
                _store(db, erasure)

        await self._database.run(write, writes=True)
        await self._add_to_file([replace(one, files_restored=False) for one in (*self.undone, *self.undone_in_files)])
        self.undone, self.undone_in_files = [], []

    async def record(self, kind: Erased, network: str, *names: object) -> None:
        """Record that something has just been deleted. Raises `DatabaseError`."""
        key, now = digest(kind, network, *names), self._clock.now()

        def write(db: Connection) -> Erasure:
            # It must count as later than the last one, even if the clock has been set back.
            last = db.scalar(select(table.c.at).where(table.c.digest == key)) or 0.0
            erasure = Erasure(key, kind.value, network, max(now, last + 0.001))
            _store(db, erasure)
            return erasure

        await self._add_to_file([await self._database.run_through(write)])

    async def times(self, network: str, people: Iterable[str]) -> dict[str, float]:
        """Return when each of those people last erased all their data. Those who never did are left out."""
        query = select(table.c.digest, table.c.at).filter_by(kind=Erased.PERSON.value, network=network)
        known = {row.digest: row.at for row in await self._database.run(lambda db: db.execute(query).all())}
        digests = {person: digest(Erased.PERSON, network, person) for person in people}
        return {person: known[key] for person, key in digests.items() if key in known}

    async def _add_to_file(self, erasures: list[Erasure]) -> None:
        if not (self._file and erasures):
            return
        try:
            async with self._filing:
                await asyncio.to_thread(add, self._file, erasures)
        except (OSError, ChinwagError) as error:
            log.error("%s was not updated, and gets the database's record at the next start: %s", FILE, error)


def _store(db: Connection, erasure: Erasure) -> None:
    db.execute(table.delete().where(table.c.digest == erasure.digest))
    db.execute(table.insert(), {name: getattr(erasure, name) for name in table.c.keys()})  # noqa: SIM118
