"""A start with the server down, and a start on older tables."""

import sqlite3
from contextlib import closing

import pytest
from cluster import PASSWORD, Cluster
from sqlalchemy import create_engine

from chinwag.core.errors import ChinwagError
from chinwag.infra.store import schema
from chinwag.testing.bot import BotProcess
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import BOT, environment, options

VERSION = "SELECT version_num FROM alembic_version"


async def test_the_bot_waits_for_its_server_and_can_be_stopped_meanwhile(tmp_path):
    with Cluster.running() as cluster:
        cluster.stop()
        async with Server() as server, ScriptedModel() as model:
            given = [
                "--server",
                server.url,
                "--channel",
                "#c",
                *options(model, {"databaseUrl": cluster.url("migrated")}),
            ]
            async with BotProcess.run(tmp_path, given, environment()) as bot:
                await bot.until_it_prints("I will start as soon as it answers")
                assert await bot.stop() == 0
            async with BotProcess.run(tmp_path, given, environment()) as bot:
                await bot.until_it_prints("I will start as soon as it answers")
                assert not server.received
                cluster.start()
                await bot.unless_it_ends(server.until_joined(BOT, "#c"))
                assert PASSWORD not in bot.output


async def test_older_tables_are_copied_first_and_left_alone_if_that_fails(bench, cluster):
    url = bench.database_url = cluster.database()
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as db:
        schema.migrate(db, "0014")
    engine.dispose()
    cluster.run(url, "INSERT INTO opt_outs (network, person, at) VALUES ('net', '$ann', 1)")
    copy = bench.home.data / "chinwag.db.revision-0014-postgresql"

    copy.mkdir()
    with pytest.raises(ChinwagError, match="waits until there is a copy"):
        await bench.start()
    assert cluster.run(url, VERSION) == [("0014",)]

    copy.rmdir()
    await bench.start()
    assert cluster.run(url, VERSION) == [(schema.REVISION,)]
    with closing(sqlite3.connect(copy)) as copied:
        assert copied.execute(VERSION).fetchall() == [("0014",)]
        assert copied.execute("SELECT person FROM opt_outs").fetchall() == [("$ann",)]
