"""A real lock, held by another connection, and a database that really has no page left."""

import asyncio
import logging
import re
import sqlite3
from contextlib import asynccontextmanager, closing

import aiohttp
import pytest
from old_databases import database_at

from chinwag.app.catalogue import TABLES
from chinwag.core.errors import ChinwagError
from chinwag.features import storage
from chinwag.features.instruct import instruct, instructions
from chinwag.features.memory.tables import memories
from chinwag.features.privacy.command import privacy
from chinwag.features.reminders.commands import remind
from chinwag.infra.store import backlog, schema
from chinwag.infra.store.sqlite import Sqlite
from chinwag.infra.store.tables import context_lines, jobs, opt_outs, usage
from chinwag.testing.bot import FREE_PORT

LOCKED, FULL = "another program has locked my database", "the disk is full"


@asynccontextmanager
async def locked(bench):
    await bench.engine.idle()
    with closing(sqlite3.connect(bench.home.data / "chinwag.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        yield LOCKED
    await saved(bench)


@asynccontextmanager
async def full(bench):
    """Each new row needs new pages, and SQLite may have none."""

    def limit(db):
        for table in (context_lines, jobs, memories, usage, opt_outs):
            grow = "BEGIN INSERT INTO ballast VALUES (zeroblob(99999)); END"
            db.exec_driver_sql(f"CREATE TRIGGER grow_{table.name} AFTER INSERT ON {table.name} {grow}")
        db.exec_driver_sql("CREATE TABLE ballast (bytes)")
        db.exec_driver_sql("PRAGMA max_page_count=1").close()

    await bench.engine.services.database.run(limit, writes=True)
    yield FULL
    await bench.engine.services.database.run(lambda db: db.exec_driver_sql("PRAGMA max_page_count=99999").close())
    await saved(bench)


async def saved(bench):
    await bench.engine.services.database.run(lambda _: None, writes=True)


@pytest.fixture(params=[locked, full])
def trouble(request, monkeypatch):
    monkeypatch.setattr(backlog, "PATIENCE", 0)
    return request.param


async def test_it_answers_confirms_nothing_and_catches_up(bench, trouble):
    async with trouble(bench) as cause:
        for question in ("one", "two"):
            assert await bench.ask(question) == "OK."
        assert "one" in bench.model.requests[-1].text
        with pytest.raises(ChinwagError) as refusal:
            await bench.ask("in 20 min tea", command=remind)
        assert str(refusal.value) == f"I couldn't save the reminder: {cause}."
        assert await bench.rows(usage) == []
    assert await bench.rows(jobs) == []
    assert len(await bench.rows(usage)) == 2
    said = [row.text for row in await bench.rows(context_lines) if row.thread]
    assert said == ["one", "OK.", "two", "OK."]
    assert "set for" in await bench.ask("in 20 min tea", command=remind)


@pytest.mark.parametrize(
    ("question", "tool", "text", "what"),
    [
        ("remind me in 20 min about tea", "set_reminder", "in 20 min tea", "reminder"),
        ("remember that I keep bees", "save_memory", "keeps bees", "memory"),
    ],
)
async def test_a_model_gets_no_chance_to_confirm_what_was_not_saved(bench, trouble, question, tool, text, what):
    async with trouble(bench) as cause:
        bench.model.will_call(tool, text=text)
        bench.model.will_say("Sure thing!")
        with pytest.raises(ChinwagError) as refusal:
            await bench.ask(question)
        assert str(refusal.value) == f"I couldn't save the {what}: {cause}."
    assert await bench.rows(jobs) == await bench.rows(memories) == []


async def test_a_promise_with_no_tool_is_taken_back(bench, trouble):
    async with trouble(bench) as cause:
        bench.model.will_say("I'll remember that.")
        answer = await bench.ask("remember that I keep bees")
        assert answer.endswith(f"(Not saved beyond this conversation. I couldn't save the memory: {cause}.)")


async def test_an_opt_out_outlasts_a_stop_in_the_trouble(bench, trouble, caplog):
    async with trouble(bench) as cause:
        await bench.ask("hello", nick="bob")
        assert "You have opted out" in await bench.ask("optout", command=privacy)
        await bench.start()
        with pytest.raises(ChinwagError, match="opted out"):
            await bench.ask("hello")
    (lost,) = (record.getMessage() for record in caplog.records if "were not saved" in record.getMessage())
    assert cause in lost
    assert all(what in lost for what in ("context (2)", "usage (1)", "opt-outs"))


async def test_an_instruction_that_was_not_erased_is_still_shown(bench, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "PATIENCE", 0)
    await bench.start(enforceRateLimits=False)
    await bench.ask("be terse", command=instruct)
    await bench.ask("erase", command=privacy)
    async with locked(bench):
        await bench.ask("erase confirm", command=privacy)
    assert "instruction could not be erased" in caplog.text
    assert await bench.ask("", command=instruct) == "Your instruction: be terse"


async def test_the_owner_is_told(bench, trouble, monkeypatch):
    told = asyncio.Queue()

    async def tell_owner(_network, text):
        told.put_nowait(text)
        return True

    monkeypatch.setattr(storage, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(bench.messenger, "tell_owner", tell_owner)
    await bench.start()
    async with trouble(bench) as cause:
        await bench.ask()
        assert (await asyncio.wait_for(told.get(), 60)).startswith(f"I can't save anything: {cause}.")


async def test_health_metrics_and_the_dashboard_show_it_while_it_lasts(bench, trouble):
    await bench.start(httpListen=FREE_PORT, adminToken=(token := "test-only-admin-token"))

    async def seen():
        url, pages = bench.engine.services.site.server.url, []
        async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {token}"}) as session:
            for path in ("/healthz", "/metrics", "/dashboard"):
                async with session.get(path) as response:
                    pages.append((response.status, await response.text()))
        (status, _), (_, metrics), (_, dashboard) = pages
        return (
            status,
            re.findall(r"(?m)^chinwag_database_saving (.)", metrics),
            re.findall("saved: (.*?)[.]", dashboard),
        )

    async with trouble(bench) as cause:
        await bench.ask()
        with pytest.raises(ChinwagError):
            await saved(bench)
        assert await seen() == (503, ["0"], [cause])
    assert await seen() == (200, ["1"], [])


async def test_reads_pass_a_write_that_waits_and_writes_keep_their_order(bench, monkeypatch):
    monkeypatch.setattr(backlog, "PATIENCE", 3600)
    database, row = bench.engine.services.database, {"network": "n", "person": "p", "place": "", "text": "first"}
    async with locked(bench):
        database.later(lambda db: db.execute(instructions.insert(), row))
        # It doesn't say that it writes, and must not get ahead all the same.
        second = asyncio.create_task(database.run(lambda db: db.execute(instructions.update().values(text="second"))))
        assert await bench.ask() == "OK."
        assert await bench.rows(instructions) == []
        assert not second.done()
    await second
    assert [row.text for row in await bench.rows(instructions)] == ["second"]


async def test_what_waits_is_bounded_and_the_log_names_the_rest(bench, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MOST_WAITING", 2)
    async with locked(bench):
        for person in "abcde":
            row = opt_outs.insert().values(network="n", person=person, at=0)
            bench.engine.services.database.later(lambda db, row=row: db.execute(row), "letters")
        await bench.rows(opt_outs)
    assert [row.person for row in await bench.rows(opt_outs)] == ["a", "b"]
    assert f"not saved, because {LOCKED}: letters (3)." in caplog.text


async def test_a_budget_holds_while_spending_is_not_saved(bench, monkeypatch):
    monkeypatch.setattr(backlog, "PATIENCE", 0)
    settings = {"assistantModel": "gpt-4o"}
    await bench.start(**settings)
    await bench.ask()
    await bench.start(**settings)
    spend_store = bench.engine.services.gateway.budget.spend_store
    await spend_store.refresh()
    earlier = spend_store._others.copy()
    async with locked(bench):
        await bench.ask()
        await spend_store.refresh()
        assert earlier.total() > 0
        assert spend_store._others == earlier


async def test_a_real_bot_that_can_write_no_byte_answers_and_recovers(channel, model, full_disk):
    await channel.say("alice", "@tz UTC")
    with full_disk():
        assert await channel.say("alice", "chinwag: hello") == ["alice: OK."]
        refusal = await channel.say("alice", "@remind in 20 min tea")
    assert refusal == ["alice: I couldn't save the reminder: the disk is full or failing."]
    assert " set for " in (await channel.say("alice", "@remind in 30 min cake"))[0]
    (cancelled,) = await channel.say("alice", "@remind clear")
    assert cancelled == "alice: Cancelled 1 reminder."
    assert "1 request" in (await channel.say("alice", "@usage"))[0]


def old_database(file):
    database_at(file, "0014")
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("INSERT INTO instructions VALUES ('n', 'p', '', 'be brief')")


def contents(file):
    with closing(sqlite3.connect(file)) as db:
        return db.execute("SELECT version_num, text FROM alembic_version, instructions").fetchall()


def test_a_migration_waits_for_a_private_copy(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    old_database(file := tmp_path / "chinwag.db")
    (copy := tmp_path / "chinwag.db.revision-0014").mkdir()
    with pytest.raises(ChinwagError, match="waits until there is a copy"):
        Sqlite(file).open(TABLES)
    assert contents(file) == [("0014", "be brief")]

    copy.rmdir()
    for _ in range(2):
        (database := Sqlite(file)).open(TABLES)
        database.close()
    assert sorted(tmp_path.iterdir()) == [file, copy]
    assert copy.stat().st_mode & 0o777 == 0o600
    assert (contents(copy), contents(file)) == ([("0014", "be brief")], [(schema.REVISION, "be brief")])
    assert caplog.text.count(str(copy)) == 1
