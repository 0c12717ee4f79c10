"""Finds and opens the database that the settings name."""

import time
from collections.abc import Sequence
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Table

from chinwag.core.errors import ChinwagError
from chinwag.core.extras import install_command
from chinwag.core.logs import log
from chinwag.core.setting import Settings
from chinwag.infra.store import marker
from chinwag.infra.store.database import Database, database_path, database_url
from chinwag.infra.store.sqlite import Sqlite

if TYPE_CHECKING:
    from chinwag.infra.store.postgresql import Postgresql

# Seconds, while the server is down.
ASK_EVERY, WARN_EVERY = 2, 300


def sqlite_file(settings: Settings, data_folder: Path) -> Path:
    """Return the path of the SQLite file, which may not exist."""
    return data_folder / Path(settings.get(database_path) or "chinwag.db").expanduser()


def postgresql(url: str) -> "Postgresql":
    """Return the database at that address, not yet open. Raises `ChinwagError` if the driver is not installed."""
    if not find_spec("psycopg"):
        raise ChinwagError(f"PostgreSQL needs chinwag's 'postgresql' extra: {install_command('postgresql')}")
    from chinwag.infra.store.postgresql import Postgresql

    return Postgresql(url)


def open_database(settings: Settings, data_folder: Path, tables: Sequence[Table]) -> Database:
    """Open the database, creating or migrating it as needed. The caller must close it. It blocks."""
    url, file = settings.get(database_url), sqlite_file(settings, data_folder)
    database: Database
    if url:
        database = server = postgresql(url)
        server.open(tables, file, data_folder)
    else:
        marker.require_file(data_folder, file)
        database = Sqlite(file)
        database.open(tables)
    try:
        marker.note(data_folder, str(database) if url else "a SQLite file")
    except OSError as error:  # On a full disk the bot can still answer.
        log.warning("Can't write %s: %s", data_folder / marker.NAME, error.strerror)
    return database


def wait_for_server(settings: Settings) -> None:
    """Block until the PostgreSQL server, if one is set, takes connections.

    Without its database the bot doesn't know who has opted out, so it must not go on IRC before.
    """
    url = settings.get(database_url)
    if not url:
        return
    with closing(postgresql(url)) as server:
        next_warning = 0.0
        while not server.answers():
            if not next_warning or time.monotonic() >= next_warning:
                log.warning("%s (databaseUrl) can't be reached. I will start as soon as it answers.", str(server))
                next_warning = time.monotonic() + WARN_EVERY
            time.sleep(ASK_EVERY)
