"""Who gets a line that has waited, in which order lines go, and what a disconnect or a stop does to them."""

import asyncio
import signal
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from aiohttp.test_utils import unused_port

from chinwag.runtime.dispatch.congestion import BUSY
from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, OWNER, PASSWORD, Channel, Stage, private

SETTINGS = {"drivers.minReconnectWait": 1, "botLoopReplyLimit": 0, "enforceRateLimits": False}
TWENTY_LINES = "\n".join(f"line {number}" for number in range(20))


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    async with Stage.open(tmp_path_factory.mktemp("home"), SETTINGS) as stage:
        yield stage


@pytest.fixture
async def model(stage):
    stage.model.reset()
    yield stage.model
    stage.model.resume()


@pytest.fixture
async def room(stage, model):
    async with stage.channel(f"#room{next(stage.server.network.ids)}") as room:
        yield room
        model.resume()


@pytest.fixture
async def connect(stage):
    """Connects somebody through one gateway, and so with the same `user@host` as everybody else."""
    async with AsyncExitStack() as stack:

        async def connect(nick, account=False, channel=None):
            stage.server.network.passwords[nick] = PASSWORD
            client = Client(stage.server.port, nick, user="web", password=PASSWORD if account else "")
            await stack.enter_async_context(client)
            if channel:
                await client.join(channel.name)
            return client

        yield connect


def got(client):
    """What the bot has said to them in private."""
    lines = (line for line in client.received if line.command in ("PRIVMSG", "NOTICE") and line.params[0][0] != "#")
    return [line.params[1] for line in lines if not line.params[1].startswith("\x01")]


async def rename(client, nick):
    client.send("NICK", nick)
    await client.sync()


async def leave(stage, client):
    client.send("QUIT")
    await stage.server.until(lambda: not stage.server.network.member(client.nick))


async def settle(stage, *clients):
    await stage.owner.settle()
    for client in clients:
        await client.sync()


async def ask_and_pause(model, client):
    model.pause()
    model.will_say("The secret.")
    client.say(BOT, "what is my secret?")
    await model.until_asked()


@asynccontextmanager
async def held_queue(stage):
    """The bot sends no reply until the block ends, since its bucket is empty and takes an hour to fill."""
    await stage.command("config plugins.LLM.sendBurst 1")
    stage.owner.say(BOT, "@config plugins.LLM.sendInterval 3600")
    await stage.owner.expect(lambda line: "succeeded" in line.params[-1])
    try:
        yield
    finally:
        await stage.command("config plugins.LLM.sendInterval 0")
        await stage.command("config plugins.LLM.sendBurst 5")


async def read_by_the_bot(stage, client):
    """Waits until the bot has read all that the client has said, without needing a turn in its queue."""
    await client.sync()
    token = f"read{next(stage.server.network.ids)}"
    stage.server.inject(BOT, f"PING :{token}")
    await stage.server.until(lambda: any(line.params == [token] for line in stage.server.received))


@pytest.mark.parametrize("in_channel", [True, False])
@pytest.mark.parametrize("departure", ["quits", "renames"])
async def test_another_account_with_the_same_mask_does_not_get_the_answer(
    stage, room, model, connect, in_channel, departure
):
    channel = room if in_channel else None
    ann, mallory = await connect("ann", True, channel), await connect("mallory", True, channel)
    await ask_and_pause(model, ann)
    await (leave(stage, ann) if departure == "quits" else rename(ann, "ann_away"))
    await rename(mallory, "ann")
    model.resume()
    await settle(stage, mallory)
    assert got(mallory) == []
    if in_channel and departure == "renames":
        await ann.sync()
        assert got(ann) == ["The secret."]
    else:
        await stage.bot.until_it_prints("Dropped 1 line for ann: the asker no longer holds the nick.")


async def test_a_quit_ends_it_for_somebody_without_an_account(stage, room, model, connect):
    ann = await connect("ann", channel=room)
    await ask_and_pause(model, ann)
    await leave(stage, ann)
    mallory = await connect("ann", channel=room)
    model.resume()
    await settle(stage, mallory)
    assert got(mallory) == []


async def test_leaving_the_channel_hides_no_quit(stage, room, model, connect):
    ann, mallory = await connect("ann", channel=room), await connect("mallory", True)
    await ask_and_pause(model, ann)
    await rename(ann, "anna")
    ann.send("PART", room.name)
    await leave(stage, ann)
    await rename(mallory, "anna")
    await mallory.join(room.name)
    model.resume()
    await settle(stage, mallory)
    assert got(mallory) == []


@pytest.mark.parametrize("account", [True, False])
@pytest.mark.parametrize("in_channel", [True, False])
async def test_the_asker_is_answered_and_only_an_unseen_one_takes_a_whois(stage, room, connect, account, in_channel):
    ann = await connect("ann", account, room if in_channel else None)
    ann.say(BOT, "hello there")
    await ann.settle()
    assert got(ann) == ["OK."]
    assert [line.params for line in room.sent if line.command == "WHOIS"] == ([] if in_channel else [["ann"]])


