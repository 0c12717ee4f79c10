"""Stored lines reach their owners through the real bot, once and in order."""

import asyncio
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from chinwag.hosts.limnoria.launch.options import ServerAddress
from chinwag.infra.store.jobs import Owner, add
from chinwag.infra.store.sqlite import Sqlite
from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, OWNER, PASSWORD, Stage


class Depot:
    """A bot of its own, whose database the test writes to."""

    def __init__(self, stage):
        self.stage, self.server, self.file = stage, stage.server, stage.home / "data" / "chinwag.db"

    async def store(self, place, *texts, nick="ann", userhost="ann@127.0.0.1", account="", due=None):
        person = f"${account}" if account else f"{nick}!{userhost}"
        owner = Owner(ServerAddress.parse(self.server.url).network, place, person, nick, userhost, account, "")
        database, now = Sqlite(self.file), time.time()
        await database.run(lambda db: [add(db, "say", owner, now, now, {"text": text, "due": due}) for text in texts])
        database.close()

    async def send(self, place, *texts, **owner):
        """Stores the lines, and waits until the bot has done what it can."""
        await self.store(place, *texts, **owner)
        await self.stage.owner.settle(BOT)

    async def wake(self):
        self.server.inject(BOT, f":micro.test 366 {BOT} #stage :End of NAMES")

    def written(self, word):
        """What the bot has written to the server, whether or not that passed it on."""
        return [line.params for line in self.server.received if line.command == "PRIVMSG" and word in line.params[1]]

    @property
    def left(self):
        with closing(sqlite3.connect(self.file)) as db:
            return db.execute("SELECT count(*) FROM jobs").fetchone()[0]

    async def joined(self, name):
        await self.stage.owner.join(name)
        await self.stage.command(f"admin join {name}")
        await self.server.until_joined(BOT, name)


def got(client, word):
    return [line.params[1] for line in client.received if line.command == "PRIVMSG" and word in line.params[1]]


async def until_got(client, word):
    if not got(client, word):
        await client.expect(lambda line: line.command == "PRIVMSG" and word in line.params[1])
    await client.settle(BOT)


@pytest.fixture(scope="module", params=[(), ("labeled-response", "echo-message")], ids=["labels", "no-labels"])
async def depot(request, tmp_path_factory):
    settings = {"drivers.minReconnectWait": 1, "plugins.Channel.alwaysRejoin": False}
    async with Stage.open(tmp_path_factory.mktemp("depot"), settings, request.param) as stage:
        await stage.owner.join("#stage")
        yield Depot(stage)


async def test_lines_wait_for_their_channel_and_keep_their_order(depot):
    await depot.send("#later", "later one\r\n\ntwo", due=time.time() - 7200)
    await depot.send("#later", *(f"later {number}" for number in range(20)))
    assert depot.left == 21
    await depot.joined("#later")
    await until_got(depot.stage.owner, "later 19")
    assert got(depot.stage.owner, "later ") == [
        "ann: (2 hours late) later one two",
        *(f"ann: later {number}" for number in range(20)),
    ]
    assert not depot.left


async def test_lines_wait_while_a_channel_is_moderated(depot):
    owner = depot.stage.owner
    await depot.joined("#hush")
    owner.send("MODE", "#hush", "+m")
    await depot.send("#hush", "hush 1", "hush 2")
    assert (got(owner, "hush "), depot.left) == ([], 2)
    owner.send("MODE", "#hush", "-m")
    await until_got(owner, "hush 2")
    assert got(owner, "hush ") == ["ann: hush 1", "ann: hush 2"]


async def test_a_new_line_does_not_overtake_one_that_waits(depot):
    await depot.joined("#queue")
    modes = depot.server.network.room("#queue").modes
    modes.add("m")
    await depot.send("#queue", "queue 1")
    modes.clear()  # The bot is not told.
    await depot.send("#queue", "queue 2")
    assert got(depot.stage.owner, "queue ") == ["ann: queue 1", "ann: queue 2"]


async def test_a_line_waits_out_a_kick(depot):
    await depot.joined("#kick")
    depot.stage.owner.send("KICK", "#kick", BOT)
    await depot.stage.owner.sync()
    await depot.send("#kick", "kicked")
    assert depot.left == 1
    await depot.joined("#kick")
    await until_got(depot.stage.owner, "kicked")
    assert got(depot.stage.owner, "kicked") == ["ann: kicked"]


async def test_a_private_line_waits_for_its_owner_and_not_for_their_nick(depot):
    await depot.send("", "secret")
    async with Client(depot.server.port, "ann", user="stranger") as stranger:
        await stranger.join("#stage")
        await depot.send("", "secret too")
    assert not depot.written("secret")
    async with Client(depot.server.port, "ann") as ann:
        await ann.join("#stage")
        await until_got(ann, "secret too")
        assert got(ann, "secret") == ["secret", "secret too"]


