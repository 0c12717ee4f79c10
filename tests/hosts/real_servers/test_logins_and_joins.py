"""Logins that end, and joins that are refused or forwarded, on InspIRCd with Anope."""

import pytest
from daemons import Inspircd, until
from residence import CHANNEL, OPERATOR, Residence

from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, OWNER, PASSWORD, private


@pytest.fixture(scope="module")
async def here(program, tmp_path_factory):
    async with Residence.open(Inspircd, program, tmp_path_factory.mktemp("inspircd")) as residence:
        yield residence


async def test_a_forward_is_left_and_a_full_channel_is_tried_again(here):
    operator = here.people[OPERATOR]
    for channel in ("#overflow", "#forwarding", "#full"):
        await operator.join(channel)
    operator.send("MODE", "#forwarding", "+lL", "1", "#overflow")
    operator.send("MODE", "#full", "+l", "1")
    await operator.sync()
    for channel in ("#forwarding", "#full"):
        here.people[OWNER].say(BOT, f"@admin join {channel}")
    await here.until_seen("PART", lambda line: line.params[0] == "#overflow")
    await until(lambda: "Trying to join #full" in here.bot.output)
    operator.send("MODE", "#full", "-l")
    await here.until_seen("JOIN", lambda line: (line.hostmask.nickname, line.params[0]) == (BOT, "#full"))
    assert "from #forwarding to #overflow" in here.bot.output


async def test_the_owners_rights_end_with_the_login(here):
    boss = here.people[OWNER]
    assert await private(boss, "@whoami") == ["owner"]
    boss.say("NickServ", "LOGOUT")
    await boss.expect(lambda line: line.command == "901")
    assert "don't recognize you" in (await private(boss, "@whoami"))[0]
    await boss.__aexit__()

    async with Client(here.daemon.port, OWNER, password=PASSWORD) as boss:
        await boss.join(CHANNEL)
        assert await private(boss, "@whoami") == ["owner"]
    async with Client(here.daemon.port, OWNER) as stranger:
        assert "don't recognize you" in (await private(stranger, "@whoami"))[0]


async def test_a_login_by_password_ends_with_a_quit_that_only_monitor_shows(here):
    password = (here.home / "owner-password").read_text().strip()
    async with Client(here.daemon.port, "guest") as owner:
        await private(owner, f"@identify owner {password}")
        assert await private(owner, "@whoami") == ["owner"]
    async with Client(here.daemon.port, "guest") as stranger:
        assert "don't recognize you" in (await private(stranger, "@whoami"))[0]
