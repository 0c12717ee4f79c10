"""Homes that earlier releases made, opened by this one."""

import sqlite3
from contextlib import AsyncExitStack, closing
from zipfile import ZipFile

import pytest
from aiohttp import ClientSession
from aiohttp.test_utils import unused_port
from kept_home import HOMES, ROOT, move_pages
from old_databases import database_at, shape
from sqlalchemy import NullPool, create_engine

from chinwag.app.catalogue import TABLES
from chinwag.infra.store.schema import FIRST_REVISION
from chinwag.infra.store.sqlite import Sqlite
from chinwag.testing.stage import Channel, Stage

KEPT = sorted(HOMES.glob("*.zip"))
each_home = pytest.mark.parametrize("kept", KEPT, ids=lambda file: file.stem)


def unpacked(kept, home):
    with ZipFile(kept) as archive:
        archive.extractall(home)
    (home / "chinwag.conf").write_text((home / "chinwag.conf").read_text().replace(ROOT, str(home)))
    move_pages(home / "data/chinwag.db", ROOT, str(home))
    return home


def test_the_first_migration_makes_the_tables_of_the_first_release(tmp_path):
    released = unpacked(HOMES / f"{FIRST_REVISION}.zip", tmp_path) / "data/chinwag.db"
    database_at(tmp_path / "made.db", FIRST_REVISION)
    shapes = []
    for file in (released, tmp_path / "made.db"):
        with create_engine(f"sqlite:///{file}", poolclass=NullPool).connect() as db:
            shapes.append(shape(db))
    assert shapes[0] == shapes[1]


@each_home
def test_every_row_outlasts_the_migrations(kept, tmp_path):
    file = unpacked(kept, tmp_path) / "data/chinwag.db"
    with closing(sqlite3.connect(file)) as db:
        ours = "type = 'table' AND name NOT IN ('alembic_version', 'sqlite_sequence')"
        tables = [name for (name,) in db.execute(f"SELECT name FROM sqlite_master WHERE {ours}")]
        columns = {name: [f'"{row[1]}"' for row in db.execute(f"PRAGMA table_info({name})")] for name in tables}
        queries = [f"SELECT {', '.join(columns[name])} FROM {name}" for name in tables]
        before = {query: set(db.execute(query)) for query in queries}
    assert before and all(before.values())
    (database := Sqlite(file)).open(TABLES)
    database.close()
    with closing(sqlite3.connect(file)) as db:
        assert {query: set(db.execute(query)) for query in queries} == before


@each_home
async def test_the_bot_finds_it_whole(kept, tmp_path):
    home, address = unpacked(kept, tmp_path), f"127.0.0.1:{unused_port()}"
    (page,) = (home / "data/web/llm").glob("*.html")
    async with Stage.open(home, {"httpListen": address}) as stage, AsyncExitStack() as stack:
        await stage.owner.join("#stage")
        channel = Channel(stage, "#stage", stack)
        answers = {
            "@tz": "Europe/Berlin",
            "@avatar": "lighthouse keeper",
            "@remind list": "water the ferns",
            "@memories": "oolong",
            "@look Reynard": "a sly fox",
            "@recall kumquat": "the kumquats are ripe",
        }
        for question, answer in answers.items():
            assert answer in str(await channel.say("boss", question))
        assert "pest.example" in await stage.command("admin ignore list")
        assert "llm.verse.gm" in await stage.command("user capabilities owner")

        await channel.person("shy", account=True)
        await channel.say("shy", "chinwag: do you hear me?")
        assert not stage.model.requests
        await channel.say("boss", "chinwag: hello")
        request = stage.model.requests[-1]
        assert ("Sé breve" in request.system, "answer in French" in str(request.body)) == (True, True)

        async with ClientSession() as http, http.get(f"http://{address}/llm/{page.name}") as response:
            assert "A long answer." in await response.text()
        assert "ERROR" not in stage.bot.output
