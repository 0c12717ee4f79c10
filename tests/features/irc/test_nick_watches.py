import sqlite3
from contextlib import closing

import pytest

from chinwag.testing.client import Client
from chinwag.testing.stage import BOT


def sql(stage, statement):
    with closing(sqlite3.connect(next(stage.home.rglob("chinwag.db")))) as db, db:
        return db.execute(statement).fetchall()


@pytest.fixture(autouse=True)
def no_watches_left(stage):
    yield
    sql(stage, "DELETE FROM nick_watches")


def monitored(stage):
    bot = stage.server.network.member(BOT)
    return bot.monitored if bot else set()


async def watch(channel, nick, asker="alice"):
    told = await channel.use(asker, "notify_when_online", nick=nick)
    assert told["status"] == "ok"
    await channel.stage.server.until(lambda: nick.lower() in monitored(channel.stage))


async def watch_in_private(channel, model, nick):
    model.will_call("notify_when_online", nick=nick)
    await channel.whisper("alice", "tell me when they are back")
    await channel.stage.server.until(lambda: nick in monitored(channel.stage))


async def visit(stage, nick):
    """Connects, and stays until the bot has finished with its watches for the nick."""
    async with Client(stage.server.port, nick):
        await stage.server.until(lambda: nick.lower() not in monitored(stage))
        await stage.owner.settle()


def notices(channel):
    return [tuple(line.params) for line in channel.sent if line.params and line.params[-1].endswith("online now.")]


async def test_a_watch_fires_once_for_each_asker(channel, stage):
    await watch(channel, "Dave")
    assert "watching for Dave for 7 days" in channel.heard[-1]
    await watch(channel, "dave", "bob")
    await visit(stage, "DAVE")
    await visit(stage, "dave")
    assert sorted(text for _, text in notices(channel)) == ["alice: dave is online now.", "bob: dave is online now."]


async def test_no_watch_for_somebody_who_is_here(channel):
    assert "online right now" in (await channel.use("alice", "notify_when_online", nick="Boss"))["error"]


async def test_five_each_with_list_and_cancel(channel, stage, model):
    await watch_in_private(channel, model, "crush")
    for nick in ("a", "b", "c", "d", "d"):
        await watch(channel, nick)
    assert "already has 5" in (await channel.use("alice", "notify_when_online", nick="e"))["error"]
    assert "no watch" in (await channel.use("bob", "notify_when_online", nick="a", action="cancel"))["error"]
    await channel.use("alice", "notify_when_online", nick="A", action="cancel")
    await stage.server.until(lambda: "a" not in monitored(stage))
    listed = (await channel.use("alice", "notify_when_online", action="list"))["result"]
    assert listed == [f"{nick}, for another 7 days" for nick in "bcd"]


async def test_an_expired_watch_is_deleted(channel, stage):
    await watch(channel, "dave")
    sql(stage, "UPDATE nick_watches SET expires = expires - 7 * 86400")
    await visit(stage, "dave")
    assert (notices(channel), sql(stage, "SELECT * FROM nick_watches")) == ([], [])


async def test_nothing_is_said_where_the_bot_is_off(channel, stage):
    await watch(channel, "dave")
    await channel.set(enabled=False)
    await visit(stage, "dave")
    assert not notices(channel)


async def test_a_private_notice_waits_for_the_one_who_asked(channel, stage, model):
    alice = await channel.person("alice")
    await watch_in_private(channel, model, "dave")
    alice.send("NICK", "alice_away")
    await alice.sync()
    async with Client(stage.server.port, "alice", user="impostor"), Client(stage.server.port, "dave"):
        await stage.server.until(lambda: any(line.command == "WHOIS" for line in channel.sent))
        await stage.owner.settle()
    assert not notices(channel)
    alice.send("NICK", "alice")
    await alice.sync()
    await visit(stage, "dave")
    assert notices(channel) == [("alice", "dave is online now.")]


async def test_a_watch_survives_a_reload_and_a_reconnect(channel, stage):
    await watch(channel, "dave")
    await stage.command("reload LLM")
    await stage.server.until(lambda: "dave" in monitored(stage))
    before = stage.server.network.member(BOT)
    stage.owner.say(BOT, "@load Network")
    stage.owner.say(BOT, "@network reconnect")
    await stage.server.until(lambda: stage.server.network.member(BOT) is not before)
    async with Client(stage.server.port, "dave"):
        await stage.server.until(lambda: notices(channel))
    await stage.command("unload Network")
    assert notices(channel) == [(channel.name, "alice: dave is online now.")]
