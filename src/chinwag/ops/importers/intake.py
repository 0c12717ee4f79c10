"""One import into a home. Its rows go in one transaction. A dry run does the same to a copy of the database.

Each thing that is dealt with leaves a digest, so that a second run neither doubles it nor undoes its erasure.
"""

import asyncio
import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, Table, select

from chinwag.app.catalogue import TABLES
from chinwag.app.home import Home
from chinwag.core.clock import Clock
from chinwag.core.files import rewrite
from chinwag.features.recall.tables import recall_lines
from chinwag.hosts.limnoria.config.saved import Saved
from chinwag.hosts.limnoria.launch.process import only_bot_in
from chinwag.infra.consent.optouts import OptOuts
from chinwag.infra.store.configured import open_database, postgresql, sqlite_file
from chinwag.infra.store.database import Database, database_url
from chinwag.infra.store.schema import revision_of
from chinwag.infra.store.sqlite import Sqlite
from chinwag.infra.store.tables import context_lines, imported, replies, usage
from chinwag.ops.importers.report import Report
from chinwag.ops.importers.snapshots import copy_database

_BATCH = 2000
# The large tables whose rows make no difference to an import.
_NEVER_READ = (recall_lines, context_lines, replies, usage)


class Intake:
    def __init__(self, db: Connection, home: Home, opt_outs: OptOuts, report: Report) -> None:
        self.db, self.home, self.opt_outs, self.report = db, home, opt_outs, report
        self.now = time.time()
        # The home's files as they are to be.
        self.files: dict[Path, bytes] = {}
        self._digests = set(db.scalars(select(imported.c.digest)))
        self._rows: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)

    def has_seen(self, *identity: object) -> bool:
        return _digest(identity) in self._digests

    def mark(self, *identity: object) -> None:
        """The identity outlasts an erasure, so it must hold nobody's words and no secret."""
        if (digest := _digest(identity)) not in self._digests:
            self._digests.add(digest)
            self.insert(imported, digest=digest)

    def mark_version(self, identity: tuple[object, ...], version: object) -> None:
        self.mark(*identity, "has a version")
        self.mark(*identity, "version", version)

    def count_again(self, kind: str, label: str, identity: tuple[object, ...], version: object) -> None:
        """For what an earlier import took. It isn't taken anew, since it may have been erased or edited here."""
        if self.has_seen(*identity, "has a version") and not self.has_seen(*identity, "version", version):
            self.report.leave(f"changes to {kind}", "the old bot made them after an earlier import.", label)
        else:
            self.report.known[kind] += 1

    def insert(self, table: Table, **row: object) -> None:
        self._rows[table].append(row)
        if len(self._rows[table]) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        for table, rows in self._rows.items():
            self.db.execute(table.insert(), rows)
        self._rows.clear()


def _digest(identity: tuple[object, ...]) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


def run(home: Home, saved: Saved, carry: Callable[[Intake], None], *, dry_run: bool) -> Report:
    report = Report()

    async def work(database: Database) -> None:
        opt_outs = OptOuts(database, Clock())

        def write(db: Connection) -> None:
            carry(intake := Intake(db, home, opt_outs, report))
            intake.flush()
            for file, data in () if dry_run else intake.files.items():
                rewrite(file, data)

        await opt_outs.load(home.data)
        await database.run(write, writes=True)

    with ExitStack() as stack:
        if dry_run:
            database = _stand_in(home, saved, Path(stack.enter_context(TemporaryDirectory())))
        else:
            home.prepare()
            # A running bot would write its own settings over ours, and go on with the memories that it has cached.
            stack.enter_context(only_bot_in(home))
            database = open_database(saved, home.data, TABLES)
        stack.callback(database.close)
        asyncio.run(work(database))
    return report


def _stand_in(home: Home, saved: Saved, folder: Path) -> Database:
    """A copy to work on. Even opening the home's own database would create or migrate it."""
    url, file, copy = saved.get(database_url), sqlite_file(saved, home.data), Sqlite(folder / "copy.db")
    if not url and file.exists():
        copy_database(file, copy.file)
    rows = _rows_on(postgresql(url)) if url else {}
    copy.open(TABLES)
    for table, some in rows.items():
        copy.later(partial(Connection.execute, statement=table.insert(), parameters=some))
    return copy


def _rows_on(server: Database) -> dict[Table, list[dict[str, Any]]]:
    def read(db: Connection) -> dict[Table, list[dict[str, Any]]]:
        tables = (table for table in TABLES if table not in _NEVER_READ) if revision_of(db) else ()
        return {table: rows for table in tables if (rows := list(map(dict, db.execute(select(table)).mappings())))}

    with closing(server):
        return asyncio.run(server.run(read))