@pytest.mark.parametrize("in_channel", [True, False])
@pytest.mark.parametrize("asked", ["@privacy export", "@calc 6*7", "@whoami"])
async def test_a_line_that_waits_in_the_queue_is_checked_when_it_leaves(stage, room, connect, asked, in_channel):
    channel = room if in_channel else None
    ann, mallory = await connect("ann", True, channel), await connect("mallory", True, channel)
    async with held_queue(stage):
        ann.say(BOT, asked)
        await read_by_the_bot(stage, ann)
        await asyncio.sleep(0.2)  # Past the instant for which her own line shows that she holds the nick.
        await rename(ann, "ann_away")
        await rename(mallory, "ann")
    await settle(stage, ann, mallory)
    assert got(mallory) == []
    assert bool(got(ann)) == in_channel


async def test_an_exports_link_follows_the_asker_and_not_the_nick(stage, room, connect):
    address = f"127.0.0.1:{unused_port()}"
    await room.set_globally("httpUrlBase", f"http://{address}/llm")
    await room.set_globally("httpListen", address)
    ann, mallory = await connect("ann", True, room), await connect("mallory", True, room)
    await private(ann, "remember me")
    async with held_queue(stage):
        ann.say(room.name, "@privacy export")
        await read_by_the_bot(stage, ann)
        await rename(ann, "ann_away")
        await rename(mallory, "ann")
    await settle(stage, ann, mallory)
    assert address in " ".join(got(ann))
    assert got(mallory) == []
    assert address not in " ".join(room.heard)


async def test_a_late_answer_waits_for_the_account_that_asked(stage, room, model, connect):
    await room.set_globally("timeout", 1)
    await room.set_globally("askExpiry", 4)
    ann, mallory = await connect("ann", True), await connect("mallory", True, room)
    await ask_and_pause(model, ann)
    model.will_say("The secret.")
    await model.until_asked(2)  # The retry.
    await leave(stage, ann)
    await rename(mallory, "ann")
    model.resume()
    await settle(stage, mallory)
    assert got(mallory) == []
    await rename(mallory, "mallory")
    ann = await connect("ann", True, room)
    await ann.settle()
    await settle(stage, ann)
    assert "what is my secret?" in got(ann)[-1]


@pytest.mark.parametrize("signed_on_after", [-60, 60])
async def test_a_later_sign_on_shows_that_the_same_mask_is_somebody_else(stage, room, model, connect, signed_on_after):
    ann, ignored = await connect("ann"), stage.server.network.ignores
    await ask_and_pause(model, ann)
    ignored.add("WHOIS")
    model.resume()
    await stage.server.until(lambda: any(line.command == "WHOIS" for line in room.sent))
    ignored.clear()
    # The server's clock is years from ours. Its time here is 1,000,000,000, and the question came just before.
    stage.server.inject(
        BOT,
        f":micro.test 311 {BOT} ann web 127.0.0.1 * :Ann",
        f"@time=2001-09-09T01:46:40.000Z :micro.test 317 {BOT} ann 0 {10**9 + signed_on_after} :seconds idle, signon",
        f":micro.test 318 {BOT} ann :End of WHOIS",
    )
    await settle(stage, ann)
    assert got(ann) == (["The secret."] if signed_on_after < 0 else [])


@pytest.mark.parametrize("change", ["QUIT :bye", "NICK ann_away", "ACCOUNT mallory"])
async def test_a_change_that_is_read_together_with_the_whois_stops_the_line(stage, room, model, connect, change):
    ann, ignored = await connect("ann", True), stage.server.network.ignores
    await ask_and_pause(model, ann)
    ignored.add("WHOIS")
    model.resume()
    await stage.server.until(lambda: any(line.command == "WHOIS" for line in room.sent))
    ignored.clear()
    await leave(stage, ann)
    mallory = await connect("mallory", True)
    await rename(mallory, "ann")
    packet = [
        f":micro.test 311 {BOT} ann web 127.0.0.1 * :Ann",
        f":micro.test 330 {BOT} ann ann :is logged in as",
        f":micro.test 318 {BOT} ann :End of WHOIS",
        f":ann!web@127.0.0.1 {change}",
    ]
    stage.server.inject(BOT, "\r\n".join(packet))
    await settle(stage, mallory)
    assert got(mallory) == []


async def test_a_reload_keeps_private_lines_for_those_who_asked(stage, room, connect):
    ann, bea, mallory = [await connect(nick, True) for nick in ("ann", "bea", "mallory")]
    async with held_queue(stage):
        for asker in (ann, bea):
            asker.say(BOT, "@whoami")
            await read_by_the_bot(stage, asker)
        stage.owner.say(BOT, "@reload LLM")
        await read_by_the_bot(stage, stage.owner)
        await leave(stage, bea)
        await rename(mallory, "bea")
    await settle(stage, ann, mallory)
    assert (len(got(ann)), got(mallory)) == (1, [])


