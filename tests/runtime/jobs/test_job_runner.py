import asyncio
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest
from old_databases import database_at
from sqlalchemy import event

from chinwag.app import engine
from chinwag.app.catalogue import TABLES
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.hosts.console import Console
from chinwag.infra.store import jobs as rows
from chinwag.infra.store.database import DatabaseError
from chinwag.infra.store.jobs import Owner
from chinwag.infra.store.schema import REVISION
from chinwag.infra.store.sqlite import Sqlite
from chinwag.infra.store.tables import jobs as table
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.api.hooks import Outcome

ANN = Owner("net", "#chan", "$ann", "ann", "a@host", "ann", "")


@pytest.fixture
def given(bench, monkeypatch):
    """Starts the bench with a handler for the kind `chore`, and returns its `Jobs`."""

    async def start(handler):
        feature = Feature("Chores")
        feature.job("chore")(handler)
        monkeypatch.setattr(engine, "FEATURES", [*engine.FEATURES, feature])
        await bench.start()
        return bench.engine.services.jobs

    return start


async def echo(call, job):
    return Outcome(f"chore {job.id}")


@pytest.mark.parametrize("fails_in", ["the handler", "its transaction"])
async def test_a_job_that_always_fails_ends_with_a_word_to_its_owner(bench, given, fails_in):
    def fail(_=None):
        raise ChinwagError("The pump is broken.")

    async def handler(call, job):
        return fail() if fails_in == "the handler" else Outcome("done", also=fail)

    await (await given(handler)).add("chore", ANN, bench.clock.now(), {})
    said = [await bench.skip(seconds) for seconds in (0, 15, 30, 60, 120)]
    assert said == [[], [], [], [], ["ann: I gave up on your chore #1, which kept failing. The pump is broken."]]
    assert not await bench.rows(table)


async def test_waiting_does_not_count_as_failing(bench, given):
    runs = []

    async def handler(call, job):
        runs.append(job)
        return Outcome(f"{1 / (len(runs) - 1)}")

    jobs = await given(handler)
    bench.messenger.away.add("#chan")
    await jobs.add("chore", ANN, bench.clock.now(), {})
    for _ in range(10):
        await bench.skip(1800)
    bench.messenger.away.clear()
    assert [await bench.skip(1800), await bench.skip(15)] == [[], ["ann: 1.0"]]


async def test_a_job_that_cannot_be_delivered_for_a_month_is_dropped(bench, given):
    jobs = await given(echo)
    bench.messenger.away.add("#chan")
    await jobs.add("chore", ANN, bench.clock.now() - 40 * 86400, {})
    await bench.skip(3600)
    assert await bench.rows(table), "the bot may have been down for all that time"
    await bench.skip(86400)
    assert not await bench.rows(table)


async def test_a_person_is_looked_for_again_after_a_slow_job(bench, given):
    async def handler(call, job):
        bench.clock.skipped += 5
        bench.messenger.away.add("ann")
        return Outcome("secret")

    await (await given(handler)).add("chore", Owner("net", "", "$ann", "ann", "a@host", "ann", ""), 0, {})
    assert await bench.skip(0) == []
    bench.messenger.away.clear()
    assert await bench.skip(15) == ["secret"]


async def test_a_kind_that_this_version_does_not_know_is_left_alone(bench, given):
    jobs = await given(echo)
    for kind in ("teleport", "chore"):
        await jobs.add(kind, ANN, bench.clock.now() + 5, {"text": "not for us"})
    before = (await bench.rows(table))[0]
    assert await bench.skip(10) == ["ann: chore 2"]
    assert await bench.rows(table) == [before]


async def test_a_slow_job_keeps_its_lease_and_one_that_is_cancelled_says_nothing(bench, given):
    runs, began, go_on = [], asyncio.Event(), asyncio.Event()

    async def handler(call, job):
        runs.append(job.id)
        began.set()
        await (go_on.wait() if job.id == 1 else asyncio.sleep(0))
        return Outcome(f"chore {job.id}")

    jobs = await given(handler)
    await jobs.add("chore", ANN, bench.clock.now(), {})
    await began.wait()
    began.clear()
    bench.clock.skipped += 600
    await jobs.add("chore", ANN, bench.clock.now(), {})
    await began.wait()
    await jobs.change(lambda db: rows.cancel(db, table.c.id == 1))
    go_on.set()
    await bench.skip(0)
    assert (runs, bench.messenger.said) == ([1, 2], [("#chan", "ann: chore 2")])


async def until_logged(caplog, text):
    async with asyncio.timeout(60):
        while text not in caplog.text:
            await asyncio.sleep(0.01)


