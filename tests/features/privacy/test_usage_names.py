"""Usage rows lose their names with age, and erasing a person holds up nobody else."""

import asyncio
import threading
from datetime import UTC, datetime

import pytest

from chinwag.features import usage as feature
from chinwag.features.privacy.command import privacy
from chinwag.features.privacy.erasure import Eraser
from chinwag.features.reminders.commands import remind
from chinwag.infra.store import backlog
from chinwag.infra.store.tables import usage

DAY = 86400


@pytest.mark.databases("sqlite", "postgresql")
@pytest.mark.parametrize("settings", [{}, {"usageNameDays": 1}])
async def test_old_rows_lose_their_names_and_keep_their_costs(bench, monkeypatch, settings):
    monkeypatch.setattr(feature, "ROWS_AT_ONCE", 2)
    bench.clock.skipped += datetime(2027, 1, 20, tzinfo=UTC).timestamp() - bench.clock.now()
    await bench.start(modelPrices="scripted=0.01/call", **settings)
    for _ in range(5):
        await bench.ask(nick="ann", account="", userhost="a@home.example")
    await bench.skip(41 * DAY)
    await bench.ask(nick="bob")
    await bench.skip(20 * DAY)
    await feature.remove_old_names(bench.engine.services)
    kept = sorted((row.person, row.nick, row.place, row.cost) for row in await bench.rows(usage))
    assert kept == [("", "", "#chan", 0.01)] * 5 + [("$bob", "bob", "#chan", 0.01)]
    assert "You this month: $0.01" in await bench.ask("", "bob", feature.usage)


async def test_a_start_ages_them_by_default(bench):
    await bench.ask()
    await bench.skip(70 * DAY)
    await bench.start()
    async with asyncio.timeout(30):
        while (await bench.rows(usage))[0].nick:
            await asyncio.sleep(0.01)
    assert [row.person for row in await bench.rows(usage)] == [""]


@pytest.mark.databases("sqlite", "postgresql")
async def test_others_are_answered_during_an_erasures_rebuild_and_lose_nothing(bench, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "PATIENCE", 0)
    await bench.start(memoryEnabled=True)
    database, begun, free = bench.engine.services.database, threading.Event(), threading.Event()
    scrub = database._scrub

    def slow_scrub(rebuild):
        begun.set()
        free.wait(30)
        free.set()
        return scrub(rebuild)

    monkeypatch.setattr(database, "_scrub", slow_scrub)
    await asyncio.create_task(bench.ask("erase", "ann", privacy))  # Erasing cancels the tasks that served her.
    erasing = asyncio.create_task(bench.ask("erase confirm", "ann", privacy))
    await asyncio.to_thread(begun.wait, 30)
    reminding = asyncio.create_task(bench.ask("in 2 hours tea", "carol", remind))
    assert await bench.ask(nick="bob") == "OK."
    assert not free.is_set()
    free.set()
    await erasing
    assert "failed=0 scrubbed=True" in caplog.text
    assert "set for" in await reminding
    assert ([row.nick for row in await bench.rows(usage)], database.trouble) == (["bob"], "")


async def test_erasures_that_wait_together_share_one_rebuild(bench, monkeypatch):
    database, rebuilds = bench.engine.services.database, []
    scrub = database._scrub
    monkeypatch.setattr(database, "_scrub", lambda rebuild: rebuilds.append(rebuild) or scrub(rebuild))
    assert await asyncio.gather(*(bench.engine.services.state(Eraser).scrub() for _ in range(9))) == [True] * 9
    assert rebuilds.count(True) == 1
