"""On real servers: who gets a private answer, and staying under a flood limit that disconnects."""

import asyncio

import pytest
from daemons import Inspircd, Ngircd, until
from residence import CHANNEL, OPERATOR, Residence

from chinwag.testing.stage import BOT, OWNER
from chinwag.text.reply.pacing import Pace


class StrictInspircd(Inspircd):
    """It closes a connection whose commands cost ten seconds more than have passed, instead of slowing it down."""

    def _write(self, name, text):
        super()._write(name, text.replace("<connect ", '<connect fakelag="no" threshold="10" '))


@pytest.fixture(scope="module")
async def residence(program, tmp_path_factory):
    async with Residence.open(StrictInspircd, program, tmp_path_factory.mktemp("home")) as residence:
        yield residence


@pytest.fixture
def here(residence):
    residence.model.reset()
    for client in residence.people.values():
        client.received.clear()
    return residence


def from_the_bot(client):
    return [line.params[1] for line in client.received if line.command == "PRIVMSG" and line.params[0] != CHANNEL]


async def test_no_command_is_counted_as_cheaper_than_the_server_says(here):
    client = await here.connect("counter")
    client.send("COMMANDS")
    await client.expect(lambda line: line.command in ("701", "703"))
    rows = [" ".join(line.params[1:]).split() for line in client.received if line.command in ("700", "702")]
    penalties = {name: int(penalty) for name, *_, penalty in rows}
    assert penalties["LIST"] == 5
    assert {name: penalty for name, penalty in penalties.items() if Pace(5, 1).cost(name) < penalty} == {}


async def test_costly_commands_and_a_burst_of_questions_are_no_flood(here):
    here.model.will_say(*["Here you are."] * 6)
    for nick in ("alice", "bob", "carol"):
        here.people[nick].say(CHANNEL, f"@channels *{nick[0]}*")
    for number, nick in enumerate((OWNER, "alice", "bob", "carol", OPERATOR, "bob")):
        here.people[nick].say(CHANNEL, f"{BOT}: question {number}")

    def thrown_out():
        return any(line.command == "QUIT" for line in here.people[OPERATOR].received)

    def answers():
        return sum("Here you are." in line for line in here.heard())

    await until(lambda: answers() == 6 or thrown_out())
    assert not thrown_out()
    await here.settle()
    assert not thrown_out()
    assert len(here.heard()) >= 9
    assert not [line for line in here.heard() if "in time" in line]


async def test_private_answers_reach_those_who_asked_and_not_those_who_took_their_nicks(here):
    # These share no channel with the bot, which therefore doesn't see them go.
    ann, stays = await here.connect("ann"), await here.connect("stays")
    await here.daemon.register(ann)
    alice, bob, carol = (here.people[nick] for nick in ("alice", "bob", "carol"))
    here.model.pause()
    for asker in (ann, stays, alice):
        asker.say(BOT, "what is my secret?")
    await here.model.until_asked(3)

    ann.send("QUIT")
    await until(lambda: any(line.command == "ERROR" for line in ann.received))
    impostor = await here.connect("ann")  # With the same nick!user@host.
    for client, nick in ((alice, "alice_away"), (bob, "alice")):
        client.send("NICK", nick)
        await client.sync()
    here.model.resume()

    await here.bot.until_it_prints("for ann: the asker no longer holds the nick")
    await carol.settle(BOT)
    for client in (impostor, bob, stays, alice):
        await client.sync()
    assert [from_the_bot(client) for client in (impostor, bob, stays, alice)] == [[], [], ["OK."], ["OK."]]


async def test_without_accounts_or_tags_the_time_of_signing_on_tells_a_newcomer_from_the_asker(program, tmp_path):
    async with Residence.open(Ngircd, program, tmp_path) as here:
        gone, stays = await asyncio.gather(here.connect("gone"), here.connect("stays"))
        here.model.pause()
        for asker in (gone, stays):
            asker.say(BOT, "what is my secret?")
        await here.model.until_asked(2)
        gone.send("QUIT")
        await until(lambda: any(line.command == "ERROR" for line in gone.received))
        await asyncio.sleep(2.5)  # The server gives that time in whole seconds.
        newcomer = await here.connect("gone")  # With the same nick!user@host.
        here.model.resume()
        await here.bot.until_it_prints("for gone: the asker no longer holds the nick")
        await here.settle()
        await asyncio.gather(newcomer.sync(), stays.sync())
        assert (from_the_bot(newcomer), from_the_bot(stays)) == ([], ["OK."])
