"""The database, which is only read. The bot's own way of opening it would create or migrate it."""

import glob
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from chinwag.app.catalogue import TABLES
from chinwag.core.errors import ChinwagError
from chinwag.core.text import plural
from chinwag.infra.consent import choices
from chinwag.infra.store import damage, marker
from chinwag.infra.store.configured import postgresql, sqlite_file
from chinwag.infra.store.database import RESTORE, database_url
from chinwag.infra.store.schema import BEFORE_MIGRATION, REVISION, revision_of
from chinwag.ops.doctor.finding import Finding, fault, note, ok, warning
from chinwag.ops.doctor.home import CheckedHome, obstacle_to_writing

LITTLE_ROOM = 100 * 10**6


def check(checked: CheckedHome) -> Iterator[Finding]:
    yield from _database(checked)
    try:
        choices.read(checked.home.data / choices.FILE)
    except ChinwagError as error:
        yield fault(f"The bot won't start. {error}", "Correct it, or move it away to go by the database's list.")
    file = sqlite_file(checked.settings, checked.home.data)
    migrated = file.parent.glob(f"{glob.escape(file.name)}{BEFORE_MIGRATION}*")
    if old := sorted([*migrated, *checked.home.backups.glob("before-restore-*")]):
        yield note(
            f"`privacy erase` doesn't reach {plural(len(old), 'old snapshot')}: {', '.join(map(str, old))}.",
            "Delete each once you know that you won't go back to it.",
        )


def _database(checked: CheckedHome) -> Iterator[Finding]:
    if not (url := checked.settings.get(database_url)):
        yield from _sqlite(sqlite_file(checked.settings, checked.home.data), checked.home.data)
        return
    try:
        database = postgresql(url)
        if checked.http:
            yield database.look(lambda connection: _on_server(connection, str(database), checked.home.data))
        else:
            yield ok(f"{database} is set. It was not asked (--offline).")
    except ChinwagError as error:
        yield fault(str(error), "Check plugins.LLM.databaseUrl, and that the server runs and lets this user in.")


def _on_server(connection: Connection, name: str, data_folder: Path) -> Finding:
    user = connection.scalar(text("SELECT current_user"))
    if connection.scalar(text("SELECT pg_is_in_recovery()")):
        return fault(f"{name} is a standby, which can't be written.", "Point databaseUrl at the primary server.")
    writable = text("SELECT has_table_privilege(:table, 'INSERT')")
    tables = inspect(connection).get_table_names()
    if tables:
        ours = [table.name for table in TABLES if table.name in tables]
        allowed = all(connection.scalar(writable, {"table": name}) for name in ours)
    else:
        marker.require_unused(data_folder, name)
        allowed = connection.scalar(text("SELECT has_schema_privilege(current_schema(), 'CREATE')"))
    if not allowed:
        return fault(
            f"The user {user} can't write to {name}.", "Make that user the owner of the database and its tables."
        )
    return _tables(connection, name, "databaseUrl")


def _sqlite(file: Path, data_folder: Path) -> Iterator[Finding]:
    unwritable = f"this user can't write to {file}" * (file.exists() and not os.access(file, os.W_OK))
    if obstacle := obstacle_to_writing(file.parent) or unwritable or f"{file} is a folder" * file.is_dir():
        yield fault(f"Nothing can be stored: {obstacle}.", "Give it to the bot's user, or change databasePath.")
        return
    free = shutil.disk_usage(next(folder for folder in file.parents if folder.exists())).free
    if free < LITTLE_ROOM:
        yield (warning if free else fault)(f"The database's disk has {free // 10**6} MB free.", "Make room on it.")
    try:
        marker.require_file(data_folder, file)
    except ChinwagError as error:
        yield fault(f"The bot won't start. {error}", RESTORE)
        return
    if not file.exists():
        yield note(f"{file} will be made at the first start.")
        return
    # A plain reader would make, or write to, the write-ahead log's index.
    way = "mode=ro&readonly_shm=1" if file.with_name(f"{file.name}-shm").exists() else "immutable=1"
    uri = f"{file.absolute().as_uri()}?{way}"
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool)
    try:
        with engine.connect() as connection:
            if (verdict := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
                yield fault(f"{file} is damaged: {str(verdict).splitlines()[-1]}.", RESTORE)
            else:
                yield _tables(connection, f"{file} ({file.stat().st_size / 10**6:,.1f} MB)", "databasePath")
    except DBAPIError as error:
        locked = "locked" in str(error.orig)
        yield fault(f"Can't read {file}: {error.orig}.", "Close the program that holds it." if locked else RESTORE)


def _tables(connection: Connection, name: str, setting: str) -> Finding:
    try:
        revision = revision_of(connection)
    except ChinwagError as error:
        mend = f"Use the version of chinwag that wrote it, or point {setting} at another database."
        return fault(f"The bot won't open {name}. {error}", mend)
    if not revision and setting == "databasePath":
        return fault(f"The bot won't open {name}. It has no tables.", RESTORE)
    if not revision:
        return note(f"{name} is empty, and gets its tables at the first start.")
    if revision < REVISION:
        return note(f"{name} is at revision {revision}, and will be migrated to {REVISION} at the next start.")
    if found := damage.find(connection, TABLES):
        return fault(f"{name} is damaged: {found}.", RESTORE)
    return ok(f"{name} has all its tables, at revision {revision}.")