async def test_a_private_line_does_not_go_to_an_account_that_has_its_owners_mask(depot):
    depot.server.network.passwords["mallory"] = PASSWORD
    async with Client(depot.server.port, "mallory", user="web", password=PASSWORD) as mallory:
        mallory.send("NICK", "guest")
        await mallory.join("#stage")
        await depot.send("", "for the guest", nick="guest", userhost="web@127.0.0.1")
    assert not depot.written("for the guest")
    async with Client(depot.server.port, "guest", user="web") as guest:
        await guest.join("#stage")
        await until_got(guest, "for the guest")


async def test_a_reminder_goes_before_a_models_lines(depot):
    stage = depot.stage
    async with stage.channel("#long") as room:
        await room.set(multilineMaxLines=30)
        await room.set_globally("sendBurst", 1)
        await room.set_globally("sendInterval", 0.1)
        stage.model.will_say("\n".join(f"line {number}" for number in range(30)))
        stage.owner.say(room.name, f"{BOT}: go on")
        await depot.server.until(lambda: room.heard)
        await depot.store(room.name, "tea")
        await depot.wake()
        await until_got(stage.owner, "line 29")
        assert room.heard.index("ann: tea") < room.heard.index("line 29")


async def test_a_private_line_follows_an_account_to_another_nick(depot):
    depot.server.network.passwords["bea"] = PASSWORD
    async with Client(depot.server.port, "bea") as stranger:
        await stranger.join("#stage")
        await depot.send("", "for bea", nick="bea", userhost="bea@127.0.0.1", account="bea")
    async with Client(depot.server.port, "bea", password=PASSWORD) as bea:
        bea.send("NICK", "bea_away")
        await bea.join("#stage")
        await until_got(bea, "for bea")
    assert depot.written("for bea") == [["bea_away", "for bea"]]


async def test_a_line_written_to_a_dead_connection_is_sent_again(depot):
    ignored = depot.server.network.ignores
    ignored |= {"PRIVMSG", "PING"}
    await depot.store("#stage", "void")
    await depot.wake()
    await depot.server.until(lambda: depot.written("void"))
    depot.server.drop(BOT)
    await depot.server.until(lambda: not depot.server.network.member(BOT))
    ignored.clear()
    await until_got(depot.stage.owner, "void")
    assert (got(depot.stage.owner, "void"), depot.left) == (["ann: void"], 0)


def answer(sent, accepted):
    """The server's answer to the last line that the bot sent: a message with a label, or else the PING after one."""
    refusal = f":micro.test 404 {BOT} #stage :Cannot send to channel"
    if sent.command == "PING":
        pong = f":micro.test PONG micro.test :{sent.params[0]}"
        return [pong] if accepted else [refusal, pong]
    return [f"@label={sent.tags['label']} {':micro.test ACK' if accepted else refusal}"]


@pytest.mark.parametrize(
    ("stop", "accepted"), [("unload", True), ("reload", True), ("reload", False), ("SIGTERM", True), ("SIGTERM", False)]
)
async def test_a_stop_waits_for_the_servers_answer_and_repeats_only_what_it_refuses(depot, stop, accepted):
    """The server keeps its answer back, so that the stop always falls between the send and the receipt."""
    stage, server, ignored = depot.stage, depot.server, depot.server.network.ignores
    plugins = [name for name in ("Chat", "Words", "When", "Webhook") if name in await stage.command("list")]
    for name in plugins if stop == "unload" else ():
        await stage.command(f"unload {name}")
    ignored |= {"PRIVMSG", "PING"}
    word = f"{stop} {accepted}"
    await depot.store("#stage", f"{word} first", f"{word} second")
    await depot.wake()
    await server.until(lambda: depot.written(f"{word} first"))
    if "labeled-response" not in server.network.capabilities:
        await server.until(lambda: server.received[-1].command == "PING")
    sent = server.received[-1]
    ignored.clear()
    if stop == "SIGTERM":
        stage.bot.process.send_signal(signal.SIGTERM)
        await asyncio.sleep(0.2)  # Nothing shows that the signal has arrived.
    else:
        stage.owner.say(BOT, f"@{stop} LLM")
        await stage.owner.sync()
    server.inject(BOT, *answer(sent, accepted))
    if stop == "SIGTERM":
        await stage.restart()
    else:
        await stage.owner.expect(lambda line: line.params[0] == OWNER and "succeeded" in line.params[-1])
    if stop == "unload":
        stage.owner.say(BOT, "@load LLM")
    await until_got(stage.owner, f"{word} second")
    repeats = [] if accepted else [f"ann: {word} first"]
    assert [text for _, text in depot.written(word)] == [f"ann: {word} first", *repeats, f"ann: {word} second"]
    assert not depot.left
