"""Finds the revision of a database's tables, and creates or migrates them."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, PrimaryKeyConstraint, String, Table, inspect, text

from chinwag.core.errors import ChinwagError
from chinwag.core.files import make_folder, replacing
from chinwag.core.logs import log

MIGRATIONS = Path(__file__).parent / "migrations"
# A migration's file name starts with its revision. Reading the names saves importing Alembic at every start.
_REVISIONS = sorted(file.name[:4] for file in MIGRATIONS.glob("versions/[0-9][0-9][0-9][0-9]_*.py"))
FIRST_REVISION, REVISION = _REVISIONS[0], _REVISIONS[-1]
# After the SQLite file's name, and before a revision, in the name of the copy that is made before a migration.
BEFORE_MIGRATION = ".revision-"
# As Alembic makes it.
_VERSION = Table(
    "alembic_version",
    MetaData(),
    Column("version_num", String(32)),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def revision_of(connection: Connection) -> str:
    """Return the database's revision, or nothing if it has no tables.

    Raises `ChinwagError` for a database that this version must leave alone.
    """
    tables = inspect(connection).get_table_names()
    if not tables:
        return ""
    if "alembic_version" not in tables:
        raise ChinwagError("It belongs to another program.")
    found: str = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if not re.fullmatch(r"(?!0000)\d{4}", str(found)):  # Others use Alembic too.
        raise ChinwagError("It belongs to another program.")
    if found > REVISION:
        raise ChinwagError(
            f"A newer version of chinwag wrote it: its tables are at revision {found}, and this version knows "
            f"{REVISION}. Upgrade chinwag, or go back to a backup from before the upgrade. Nothing was changed."
        )
    if found < FIRST_REVISION:
        raise ChinwagError(
            f"Its tables are at revision {found}, from before chinwag's first release. Start that release (commit "
            f"9123b6b) on it once, which migrates it to {FIRST_REVISION}, and then this version. Nothing was changed."
        )
    return found


def copy_before_migration(beside: Path, label: str, write: Callable[[Path], None]) -> None:
    """Has `write` copy the database into a file that is named after `beside` and `label`. Raises `ChinwagError`."""
    copy = beside.with_name(f"{beside.name}{BEFORE_MIGRATION}{label}")
    try:
        make_folder(copy.parent)
        with replacing(copy) as draft:
            write(draft)
    except (OSError, ChinwagError) as error:
        raise ChinwagError(f"It needs a migration, which waits until there is a copy in {copy}. {error}") from error
    log.warning("Migrating the database to revision %s. A copy of it as it was is in %s.", REVISION, copy)


def create(connection: Connection, tables: Sequence[Table]) -> None:
    """Give an empty database those tables, at the newest revision.

    The migrations come to the same, but Alembic would stay in the bot's memory.
    """
    for table in (*tables, _VERSION):
        table.create(connection)
    connection.execute(_VERSION.insert().values(version_num=REVISION))


def migrate(connection: Connection, revision: str = REVISION) -> None:
    """Run the migrations that the database lacks, up to `revision`."""
    if revision_of(connection) >= revision:
        return
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
