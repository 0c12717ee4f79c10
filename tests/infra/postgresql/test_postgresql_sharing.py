"""Two engines, each in a home of its own, on one database."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from chinwag.app.engine import Engine
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.core.trace import Trace
from chinwag.hosts.console import Console
from chinwag.infra.store import jobs as rows
from chinwag.infra.store.jobs import Owner
from chinwag.infra.store.reply_traces import Reply
from chinwag.infra.store.reply_traces import add as add_reply
from chinwag.infra.store.tables import context_lines, jobs, opt_outs, published_files, replies, reservations, usage
from chinwag.llm.billing import caps, shared_spend_store
from chinwag.llm.billing.shared_spend_store import LEASE, SharedSpendStore
from chinwag.runtime.jobs.runner import SHARED_NAP

pytestmark = pytest.mark.databases("postgresql")
ANN = Line(Place("net", "#chan"), Person("ann", "a@host"), "hi", Room("chinwag"))


@pytest.fixture(autouse=True)
def at_noon(bench):
    bench.clock.skipped += 1.5 * caps.DAY - bench.clock.now() % caps.DAY


@asynccontextmanager
async def beside(bench, network, **settings):
    settings |= {"databaseUrl": bench.database_url, "httpListen": ""}
    host = Console(Home(bench.home.root / "other"), [(f"plugins.LLM.{n}", str(v)) for n, v in settings.items()])
    host.messenger = type(bench.messenger)(bench.clock)
    host.own_networks = host.messenger.networks = lambda: [network]
    async with Engine(host, bench.clock) as engine:
        yield engine


async def limits(bench, dollars):
    await bench.start(budgetDaily=dollars)
    services = bench.engine.services
    return services.gateway.budget.spend_store, caps.of_the_bot(services.host, bench.clock.now())


async def spent(spend_store, asked):
    return (await spend_store.standing(asked))[0].spent


async def test_a_call_waits_for_another_bots_reservation_and_goes_if_that_costs_less(bench):
    spend_store, asked = await limits(bench, 1)
    async with beside(bench, "other") as engine:
        other = engine.services.gateway.budget.spend_store
        theirs = await other.reserve(asked, 1)
        waiting = asyncio.create_task(spend_store.reserve(asked, 0.9))
        # One with no cap is decided in the same round.
        await spend_store.settle(await spend_store.reserve([asked[1]], 0.5), 0)
        assert not waiting.done()
        await other.settle(theirs, 0.1)
        await spend_store.settle(await waiting, 0.9)
        assert await other.reserve(asked, 0.01) == asked[0]


async def test_a_dead_bots_reservations_lapse_and_count_only_if_the_call_had_left(bench):
    spend_store, asked = await limits(bench, 1)
    dead = SharedSpendStore(bench.engine.services.database, bench.clock)
    await dead.begin(left := await dead.reserve(asked, 0.75, if_lost=0.25))
    await dead.reserve(asked, 5, if_lost=1)
    await dead.close()
    waiting = asyncio.create_task(spend_store.reserve(asked, 0.1))
    assert await spent(spend_store, asked) == 0
    bench.clock.skipped += LEASE
    await spend_store.settle(await waiting, 0.1)
    assert await spent(spend_store, asked) == 0.35
    # It was only cut off, and doesn't know whether its first try got through.
    for _ in range(2):
        await dead.settle(left, 0.05)
    assert await spent(spend_store, asked) == 0.15


async def test_a_long_call_keeps_its_reservation_and_a_cancelled_wait_leaves_none(bench, monkeypatch):
    monkeypatch.setattr(shared_spend_store, "RENEW_EVERY", 0.01)
    spend_store, asked = await limits(bench, 1)
    held = await spend_store.reserve(asked, 0.5)
    bench.clock.skipped += LEASE
    cancelled = asyncio.create_task(spend_store.reserve(asked, 0.1))
    for _ in range(2):
        await asyncio.sleep(0)
    cancelled.cancel()
    async with asyncio.timeout(60):
        while {(row.call, row.expires > bench.clock.now()) for row in await bench.rows(reservations)} != {
            (held.call, True)
        }:
            await asyncio.sleep(0.01)


async def test_an_opt_out_and_its_undoing_reach_the_other_bot_and_outlast_its_restart(bench):
    def here():
        return bench.engine.services.consent.people

    async with beside(bench, "net") as engine:
        there = engine.services.consent.people
        await here().add(ANN)
        async with asyncio.timeout(60):
            while not there.has(ANN):
                await asyncio.sleep(0.02)
        assert there.are_quoted(ANN.place, "<ann> hi")
        await there.remove(ANN)
        await here().catch_up()
        assert not here().has(ANN)
        await bench.start()  # Its file still says that she is out.
        assert (here().has(ANN), await bench.rows(opt_outs)) == (False, [])


async def test_a_bot_sweeps_only_its_own_networks(bench):
    await bench.start(contextTimeoutMinutes=10**4)
    await bench.ask()
    await bench.engine.services.site.folder.add(ANN, {"answer_1.html": b"text"})
    reply = Reply("", bench.clock.now(), "net", "#chan", "$ann", "ann", Trace(0, "ask"))
    await bench.engine.services.database.run(lambda db: add_reply(db, reply))
    tables = context_lines, replies, published_files
    before = [await bench.rows(table) for table in tables]
    assert all(before)
    bench.clock.skipped += 400 * caps.DAY
    for network, after in (("other", before), ("net", [[], [], []])):
        async with beside(bench, network) as engine:
            await engine.services.site.folder.sweep()
            await engine.idle()
        assert [await bench.rows(table) for table in tables] == after


async def test_a_job_is_left_for_the_bot_that_has_its_network(bench):
    async with beside(bench, "other") as engine:
        runner = engine.services.jobs
        await bench.engine.idle()
        assert bench.engine.job_runner._next_look <= bench.clock.now() + SHARED_NAP
        await runner.change(lambda db: runner.say(db, Owner.of(ANN), "tea"))
        await engine.idle()
        assert [job.takes for job in await engine.services.database.run(rows.find)] == [0]
        await bench.skip(0)
        assert (bench.messenger.said, engine.services.host.messenger.said, await bench.rows(jobs)) == (
            [("#chan", "ann: tea")],
            [],
            [],
        )


async def test_the_bot_outlasts_a_restart_of_the_server(bench, cluster, monkeypatch):
    monkeypatch.setattr("chinwag.infra.store.backlog.PATIENCE", 0)
    await bench.start(modelPrices="scripted=0.1/call")
    budget = bench.engine.services.gateway.budget
    bench.model.pause()
    asking = asyncio.create_task(bench.ask())
    await bench.model.until_asked(1)
    cluster.stop()
    try:
        bench.model.resume()
        assert await asking == "OK."
        with pytest.raises(ChinwagError) as error:
            await bench.ask()
        assert "127.0.0.1" not in str(error.value)
        await bench.engine.services.consent.people.add(ANN)
    finally:
        cluster.start()
    assert await bench.ask() == "OK."
    assert ((await budget.of_the_bot())[0].spent, await bench.rows(reservations)) == (0.2, [])
    assert len(await bench.rows(opt_outs)) == 1
    assert len(await bench.rows(usage)) == len(bench.model.requests) == 2
