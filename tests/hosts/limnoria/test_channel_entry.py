"""A channel that refuses the bot for the moment is tried again, and one that it is forwarded to is left."""

import pytest

from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, Stage

SETTINGS = {"drivers.minReconnectWait": 1, "drivers.maxReconnectWait": 2}


@pytest.fixture(scope="module")
async def own(tmp_path_factory):
    async with Stage.open(tmp_path_factory.mktemp("entry"), SETTINGS) as stage:
        yield stage


def refuse(monkeypatch, stage, answers):
    """Has the server meet each JOIN of a channel with the next of its answers, and admit the bot after the last."""
    network, handle = stage.server.network, stage.server.network.handle

    def refusing(member, line):
        channel = line.params[0] if line.command == "JOIN" and member.nick == BOT else ""
        if not answers.get(channel):
            return handle(member, line)
        answer = answers[channel].pop(0)
        if answer.startswith("#"):
            member.reply("470", channel, answer, "Forwarding to another channel")
            line.params[0] = answer
            handle(member, line)
            return member.send_raw(
                f":ann!a@host PRIVMSG {answer} :{BOT}: hello\r\n:ann!a@host PRIVMSG {answer} :@whoami"
            )
        return member.reply(answer, channel, "Cannot join channel")

    monkeypatch.setattr(network, "handle", refusing)


async def test_a_passing_refusal_is_tried_again_and_a_lasting_one_is_not(own, monkeypatch):
    passing = {f"#passing{numeric}": [numeric] * 2 for numeric in ("437", "471", "477", "480")}
    lasting = {f"#lasting{numeric}": [numeric] for numeric in ("473", "474", "475")}
    refuse(monkeypatch, own, lasting | passing)
    for channel in (*lasting, *passing):
        await own.command(f"admin join {channel}")
    for channel in passing:
        await own.server.until_joined(BOT, channel)
    assert not any(map(own.server.network.room, lasting))
    assert "#passing480 on 127-0-0-1 again in 2 s" in own.bot.output


async def test_a_login_ends_the_wait(own, monkeypatch):
    for bound in ("max", "min"):
        await own.command(f"config drivers.{bound}ReconnectWait 3600")
    refuse(monkeypatch, own, {"#members": ["477"]})
    await own.command("admin join #members")
    await own.bot.until_it_prints("#members on 127-0-0-1 again")
    own.server.inject(BOT, f":irc 900 {BOT} * {BOT} :You are now logged in")
    await own.server.until_joined(BOT, "#members")
    assert own.server.network.room("#members")


async def test_it_leaves_a_channel_that_it_was_forwarded_to_without_a_word(own, monkeypatch):
    refuse(monkeypatch, own, {"#full": ["#overflow"]})
    async with Client(own.server.port, "bob") as bob:
        await bob.join("#overflow")
        own.owner.say(BOT, "@admin join #full")
        await bob.expect(lambda line: line.command == "PART")
        await bob.settle()
        assert not [line for line in bob.received if line.command == "PRIVMSG"]
        assert not own.model.requests
        assert "from #full to #overflow" in own.bot.output
        assert "#overflow" not in await own.command("config networks.127-0-0-1.channels")

        await own.command("admin join #overflow")
        await own.server.until_joined(BOT, "#overflow")
        bob.say("#overflow", f"{BOT}: and now?")
        await bob.expect(lambda line: line.params[-1] == "bob: OK.")


async def test_it_stays_where_it_is_meant_to_be(own, monkeypatch):
    refuse(monkeypatch, own, {"#old": ["#stage"]})
    await own.command("admin join #old")
    await own.server.until(lambda: any("ann: OK." in line.params for line in own.server.received))
    assert own.server.network.member(BOT) in own.server.network.room("#stage").members
