import sqlite3
from contextlib import closing

import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from old_databases import database_at, shape
from sqlalchemy import NullPool, create_engine

from chinwag.app.catalogue import TABLES
from chinwag.core.errors import ChinwagError
from chinwag.infra.store.schema import MIGRATIONS, REVISION, create, migrate, revision_of
from chinwag.infra.store.sqlite import Sqlite
from chinwag.infra.store.tables import context_lines


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_new_database_is_the_same_as_one_that_went_through_every_migration(kind, request):
    url = "sqlite://" if kind == "sqlite" else request.getfixturevalue("cluster").database()
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with engine.connect() as db:  # It is rolled back.
        create(db, TABLES)
        new = shape(db)
    with engine.connect() as db:
        assert not revision_of(db)
        migrate(db)
        assert shape(db) == new
        assert compare_metadata(MigrationContext.configure(db), [*{table.metadata for table in TABLES}]) == []
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == new["revision"] == REVISION


def test_a_migration_that_dies_half_way_is_completed_at_the_next_start(tmp_path, monkeypatch):
    database_at(tmp_path / "db", "0014")
    with monkeypatch.context() as patch, pytest.raises(ChinwagError, match="power cut"):
        patch.setattr(op, "create_index", lambda *_: (_ for _ in ()).throw(OSError("power cut")))
        Sqlite(tmp_path / "db").open(TABLES)
    database = Sqlite(tmp_path / "db")
    database.open(TABLES)
    database.close()
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        assert db.execute("SELECT count(*) FROM usage").fetchall() == [(0,)]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9999')", "newer version"),
        ("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('0013')", "first release"),
        ("CREATE TABLE usage (nick)", "another program"),
        (None, "not a database"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_and_left_alone(tmp_path, script, cause):
    file = tmp_path / "db"
    if script:
        with closing(sqlite3.connect(file)) as db:
            db.executescript(script)
    else:
        file.write_text("some notes\n" * 100)
    before = file.read_bytes()
    with pytest.raises(ChinwagError, match=cause):
        Sqlite(file).open(TABLES)
    assert file.read_bytes() == before


@pytest.mark.databases("sqlite", "postgresql")
async def test_context_is_bounded_in_memory_and_on_disk(bench):
    await bench.start(contextMaxMessages=4, channelContextMaxMessages=2)
    for number in range(6):
        await bench.ask(f"question {number}")
    assert [f"question {number}" in bench.model.requests[-1].text for number in range(6)] == [False] * 3 + [True] * 3
    assert len(await bench.rows(context_lines)) == 6


@pytest.mark.databases("sqlite", "postgresql")
async def test_context_ends_after_the_quiet_time_and_leaves_the_disk(bench):
    for text, pause in (("one", 299), ("two", 299), ("three", 300), ("four", 300)):
        await bench.ask(f"<{text}>")
        bench.clock.skipped += pause - 5 * (pause < 300)
    assert ["<one>" in request.text for request in bench.model.requests] == [True, True, True, False]
    assert {row.text for row in await bench.rows(context_lines)} == {"<four>", "OK."}
    await bench.start()
    assert await bench.rows(context_lines) == []
