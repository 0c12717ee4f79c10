import asyncio
import random
import threading
from collections import Counter

import pytest
from sqlalchemy import event

from chinwag.models import caps, purse
from chinwag.store import batches, reservations
from chinwag.store.tables import opt_outs, spending


@pytest.fixture
def database(bench, monkeypatch):
    """No batch goes by itself."""
    monkeypatch.setattr(batches, "LINGER", 3600)
    return bench.engine.parts.database


def adding(person):
    return lambda db: db.execute(opt_outs.insert().values(network="n", person=person, at=0))


async def people(bench):
    return [row.person for row in await bench.rows(opt_outs)]


async def test_they_share_a_transaction_and_a_read_sees_them(bench, database):
    commits = []

    def count(db):
        event.listen(db, "commit", lambda _: commits.append(len(seen)))

    seen = []
    database.batched(count, "letters")
    for person in "abc":
        database.batched(lambda db, person=person: seen.append(adding(person)(db)), "letters")
    assert await people(bench) == ["a", "b", "c"]
    assert commits == [3]


async def test_they_keep_their_order_among_other_writes(bench, database):
    database.batched(adding("a"), "letters")
    database.later(lambda db: db.execute(opt_outs.delete()))
    database.batched(adding("b"), "letters")
    assert await people(bench) == ["b"]


async def test_one_that_fails_takes_no_other_with_it(bench, database, caplog):
    for person, what in (("a", "first"), ("a", "twin"), ("b", "last")):
        database.batched(adding(person), what)
    assert await people(bench) == ["a", "b"]
    assert caplog.text.count("Not saved") == caplog.text.count("Not saved (twin)") == 1


async def test_a_stop_saves_them(bench, database):
    database.batched(adding("a"), "letters")
    await bench.start()
    assert await people(bench) == ["a"]


async def test_a_batch_goes_by_itself(bench):
    await bench.engine.idle()
    written = threading.Event()
    bench.engine.parts.database.batched(lambda _: written.set(), "letters")
    assert await asyncio.to_thread(written.wait, 30)


async def test_money_that_is_set_aside_does_not_wait(bench, monkeypatch):
    await bench.start(assistantModel="gpt-4o")
    await bench.ask()
    await bench.engine.idle()
    monkeypatch.setattr(batches, "LINGER", 3600)
    monkeypatch.setattr(purse, "FRESH_SECONDS", 3600)  # Its read would send the batch off.
    written, spend = threading.Event(), reservations.spend
    monkeypatch.setattr(reservations, "spend", lambda db, **what: (spend(db, **what), written.set()))
    bench.model.pause()
    asking = asyncio.create_task(bench.ask())
    assert await asyncio.to_thread(written.wait, 30)
    bench.model.resume()
    await asking


async def stored(bench):
    return {row.account: row.amount / purse.UNITS for row in await bench.rows(spending) if row.amount}


def caps_of(bench, *accounts):
    day, _ = caps.periods(bench.clock.now())
    return [caps.Cap(account, day, 0, "budgetDaily", by_owner=False) for account in accounts]


@pytest.mark.parametrize("seed", range(5))
async def test_a_kill_would_never_leave_too_little_spent_and_a_stop_leaves_it_exact(bench, monkeypatch, seed):
    monkeypatch.setattr(purse, "REFUND_SECONDS", 3600)
    chance, money = random.Random(seed), purse.MemoryPurse(bench.engine.parts.database, bench.clock)
    in_flight, owed = [], Counter()
    for _ in range(40):
        if in_flight and chance.random() < 0.6:
            call, cost = in_flight.pop(chance.randrange(len(in_flight))), chance.choice([0, 1, 1, 12])
            await money.settle(call, cost)
            owed.update({cap.account: cost - call.dollars for cap in call.caps})
        else:
            in_flight.append(call := await money.reserve(caps_of(bench, "all", chance.choice("ab")), 8))
            await money.begin(call)
            owed.update({cap.account: call.dollars for cap in call.caps})
        assert Counter(await stored(bench)) >= owed
    await money.close()
    assert await stored(bench) == +owed


async def test_a_call_goes_on_unwritten_refunds_which_are_then_written_by_themselves(bench, monkeypatch):
    money, amounts, spend = purse.MemoryPurse(bench.engine.parts.database, bench.clock), [], reservations.spend
    refunded = threading.Event()

    def note(db, **what):
        spend(db, **what)
        amounts.extend(amount / purse.UNITS for amount in what["amounts"].values())
        if amounts[-1] < 0:
            refunded.set()

    monkeypatch.setattr(reservations, "spend", note)
    for _ in range(5):
        await money.begin(call := await money.reserve(caps_of(bench, "all"), 8))
        await money.settle(call, 1)
    assert await asyncio.to_thread(refunded.wait, 30)
    assert (amounts, await stored(bench)) == ([8, 8, -11], {"all": 5})
