"""The real bot is killed again and again while it confirms and delivers reminders.

For a longer run: CHINWAG_KILLS=200 CHINWAG_KILL_SEED=7 pytest -s tests/runtime/jobs/test_kills.py
"""

import asyncio
import os
import random
import re
import sqlite3
import time
from collections import Counter
from contextlib import AsyncExitStack, closing, suppress

from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, Stage

KILLS, SEED = int(os.environ.get("CHINWAG_KILLS", "7")), int(os.environ.get("CHINWAG_KILL_SEED", "1"))
PEOPLE, AHEAD = 12, 600


def spoken(stage, pattern):
    """The bot's lines of that form, as their target and the word that tells them apart."""
    lines = (line for line in stage.server.received if line.command == "PRIVMSG" and line.hostmask.nickname == BOT)
    return [(line.params[0], found[1]) for line in lines if (found := re.search(pattern, line.params[1]))]


def confirmations(stage):
    return spoken(stage, r"Reminder #\d+ set for .*(parcel\d+x\d+)")


def deliveries(stage):
    return spoken(stage, r"Reminder #\d+: (parcel\d+x\d+)")


def database(stage):
    return closing(sqlite3.connect(stage.home / "data" / "chinwag.db", isolation_level=None))


async def let_time_pass(stage):
    """As if the bot had been down until its reminders were due. Leases and waits stay as they were left."""
    await stage.server.until(lambda: not stage.server.network.member(BOT))
    with database(stage) as db:
        db.execute("UPDATE jobs SET due = due - ?1, next_at = next_at - ?1 WHERE due > ?2", (AHEAD, time.time()))


async def run_until_killed(stage, people, number, chance):
    """Returns the deliveries that were certainly no longer in flight."""
    landed = []
    if number and chance.random() < 0.1:
        await asyncio.sleep(chance.uniform(0, 1.5))  # Somewhere in its start.
    else:
        await stage.server.until_joined(BOT, "#stage")
        for index, person in enumerate(people):
            person.say(chance.choice(["#stage", BOT]), f"@remind in {AHEAD} seconds parcel{number}x{index}")
        lines = chance.randint(1, PEOPLE * (2 if number else 1))
        with suppress(TimeoutError):  # It had less to say.
            await stage.server.until(lambda: len(confirmations(stage) + deliveries(stage)) >= lines, timeout=1)
        if number % 3 == 2:
            landed = deliveries(stage)
            await stage.owner.settle(BOT)
        await asyncio.sleep(chance.choice([0, chance.uniform(0, 0.005)]))
    await stage.bot.kill()
    return landed


async def test_nothing_confirmed_is_lost_and_only_a_line_in_flight_is_repeated(tmp_path):
    chance, confirmed, runs, landed = random.Random(SEED), set(), [], set()
    async with Stage.open(tmp_path) as stage, AsyncExitStack() as stack:
        people = [await stack.enter_async_context(Client(stage.server.port, f"p{n}")) for n in range(PEOPLE)]
        for person in people:
            await person.join("#stage")
        for number in range(KILLS):
            landed.update((number, line) for line in await run_until_killed(stage, people, number, chance))
            await let_time_pass(stage)
            confirmed.update(confirmations(stage))
            runs.append(deliveries(stage))
            stage.server.received.clear()
            await stage.restart()
        await stage.server.until_joined(BOT, "#stage")
        with database(stage) as db:
            async with asyncio.timeout(60):
                while db.execute("SELECT count(*) FROM jobs").fetchone()[0]:
                    await stage.owner.settle(BOT)
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        runs.append(deliveries(stage))

    sent = Counter(line for run in runs for line in run)
    repeats = sent.total() - len(sent)
    print(f"{KILLS} kills: {len(confirmed)} confirmed, {len(sent)} delivered, {repeats} repeats")
    assert confirmed
    assert not confirmed - set(sent)
    for number, run in enumerate(runs):
        assert len(run) == len(set(run))
        again = {line for later in runs[number + 1 :] for line in later}.intersection(run)
        last_to_each_target = set(dict(run).items())
        assert again <= last_to_each_target
        assert not landed & {(number, line) for line in again}
