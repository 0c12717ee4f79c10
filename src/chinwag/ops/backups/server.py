"""A restore's work on PostgreSQL. Rows that are there are never replaced, since they may be other bots'."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, bindparam

from chinwag.app.catalogue import TABLES
from chinwag.infra.store import copying, snapshots
from chinwag.infra.store.configured import postgresql
from chinwag.infra.store.tables import published_files


def fill(url: str, file: Path, pages: Collection[str], folder: Path) -> bool:
    """Copies the SQLite file's rows if the database is empty, and says whether it was. `pages` are now in `folder`."""

    def write(db: Connection) -> bool:
        if empty := not copying.in_use(db, TABLES):
            snapshots.peek(file, lambda source: copying.copy(source, db, TABLES, lambda *_: None))
        if pages:
            move = published_files.update().where(published_files.c.name == bindparam("page"))
            db.execute(move.values(folder=str(folder)), [{"page": name} for name in pages])
        return empty

    (database := postgresql(url)).open(TABLES)
    with closing(database):
        return database.run_here(write, writes=True)
