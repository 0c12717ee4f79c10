import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from aiohttp.test_utils import unused_port
from cluster import PASSWORD
from sqlalchemy import func, select

from chinwag.app.catalogue import TABLES
from chinwag.core.errors import ChinwagError
from chinwag.features.instruct import instructions
from chinwag.infra.store import schema
from chinwag.infra.store.database import DatabaseError, database_url
from chinwag.infra.store.postgresql import Postgresql
from chinwag.infra.store.schema import REVISION
from chinwag.infra.store.tables import jobs, spending, usage

BOTH = pytest.mark.databases("sqlite", "postgresql")


def opened(url):
    database = Postgresql(url)
    database.open(TABLES)
    return closing(database)


def instruction(person, text=""):
    return instructions.insert().values(network="net", person=person, place="", text=text)


def test_a_migration_that_died_leaves_nothing_and_several_may_then_start_at_once(cluster, monkeypatch):
    url = cluster.database()
    with monkeypatch.context() as patch, pytest.raises(ChinwagError, match="power cut"):
        patch.setattr(schema._VERSION, "insert", lambda: (_ for _ in ()).throw(ChinwagError("power cut")))
        opened(url)
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    assert cluster.run(url, tables) == []
    with ThreadPoolExecutor(4) as threads:
        for database in threads.map(opened, [url] * 4):
            database.thing.close()
    assert cluster.run(url, "SELECT * FROM alembic_version") == [(REVISION,)]
    assert {name for (name,) in cluster.run(url, tables)} == {*(table.name for table in TABLES), "alembic_version"}


def test_a_database_that_is_not_ours_is_refused_and_left_alone(cluster):
    url = cluster.database()
    cluster.run(url, "CREATE TABLE usage (nick text)")
    with pytest.raises(ChinwagError, match="another program"):
        opened(url)
    cluster.run(url, "CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    with pytest.raises(ChinwagError, match="newer version"):
        opened(url)
    assert len(cluster.run(url, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'")) == 2
    with pytest.raises(ChinwagError, match="encoding is LATIN1"):
        opened(cluster.database("ENCODING LATIN1"))


def test_a_wrong_address_is_explained_without_its_password(cluster):
    good = cluster.url("migrated")
    wrong = {
        good.replace(PASSWORD, f"{PASSWORD}x"): "password authentication failed",
        cluster.url("absent"): '"absent" does not exist',
        good.replace(str(cluster.port), str(unused_port())): "refused",
        good.replace(PASSWORD, f"{PASSWORD}%"): "%25",
        good.replace(PASSWORD, f"x@{PASSWORD}"): "%40",
        good.replace(PASSWORD, f"{PASSWORD}/x"): "%2F",
        good.replace(f"@127.0.0.1:{cluster.port}", "").replace("chinwag", "127.0.0.1"): "no @ after",
        f"{good}?colour=red": "unknown parameter",
        good.replace("postgresql", "mysql"): "must be like postgresql://",
    }
    for url, cause in wrong.items():
        with pytest.raises(ChinwagError, match=cause) as error:
            opened(database_url.parse(url))
        assert PASSWORD not in str(error.value)
    for scheme in ("postgres", "PostgreSQL", "postgresql+psycopg"):
        assert database_url.parse(f" {good.replace('postgresql', scheme)}\n") == good


@BOTH
async def test_values_come_back_alike(bench):
    run, names = bench.engine.services.database.run, ["B", "_", "a", "a b", "ab", "é", "😀"]
    await run(lambda db: [db.execute(instruction(name, "100% \\ 'a\0b'")) for name in reversed(names)])
    rows = await run(lambda db: db.execute(select(instructions).order_by(instructions.c.person)).all())
    assert [row.person for row in rows] == names
    assert rows[0].text.replace("\ufffd", "\0") == "100% \\ 'a\0b'"
    assert await run(lambda db: db.execute(select(jobs).where(jobs.c.id == 10**17).offset(2**62)).all()) == []

    await bench.ask()
    await run(lambda db: db.execute(usage.update().values(prompt_tokens=2**40)))
    total = await run(lambda db: db.scalar(select(func.sum(usage.c.prompt_tokens))))
    assert (total, type(total)) == (2**40, int)


async def test_what_a_writer_has_read_still_holds_when_it_commits(cluster):
    def count_up(db):
        db.execute(spending.update().values(amount=db.scalar(select(spending.c.amount)) + 1))

    cluster.run(url := cluster.emptied(), "INSERT INTO spending VALUES ('', '', 0)")
    with opened(url) as one, opened(url) as other:
        await asyncio.gather(*(each.run(count_up, writes) for writes in (True, False) * 15 for each in (one, other)))
    assert cluster.run(url, "SELECT amount FROM spending") == [(60,)]


async def test_a_reader_keeps_its_snapshot_and_holds_up_no_writer(cluster):
    url, reading, written = cluster.emptied(), threading.Event(), threading.Event()

    def twice(db):
        first = db.execute(select(instructions)).all()
        reading.set()
        assert written.wait(60)
        return first, db.execute(select(instructions)).all()

    with opened(url) as one, opened(url) as other:
        read = asyncio.create_task(one.run(twice))
        await asyncio.to_thread(reading.wait, 60)
        await other.run(lambda db: db.execute(instruction("ann")))
        written.set()
        assert await read == ([], [])


@pytest.mark.databases("postgresql")
async def test_an_error_does_not_quote_the_row(bench):
    with pytest.raises(DatabaseError, match="duplicate key") as error:
        await bench.engine.services.database.run(lambda db: [db.execute(instruction("xylophonist")) for _ in range(2)])
    assert "xylophonist" not in str(error.value)
