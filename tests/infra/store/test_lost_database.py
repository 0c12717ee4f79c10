"""A database that is lost or damaged is refused or reported, and never replaced by a new one unnoticed."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from aiohttp.test_utils import make_mocked_request
from kept_home import HOMES
from test_kept_homes import unpacked

from chinwag.app.catalogue import TABLES
from chinwag.core.errors import ChinwagError
from chinwag.features.dashboard.health import Health
from chinwag.infra.store import database, marker, schema
from chinwag.infra.store.sqlite import Sqlite
from chinwag.infra.store.tables import ai_switches
from chinwag.ops.doctor import storage
from chinwag.ops.doctor.home import CheckedHome
from chinwag.testing.bot import BotProcess
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import Stage, environment, options

CRASH_WHILE_MAKING_TABLES = """
import os, signal, sys
from pathlib import Path
from sqlalchemy import event
from chinwag.infra.store import sqlite, tables

event.listen(tables.jobs, "after_create", lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
from chinwag.app.catalogue import TABLES
sqlite.Sqlite(Path(sys.argv[1])).open(TABLES)
"""


def file_of(bench):
    return bench.home.data / "chinwag.db"


async def is_healthy(bench):
    response = await bench.engine.services.state(Health).serve(make_mocked_request("GET", "/healthz"))
    return '"database": true' in response.text


def faults(bench):
    checked = CheckedHome(bench.home, bench.engine.services.host, False, bench.engine.services.http)
    return " ".join(str(finding) for finding in storage.check(checked) if finding.level.name == "FAULT")


@pytest.mark.parametrize("state", ["empty", "missing"])
async def test_a_lost_file_is_refused_until_the_operator_asks_for_a_new_one(bench, state):
    await bench.stop()
    file = file_of(bench)
    file.unlink()
    if state == "empty":
        file.touch()
    for _ in range(2):
        with pytest.raises(ChinwagError, match=f"is {state}.*chinwag restore.*delete .*{marker.NAME}"):
            await bench.start()
    assert f"is {state}" in faults(bench)
    file.unlink(missing_ok=True)
    (bench.home.data / marker.NAME).unlink()
    await bench.start()
    assert await bench.ask() == "OK."


async def test_a_file_without_tables_is_refused(bench):
    await bench.stop()
    file_of(bench).unlink()
    with closing(sqlite3.connect(file_of(bench))) as blank:
        blank.execute("VACUUM")
    with pytest.raises(ChinwagError, match="no tables"):
        await bench.start()
    assert "no tables" in faults(bench)


async def test_an_emptied_postgresql_database_is_refused(bench, cluster):
    bench.database_url = cluster.database()
    await bench.start()
    await bench.engine.services.database.run(
        lambda db: db.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    )
    with pytest.raises(ChinwagError, match=f"no tables.*{marker.NAME}"):
        await bench.start()


def test_a_crash_during_the_first_start_leaves_a_home_that_starts(tmp_path):
    file = tmp_path / "data" / "chinwag.db"
    crashed = subprocess.run([sys.executable, "-c", CRASH_WHILE_MAKING_TABLES, file], check=False)
    assert crashed.returncode == -signal.SIGKILL
    marker.require_file(file.parent, file)
    with closing(Sqlite(file)) as opened:
        opened.open(TABLES)
        assert opened.run_here(schema.revision_of) == schema.REVISION


async def test_a_damaged_table_that_nothing_has_read_fails_the_health_check_and_the_doctor(bench):
    assert await is_healthy(bench)
    await bench.stop()
    with closing(sqlite3.connect(file_of(bench))) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'instructions'").fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    with file_of(bench).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    await bench.start()
    assert not await is_healthy(bench)
    assert "chinwag restore" in faults(bench)


@pytest.mark.parametrize("on_server", [False, True])
async def test_a_lost_table_fails_the_health_check_until_it_is_back(bench, monkeypatch, cluster, on_server):
    if on_server:
        bench.database_url = cluster.database()
        await bench.start()
    monkeypatch.setattr(database, "REST_FACTOR", 0)
    await bench.engine.services.database.run(ai_switches.drop, writes=True)
    assert not await is_healthy(bench)
    assert "lacks tables: ai_switches" in faults(bench)
    await bench.engine.services.database.run(ai_switches.create, writes=True)
    assert await is_healthy(bench)


@pytest.mark.parametrize("state", ["empty", "missing"])
async def test_a_home_from_before_the_marker_is_refused_too(tmp_path, state):
    home = unpacked(HOMES / "0014.zip", tmp_path)
    (file := home / "data/chinwag.db").unlink()
    if state == "empty":
        file.touch()
    async with Server() as server, ScriptedModel() as model:
        given = ["--server", server.url, *options(model, {})]
        for _ in range(2):
            async with BotProcess.run(home, given, environment()) as bot:
                await bot.until_it_prints(f"is {state}")
    file.unlink(missing_ok=True)
    (file.parent / marker.NAME).touch()
    marker.require_file(file.parent, file)


async def test_an_earlier_versions_configuration_alone_starts_a_new_home(tmp_path):
    home = unpacked(HOMES / "0014.zip", tmp_path)
    for folder in ("data", "conf"):
        shutil.rmtree(home / folder)
    async with Stage.open(home):
        assert (home / "data/chinwag.db").exists()
