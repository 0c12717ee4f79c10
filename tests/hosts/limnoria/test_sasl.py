"""Which network gets which password, by which mechanism, and what a refusal costs the other networks."""

import base64
import ssl
from contextlib import asynccontextmanager

import pytest
import pyxmpp2_scram
import trustme

from chinwag.testing.bot import BotProcess
from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import BOT, PASSWORD, environment, options, private

FIRST, SECOND = "the-first-password", "the-second-password"


@pytest.fixture
async def start(tmp_path):
    """Runs the bot in the test's home. A server is given as `--server`, under that network's name."""

    @asynccontextmanager
    async def start(server=None, name="first", *more, **variables):
        given = ["--server", server.url, "--network", name, "--channel", "#chan"] if server else []
        async with BotProcess.run(tmp_path, [*given, *options(model), *more], environment(**variables)) as bot:
            yield bot

    async with ScriptedModel() as model:
        yield start


async def account_on(server, bot):
    await bot.unless_it_ends(server.until_joined(BOT, "#chan"))
    return server.network.member(BOT).account


def sent_by_sasl(server):
    return [line.params[0] for line in server.received if line.command == "AUTHENTICATE"]


async def add_second_network(first, second):
    async with Client(first.port, "boss", password=PASSWORD) as owner:
        await private(owner, "@load Network")
        await private(owner, f"@network connect --nossl second 127.0.0.1:{second.port}")
        await private(owner, "@config networks.second.channels #chan")


async def test_a_network_that_is_added_later_gets_neither_the_password_nor_the_owner(start):
    accounts = {BOT: FIRST, "boss": PASSWORD}
    async with Server(passwords=accounts) as first, Server(passwords=accounts) as second:
        async with start(first, "first", "--owner", "boss", CHINWAG_SASL_PASSWORD=FIRST) as bot:
            assert await account_on(first, bot) == BOT
            await add_second_network(first, second)
        async with start(None, "", "--owner", "boss", CHINWAG_SASL_PASSWORD=FIRST) as bot:
            assert (await account_on(first, bot), await account_on(second, bot)) == (BOT, "")
            async with Client(first.port, "boss", password=PASSWORD) as owner:
                assert await private(owner, "@whoami") == ["owner"]
                async with Client(second.port, "boss", password=PASSWORD) as namesake:
                    assert await private(namesake, "@whoami") != ["owner"]
        second.received.clear()
        async with start(second, "second", CHINWAG_SASL_PASSWORD=FIRST) as bot:
            assert await account_on(second, bot) == ""
        assert not sent_by_sasl(second)


async def test_each_network_has_its_own_password_and_a_refusal_stops_no_other(start):
    async with Server(passwords={BOT: FIRST, "boss": PASSWORD}) as first, Server(passwords={BOT: SECOND}) as second:
        async with start(first, "first", "--owner", "boss", CHINWAG_SASL_PASSWORD=FIRST) as bot:
            await account_on(first, bot)
            await add_second_network(first, second)
        async with start(CHINWAG_SASL_PASSWORD=FIRST, CHINWAG_SECOND_SASL_PASSWORD=SECOND) as bot:
            assert (await account_on(first, bot), await account_on(second, bot)) == (BOT, BOT)
        saved = [f"--set=networks.second.sasl.username={BOT}", f"--set=networks.second.sasl.password={SECOND}"]
        async with start(None, "", *saved, CHINWAG_SASL_PASSWORD="a-wrong-password") as bot:
            await bot.until_it_prints("check CHINWAG_SASL_PASSWORD. Trying again in")
            assert await account_on(second, bot) == BOT
            async with Client(second.port, "alice") as alice:
                assert await private(alice, "still there?") == ["OK."]
            assert not first.network.room("#chan").members


async def test_a_password_that_could_be_either_networks_goes_to_neither(start):
    async with Server() as first, Server() as second:
        async with start(first) as bot:
            await account_on(first, bot)
        async with start(second, "second", CHINWAG_SASL_PASSWORD=FIRST) as bot:
            assert (await account_on(first, bot), await account_on(second, bot)) == ("", "")
        assert not sent_by_sasl(first) + sent_by_sasl(second)
        assert "CHINWAG_FIRST_SASL_PASSWORD, CHINWAG_SECOND_SASL_PASSWORD" in bot.output
        first.network.passwords[BOT] = FIRST
        async with start(first, CHINWAG_SASL_PASSWORD=FIRST) as bot:
            assert (await account_on(first, bot), await account_on(second, bot)) == (BOT, "")


def offer(server, mechanism, respond):
    """Makes it the server's only mechanism. `respond` gives each challenge, or None once the client is let in."""
    server.network.capabilities["sasl"] = mechanism
    handle = server.network.handle

    def authenticating(member, line):
        if line.command != "AUTHENTICATE":
            return handle(member, line)
        said = line.params[0]
        challenge = b"" if said == mechanism else respond(member, base64.b64decode(said.removeprefix("+")))
        if challenge is not None:
            return member.send_raw(f"AUTHENTICATE {base64.b64encode(challenge).decode() or '+'}")
        member.account = BOT
        return member.reply("903", "SASL authentication successful")

    server.network.handle = authenticating


async def test_scram_is_used_where_it_is_offered(start):
    scram = pyxmpp2_scram.SCRAMServerAuthenticator("SHA-256", False, lambda _: (FIRST, "plain"))
    steps = [lambda said: scram.start(said), lambda said: scram.response(said)[1], lambda _: None]
    async with Server() as server:
        offer(server, "SCRAM-SHA-256", lambda _, said: steps.pop(0)(said))
        async with start(server, CHINWAG_SASL_PASSWORD=FIRST) as bot:
            assert await account_on(server, bot) == BOT


async def test_external_is_used_with_a_certificate_and_its_lack_is_named(start, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_OPTIONAL
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("bot.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "bot.pem")
    variables = {"SSL_CERT_FILE": str(tmp_path / "ca.pem"), "CHINWAG_SASL_PASSWORD": FIRST}
    async with Server(tls=context) as server:
        offer(server, "EXTERNAL", lambda *_: None)
        async with start(server, **variables) as bot:
            assert await bot.process.wait() == 2
        assert "offers SASL by EXTERNAL, but the bot is set up for SCRAM-SHA-256,PLAIN" in bot.output
        async with start(server, "first", f"--set=networks.first.certfile={tmp_path}/bot.pem", **variables) as bot:
            assert await account_on(server, bot) == BOT
            assert server.network.member(BOT).writer.get_extra_info("peercert")
        assert sent_by_sasl(server) == ["EXTERNAL", "+"]