async def test_a_locked_database_causes_no_repeat_and_no_stall(bench, given, caplog, monkeypatch):
    jobs, deliver = await given(echo), bench.messenger.deliver
    monkeypatch.setattr("chinwag.infra.store.backlog.PATIENCE", 0)
    with closing(sqlite3.connect(bench.engine.services.host.data_folder / "chinwag.db")) as other:

        async def deliver_and_lock(line, pieces):
            monkeypatch.setattr(bench.messenger, "deliver", deliver)
            other.execute("BEGIN IMMEDIATE")
            return await deliver(line, pieces)

        monkeypatch.setattr(bench.messenger, "deliver", deliver_and_lock)
        await jobs.add("chore", ANN, bench.clock.now() + 300, {})
        await jobs.add("chore", ANN, bench.clock.now(), {})
        await until_logged(caplog, "A job is waiting for the database")
        bench.clock.skipped += 600
        with pytest.raises(DatabaseError, match="locked"):
            await jobs.change(lambda db: None)
        await until_logged(caplog, "Jobs were not looked at")
    await until_logged(caplog, "kind=chore id=1")
    await bench.skip(0)
    assert [text for _, text in bench.messenger.said] == ["ann: chore 2", "ann: chore 1"]


def beside(bench, tmp_path, messenger):
    """Another engine, in another home, on the bench's database."""
    file = bench.engine.services.host.data_folder / "chinwag.db"
    where = [("plugins.LLM.databasePath", str(file)), ("plugins.LLM.databaseUrl", bench.database_url)]
    host = Console(Home(tmp_path / "other"), where)
    host.messenger = messenger
    return engine.Engine(host, bench.clock)


@pytest.mark.databases("sqlite", "postgresql")
async def test_two_runners_on_one_database_never_both_take_a_job(bench, given, tmp_path, monkeypatch):
    runs, both = [], asyncio.Event()

    async def handler(call, job):
        runs.append((id(call.services), job.id))
        if len(dict(runs)) == 2:
            both.set()
        await both.wait()
        return Outcome(f"chore {job.id}")

    monkeypatch.setattr("chinwag.runtime.jobs.runner.MOST_RUNNING", 5)
    jobs, due = await given(handler), bench.clock.now() + 1000
    await jobs.change(lambda db: [rows.add(db, "chore", ANN, 0, due, {}) for _ in range(60)])
    async with beside(bench, tmp_path, bench.messenger) as other:
        bench.clock.skipped += 1000
        await asyncio.gather(other.idle(), bench.engine.idle())
    assert sorted(job for _, job in runs) == list(range(1, 61))
    assert Counter(text for _, text in bench.messenger.said) == {f"ann: chore {number}": 1 for number in range(1, 61)}


@pytest.mark.databases("sqlite", "postgresql")
async def test_a_dead_runners_job_is_taken_when_its_lease_ends(bench, given):
    jobs, now = await given(echo), bench.clock.now()
    await jobs.change(lambda db: (rows.add(db, "chore", ANN, now, now, {}), rows.take(db, "dead", now + 60, 1)))
    assert [await bench.skip(0), await bench.skip(60)] == [[], ["ann: chore 1"]]


async def test_chinwag_ask_runs_no_job(bench, given, tmp_path):
    await given(echo)
    bench.messenger.networks = list
    await bench.engine.services.jobs.add("chore", ANN, 0, {})
    before = await bench.rows(table)
    async with beside(bench, tmp_path, Console.messenger) as asking:
        await asking.idle()
    assert await bench.rows(table) == before


async def test_waking_with_nothing_due_makes_no_query(bench, given, monkeypatch):
    monkeypatch.setattr("chinwag.runtime.jobs.runner.LONGEST_NAP", 0)
    await (await given(echo)).add("chore", ANN, bench.clock.now() + 1000, {})
    for _ in range(2):
        await bench.skip(0)
    statements, database = [], await bench.engine.services.database.run(lambda db: db.engine)
    event.listen(database, "before_cursor_execute", lambda _, __, statement, *___: statements.append(statement))
    for _ in range(200):
        await asyncio.sleep(0)
    assert not [statement for statement in statements if "jobs" in statement]


_KILLED_WHILE_MIGRATING = """
import os, signal, sys
from pathlib import Path
from sqlalchemy import Engine, event
from chinwag.infra.store.sqlite import Sqlite

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if "CREATE INDEX usage_by_person" in statement:
        os.kill(os.getpid(), signal.SIGKILL)

from chinwag.app.catalogue import TABLES
Sqlite(Path(sys.argv[1])).open(TABLES)
"""


@pytest.mark.parametrize("revision", [None, "0014"])
def test_a_migration_that_is_killed_half_way_is_completed_at_the_next_start(tmp_path, revision):
    if revision:
        database_at(tmp_path / "db", revision)
    killed = subprocess.run([sys.executable, "-c", _KILLED_WHILE_MIGRATING, tmp_path / "db"], check=False)
    assert killed.returncode == -signal.SIGKILL
    (database := Sqlite(tmp_path / "db")).open(TABLES)
    database.close()
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [(REVISION,)]
        assert {name for (name,) in db.execute("SELECT name FROM sqlite_master")} >= {
            *(table.name for table in TABLES),
            "usage_named",
        }