async def long_answer(stage, room, model):
    await room.set(multilineMaxLines=20)
    await room.set_globally("sendBurst", 1)
    await room.set_globally("sendInterval", 0.1)
    model.will_say(TWENTY_LINES)
    stage.owner.say(room.name, f"{BOT}: go on")
    await stage.server.until(lambda: room.heard)


async def test_after_a_disconnect_answers_reach_the_channel_and_only_the_same_people(stage, room, model, connect):
    ann, bea, mallory = [await connect(nick, True, room) for nick in ("ann", "bea", "mallory")]
    await long_answer(stage, room, model)
    model.pause()
    ann.say(BOT, "mine?")
    bea.say(BOT, "and mine?")
    mallory.say(room.name, f"{BOT}: ours?")
    await model.until_asked(4)
    stage.server.drop(BOT)
    await stage.server.until(lambda: not stage.server.network.member(BOT))
    await leave(stage, bea)
    await rename(mallory, "bea")
    model.resume()
    await stage.server.until(lambda: "mallory: OK." in room.heard)
    await settle(stage, ann, mallory)
    assert {line.removeprefix(f"{OWNER}: ") for line in room.heard} == {*TWENTY_LINES.splitlines(), "mallory: OK."}
    assert (got(ann), got(mallory)) == (["OK."], [])


async def test_a_reply_that_has_gone_stale_by_the_reconnect_is_dropped_and_logged(stage, room, model):
    async def keep_for(seconds):
        await stage.command(
            f'debug exec "import chinwag.hosts.limnoria.sending.queue as queue; queue.FRESH_SECONDS = {seconds}"'
        )

    await stage.command("load Debug")
    await keep_for(0)
    model.pause()
    stage.owner.say(room.name, f"{BOT}: still there?")
    await model.until_asked()
    stage.server.drop(BOT)
    await stage.server.until(lambda: not stage.server.network.member(BOT))
    model.resume()
    await stage.bot.until_it_prints(f"Dropped 1 line for {room.name}: the bot was not back in time.")
    await stage.server.until_joined(BOT, room.name)
    await keep_for(300)
    await stage.command("unload Debug")
    assert room.heard == []


async def test_ai_off_withdraws_the_models_lines(stage, room, model):
    await long_answer(stage, room, model)
    await room.say(OWNER, "@ai off")
    assert "AI is off" in room.heard[-1]
    assert len(room.heard) < 20
    assert f"for {room.name}: AI was turned off." in stage.bot.output


async def test_a_command_overtakes_a_models_lines(stage, room, model):
    await long_answer(stage, room, model)
    await room.say(OWNER, "@calc 6*7")
    assert room.heard.index(f"{OWNER}: 42") < 19
    assert len(room.heard) == 21


async def test_a_crowd_is_answered_only_while_the_queue_is_short_and_a_stop_tells_those_who_wait(tmp_path):
    async with Stage.open(tmp_path, SETTINGS) as stage, AsyncExitStack() as stack:
        room = Channel(stage, "#stage", stack)
        people = [await room.person(f"asker{number}") for number in range(8)]
        await stage.command("config plugins.LLM.sendInterval 3")
        stage.model.will_say(*["one\ntwo\nthree"] * 16)
        for person in people * 2:
            person.say(room.name, f"{BOT}: tell me")
        await stage.server.until(lambda: any(BUSY in line for line in room.heard))
        assert len(stage.model.requests) <= 6
        assert await stage.bot.stop() == 0
        assert any(line.startswith("asker") and "I was stopped before I could finish" in line for line in room.heard)
        assert "for #stage: the bot is stopping." in stage.bot.output


@pytest.mark.parametrize("stop", ["SIGTERM", "quit", "unload"])
async def test_at_a_stop_a_short_queue_is_sent_and_an_unfinished_answer_is_owned_up_to(tmp_path, stop):
    async with Stage.open(tmp_path, SETTINGS | {"sendBurst": 1, "multilineMaxLines": 10}) as stage:
        model, owner = stage.model, stage.owner
        await owner.join("#stage")
        for name in ("Chat", "Words", "When", "Webhook") if stop == "unload" else ():
            await stage.command(f"unload {name}")
        await stage.command("config plugins.LLM.sendInterval 0.1")
        async with Client(stage.server.port, "ann") as ann:
            await ask_and_pause(model, ann)
            for _ in range(5):
                owner.say("#stage", "@ping")
            await read_by_the_bot(stage, owner)
            if stop == "SIGTERM":
                stage.bot.process.send_signal(signal.SIGTERM)
            elif stop == "unload":
                owner.say("#stage", "@unload LLM")
                await owner.expect(lambda line: line.params[0] == "#stage" and "succeeded" in line.params[-1])
            if stop != "SIGTERM":
                owner.say(BOT, "@quit")
            await stage.server.until(lambda: not stage.server.network.member(BOT))
            await ann.sync()
            assert got(ann) == ["I was stopped before I could answer. Please ask again."]
        model.resume()
        sent = [line.params for line in stage.server.received if line.hostmask.nickname == BOT]
        assert len([params for params in sent if params[:1] == ["#stage"] and "pong" in params[-1]]) == 5
