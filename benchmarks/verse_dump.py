"""Times a large verse's dump and load, and the event loop's longest pause meanwhile. Usage: verse_dump.py FOLDER"""

import asyncio
import sys
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path
from typing import TypeVar

from chinwag.app.catalogue import TABLES
from chinwag.features.verse import dump, loading
from chinwag.features.verse.canon import Canon
from chinwag.features.verse.editor import change_row, rows_of
from chinwag.features.verse.records import Author, Change, Entity, Event, Record
from chinwag.features.verse.tables import verse_changes
from chinwag.infra.store.database import Database
from chinwag.infra.store.sqlite import Sqlite

T = TypeVar("T")
ENTITIES, EVENTS, TICK = 10_000, 100_000, 0.005


def contents() -> dump.Contents:
    text = "They crossed the marsh by night, and lost a lantern and most of the cheese."
    records: list[Record] = [Entity(n, "npc", f"Walker {n}", text, 1.0, 1.0) for n in range(1, ENTITIES + 1)]
    records += [Event(n, n, text, "llm", (n % ENTITIES + 1, n * 7 % ENTITIES + 1)) for n in range(1, EVENTS + 1)]
    log = [change_row(Change(n, n, Author("verse_edit", str(n)), None, r)) for n, r in enumerate(records, 1)]
    return dump.Contents(rows_of(records) | {verse_changes: log})


async def timed(label: str, work: Awaitable[T]) -> T:
    task, cpu, wall, pause = asyncio.ensure_future(work), time.process_time(), time.monotonic(), 0.0
    while not task.done():
        before = time.monotonic()
        await asyncio.sleep(TICK)
        pause = max(pause, time.monotonic() - before - TICK)
    cpu, wall = time.process_time() - cpu, time.monotonic() - wall
    print(f"{label}: {cpu:.1f} s of CPU, {wall:.1f} s in all, longest pause {pause * 1000:.0f} ms")
    return task.result()


async def measure(database: Database, folder: Path) -> None:
    made, started = contents(), await database.run(lambda _: time.thread_time())
    await dump.put(database, "net", "#big", made, folder, 1.0, replace=False)
    print(f"load: {await database.run(lambda _: time.thread_time()) - started:.1f} s of CPU under the write lock")
    del made
    taken = await timed("dump: read", database.run(lambda db: dump.snapshot(Canon(db, "net", "#big"), 1.0)))
    file = await timed("dump: encode and save", asyncio.to_thread(taken.save, folder))
    print(f"{file.stat().st_size / 2**20:.0f} MiB")
    started = time.process_time()
    loading.read(file)
    print(f"load: check: {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
        database = Sqlite(Path(scratch, "verse.db"))
        database.open(TABLES)
        try:
            asyncio.run(measure(database, Path(scratch)))
        finally:
            database.close()
