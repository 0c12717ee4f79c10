"""A clock that is set back, or jumps forward and back, delays, silences and locks nothing."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.reminders.commands import remind
from chinwag.features.reminders.tables import fired_reminders
from chinwag.features.sleep import Sleeps
from chinwag.features.usage import remove_old_names
from chinwag.hosts.console import Console
from chinwag.infra.store import tables
from chinwag.runtime.dispatch.rate_limits import TIER_CAPABILITIES, Denied
from chinwag.testing.bot import BotProcess
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import BOT, environment, options

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400
# For the bot's process: its date is a year ahead for as long as a file exists.
WRONG_CLOCK = """
import os, time
right = time.time
time.time = lambda: right() + 365 * 86400 * os.path.exists({file!r})
"""


@pytest.fixture
def say(bench):
    bench.clock.skipped += datetime.fromisoformat("2027-03-01T12:00:05Z").timestamp() - bench.clock.now()
    return lambda text: bench.ask(text, command=remind)


async def step(bench, seconds):
    """Sets the clock, and returns what the jobs then say."""
    bench.clock.stepped += seconds
    return await bench.skip(0)


async def due(bench):
    return [f"{datetime.fromtimestamp(row.due, UTC):%Y-%m-%d %H:%M}" for row in await bench.rows(tables.jobs)]


async def test_a_step_back_does_not_delay_the_next_reminder(bench, say):
    await say("in 1 minute tea")
    assert await bench.skip(60) == ["alice: Reminder #1: tea"]
    await step(bench, -120)
    await say("in 11 seconds milk")
    assert (await bench.skip(11))[0].endswith(": milk")
    assert bench.clock.sleeps == []


@pytest.mark.databases("sqlite", "postgresql")
@pytest.mark.parametrize("restarts", [False, True])
async def test_a_series_goes_on_after_a_jump_and_back(bench, say, restarts):
    await say("every day at 9:00 stand-up")
    assert len(await step(bench, YEAR)) == 1
    if restarts:
        await bench.stop()
        bench.clock.stepped = 0
        await bench.start()
    assert await step(bench, -bench.clock.stepped) == []
    assert await due(bench) == ["2027-03-02 09:00"]
    assert await bench.skip(21 * HOUR) == ["alice: Reminder #1: stand-up"]


async def test_a_small_step_back_does_not_repeat_a_daily_reminder(bench, say):
    await say("every day at 13:00 lunch")
    assert len(await bench.skip(HOUR)) == 1
    await step(bench, -120)
    assert await due(bench) == ["2027-03-02 13:00"]


async def test_a_snoozed_series_keeps_the_time_that_its_owner_chose(bench, say):
    await say("every day at 9:00 stand-up")
    await step(bench, YEAR)
    await step(bench, -YEAR)
    await bench.engine.services.database.run(lambda db: db.execute(fired_reminders.delete()))
    await say("snooze #1 3 days")
    await bench.start()
    await bench.skip(0)
    assert await due(bench) == ["2027-03-05 09:00"]


async def test_a_reminder_that_waits_for_its_channel_outlasts_a_jump_and_back(bench, say):
    await bench.start()
    await say("in 1 minute tea")
    bench.messenger.away.add("#chan")
    await bench.skip(60)
    await step(bench, YEAR)
    await step(bench, -YEAR)
    bench.messenger.away.clear()
    assert await bench.skip(20) == ["alice: Reminder #1: tea"]


async def test_a_rate_limit_lasts_its_window_whatever_the_date(bench, monkeypatch):
    async def no_exemption(_, line, capabilities):
        return frozenset(capabilities) - set(TIER_CAPABILITIES)

    monkeypatch.setattr(Console, "granted", no_exemption)
    await bench.start(askRateLimitCount=1, enforceRateLimits=True)
    await bench.ask()
    await step(bench, YEAR)
    with pytest.raises(Denied):
        await bench.ask()
    await step(bench, -2 * YEAR)
    await bench.skip(61)
    assert await bench.ask() == "OK."


async def test_a_sleep_lasts_as_long_as_was_asked(bench):
    sleeps, place = bench.engine.services.state(Sleeps), Place("net", "#chan")
    await sleeps.set(Line(place, Person("ann"), "sleep", Room("chinwag")), 60)
    await step(bench, -DAY)
    assert 0 < await sleeps.left(place) <= 60


async def test_an_ai_on_that_is_dated_ahead_does_not_bar_later_history(bench):
    channels, place = bench.engine.services.consent.channels, Place("net", "#chan")
    await step(bench, YEAR)
    channels.switch(Line(place, Person("ann"), "ai on", Room("chinwag")), on=True)
    await step(bench, -YEAR)
    assert channels.allowed_since(place) <= bench.clock.now()


@pytest.mark.parametrize("seconds", [120, YEAR])
async def test_a_step_back_opens_nothing_that_was_said_before_ai_on(bench, seconds):
    channels, place = bench.engine.services.consent.channels, Place("net", "#chan")
    said_while_off = bench.clock.now()
    channels.switch(Line(place, Person("ann"), "ai on", Room("chinwag")), on=True)
    await step(bench, -seconds)
    channels.allowed_since(place)
    await step(bench, seconds)
    assert channels.allowed_since(place) >= said_while_off


async def test_a_conversation_that_is_dated_ahead_is_swept(bench):
    await step(bench, YEAR)
    await bench.ask()
    await step(bench, -YEAR)
    await bench.engine.services.context.sweep()
    assert await bench.rows(tables.context_lines) == []


async def test_the_bot_pings_again_after_a_step_back(tmp_path):
    (wrong := tmp_path / "wrong").touch()
    (tmp_path / "sitecustomize.py").write_text(WRONG_CLOCK.format(file=str(wrong)))
    async with Server() as server, ScriptedModel() as model:
        given = ["--server", server.url, "--channel", "#c", "--set=protocols.irc.ping.interval=1", *options(model, {})]
        async with BotProcess.run(tmp_path / "home", given, {**environment(), "PYTHONPATH": str(tmp_path)}) as bot:
            await bot.unless_it_ends(server.until_joined(BOT, "#c"))
            wrong.unlink()
            await bot.until_it_prints("clock was set back")
            server.received.clear()
            async with asyncio.timeout(30):
                while not any(line.command == "PING" for line in server.received):
                    await asyncio.sleep(0.1)


async def rewrite_job(bench, days_later=0, without="", **fields):
    (row,) = await bench.rows(tables.jobs)
    payload = {name: value for name, value in (json.loads(row.payload) | fields).items() if name != without}
    at = row.due + days_later * DAY
    update = tables.jobs.update().values(due=at, next_at=at, payload=json.dumps(payload))
    await bench.engine.services.database.run(lambda db: db.execute(update))


@pytest.mark.parametrize(("days_later", "expected"), [(365, "2027-03-02 09:00"), (14, "2027-03-16 09:00")])
async def test_a_series_that_revision_0014_left_far_ahead_is_brought_back(bench, say, days_later, expected):
    await say("every day at 9:00 stand-up")
    await rewrite_job(bench, days_later, without="fired_at")
    await bench.start()
    await bench.skip(0)
    assert await due(bench) == [expected]


async def test_a_start_before_the_machine_knows_the_date_repeats_no_series(bench, say):
    await say("every day at 9:00 stand-up")
    await rewrite_job(bench, asked=bench.clock.now())
    await bench.skip(3 * DAY)
    bench.clock.stepped = -20 * YEAR
    await bench.start()
    await bench.skip(0)
    assert await step(bench, 20 * YEAR) == []
    assert await due(bench) == ["2027-03-05 09:00"]


async def test_a_jump_forward_expires_data_only_once_it_has_lasted_a_day(bench):
    async def names_after_ageing():
        await remove_old_names(bench.engine.services)
        return [row.nick for row in await bench.rows(tables.usage)]

    await bench.ask()
    await step(bench, YEAR)
    assert await names_after_ageing() == ["alice"]
    await bench.skip(DAY)
    assert await names_after_ageing() == [""]
