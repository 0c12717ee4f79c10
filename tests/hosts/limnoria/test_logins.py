"""A login to one of Limnoria's users ends with the person who made it, even if the next has the same hostmask."""

from contextlib import asynccontextmanager

import pytest

from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, PASSWORD, Stage, private

ROOM = "#stage"
# A plugin that spares a test the minute after which a login lapses.
HURRY = """
from supybot import callbacks
from chinwag.hosts.limnoria.access import logins

logins.UNMONITORED_SECONDS = 0

class Hurry(callbacks.Plugin):
    pass

Class = Hurry
"""


@pytest.fixture(scope="module")
async def own(tmp_path_factory):
    """A bot of this module's own. The account `chief` is linked to its owner."""
    async with Stage.open(tmp_path_factory.mktemp("logins"), {"drivers.minReconnectWait": 1}) as stage:
        stage.server.network.passwords.update(chief=PASSWORD, mallory=PASSWORD)
        await stage.command("nickauth nick add owner chief")
        await stage.command("defaultcapability add -llm.code")
        yield stage


@asynccontextmanager
async def visitor(stage, account="", room=ROOM):
    """Every visitor has the same hostmask, as on a web gateway."""
    async with Client(stage.server.port, account or "first", user="web", password=account and PASSWORD) as client:
        client.send("NICK", "guest")
        await client.sync()
        if room:
            await client.join(room)
        yield client


async def is_owner(client):
    """Asks one of Limnoria's commands and one of ours, which must agree."""
    stock = "owner capability" not in (await private(client, "@config plugins.LLM.adminToken"))[0]
    ours = any("llm.code" not in reply for reply in await private(client, "@code"))  # A refusal is said only once.
    assert stock == ours
    return stock


async def identify(stage, client):
    password = (stage.home / "owner-password").read_text().strip()
    await private(client, f"@identify owner {password}")
    assert await is_owner(client)


@pytest.mark.parametrize("room", [ROOM, ""])
@pytest.mark.parametrize("next_account", ["mallory", ""])
async def test_the_next_visitor_does_not_inherit_an_accounts_rights(own, room, next_account):
    async with visitor(own, "chief", room) as chief:
        assert await is_owner(chief)
    async with visitor(own, next_account, room) as stranger:
        assert not await is_owner(stranger)


@pytest.mark.parametrize("account", ["mallory", ""])
async def test_rights_end_with_the_login_to_the_network_and_return_with_it(own, account):
    async with visitor(own, "chief", room="") as chief:
        assert await is_owner(chief)
        own.server.network.member("guest").account = account
        assert not await is_owner(chief)
        own.server.network.member("guest").account = "chief"
        assert await is_owner(chief)


async def test_a_replayed_line_of_the_owners_gives_nobody_rights(own):
    async with visitor(own) as stranger:
        assert not await is_owner(stranger)
        line = f"@batch=h;account=chief :{own.server.network.member('guest').mask} PRIVMSG {ROOM} :hi"
        own.server.inject(BOT, f":irc BATCH +h chathistory {ROOM}", line, ":irc BATCH -h")
        assert not await is_owner(stranger)


@pytest.mark.parametrize("room", [ROOM, ""])
async def test_a_login_by_password_ends_with_a_quit(own, room):
    async with visitor(own, room=room) as owner:
        await identify(own, owner)
    async with visitor(own, room=room) as stranger:
        assert not await is_owner(stranger)


async def test_a_login_by_password_stays_behind_with_no_nick(own):
    async with visitor(own) as owner:
        await identify(own, owner)
        owner.send("NICK", "renamed")
        await owner.sync()
        async with visitor(own) as stranger:
            assert not await is_owner(stranger)


async def test_a_login_by_password_lasts_while_its_maker_does(own):
    async with visitor(own) as owner:
        await identify(own, owner)
        member = own.server.network.member("guest")
        member.account = "mallory"
        own.server.inject(BOT, f":{member.mask} ACCOUNT mallory")
        owner.say(ROOM, "two\nlines")
        await owner.join("#elsewhere")
        await own.command("reload LLM")
        assert await is_owner(owner)


async def test_a_login_by_password_ends_when_the_bot_reconnects(own):
    async with visitor(own) as owner:
        await identify(own, owner)
        own.server.drop(BOT)
        await own.server.until(lambda: not own.server.network.member(BOT))
    await own.server.until_joined(BOT, ROOM)
    async with visitor(own) as stranger:
        assert not await is_owner(stranger)


async def test_a_turn_that_is_under_way_does_not_gain_the_next_visitors_rights(own):
    await own.command(f"config channel {ROOM} plugins.LLM.bridgeEnabled True")
    await own.command("load Utilities")
    await own.command("defaultcapability add -echo")
    own.model.pause()
    own.model.will_call("run_limnoria_command", plugin="Utilities", command="echo", args="let in")
    async with visitor(own, "mallory") as stranger:
        stranger.say(ROOM, f"{BOT}: run the command echo with the text let in")
    async with visitor(own, "chief") as chief:
        chief.say(BOT, "@whoami")
        await chief.expect(lambda line: line.params[-1] == "owner")
        own.model.resume()
        await chief.settle()
    assert "capability" in str(own.model.requests[-1].results)


async def test_without_monitor_an_unseen_guests_login_lapses_and_one_in_a_channel_does_not(tmp_path):
    (tmp_path / "plugins/Hurry").mkdir(parents=True)
    (tmp_path / "plugins/Hurry/__init__.py").write_text(HURRY)
    async with Stage.open(tmp_path, without=["MONITOR"]) as stage:
        await stage.command("defaultcapability add -llm.code")
        async with visitor(stage, room="") as owner:
            await identify(stage, owner)
        assert "succeeded" in await stage.command("load Hurry")
        async with visitor(stage, room="") as stranger:
            assert "owner capability" in (await private(stranger, "@config plugins.LLM.adminToken"))[0]
        async with visitor(stage) as owner:
            await identify(stage, owner)
