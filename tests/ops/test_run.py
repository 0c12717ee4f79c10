import os
import re
import signal
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme

from chinwag.testing.bot import BotProcess
from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import environment, options, private


@pytest.fixture
async def model():
    async with ScriptedModel() as model:
        yield model


@asynccontextmanager
async def joined(server, home, given=(), nick="chinwag", **variables):
    async with BotProcess.run(home, given, environment(**variables)) as bot:
        await bot.unless_it_ends(server.until_joined(nick, "#chan"))
        yield bot
    await server.until(lambda: not server.network.member(nick))


def first_start(server, model, settings=None):
    return ["--server", server.url, "--channel", "#chan", *options(model, settings)]


async def test_options_settings_and_context_outlive_a_clean_stop(tmp_path, model):
    async with Server() as server, Client(server.port, "alice") as alice:
        async with joined(server, tmp_path, first_start(server, model)) as bot:
            await private(alice, "my cat is Biscuit")
            await private(alice, "instruct answer in French")
            login = re.search(r"/msg chinwag (identify owner \w+)", bot.output)[1]
            assert await private(alice, login) == ["The operation succeeded."]
            await private(alice, "config channel #chan plugins.LLM.assistantSystemPrompt Sé breve: 'ya'")
            await private(alice, "config network plugins.LLM.sendBurst 9")
            assert await private(alice, "config nick.alternates zoé") == ["The operation succeeded."]
            assert await private(alice, "config ident zoe.bot") == ["The operation succeeded."]
            assert await bot.stop() == 0
            assert not re.search("Traceback|ERROR", bot.output)
        assert server.received[-1].command == "QUIT"

        for _ in range(2):  # A value that nothing reads must survive being saved again.
            async with joined(server, tmp_path):
                pass
        async with joined(server, tmp_path) as bot:
            await private(alice, "what is my cat called?")
            assert re.search("Biscuit.*French", model.requests[1].text, re.DOTALL)
            assert await private(alice, "config network plugins.LLM.sendBurst") == ["9"]
            assert await private(alice, "config channel #chan plugins.LLM.assistantSystemPrompt") == ["Sé breve: 'ya'"]
            assert login not in bot.output
    assert login.endswith((tmp_path / "owner-password").read_text().strip())
    assert [file for file in tmp_path.rglob("*") if file.stat().st_mode & 0o077] == []


async def test_a_restart_with_the_channel_option_keeps_a_channel_joined_on_irc(tmp_path, model):
    async with Server(passwords={"boss": "pw"}) as server, Client(server.port, "boss", password="pw") as boss:
        given = [*first_start(server, model), "--owner", "boss"]
        async with joined(server, tmp_path, [*given, "--channel", "#Old"]):
            await private(boss, "admin join #invited sesame")
            await server.until_joined("chinwag", "#invited")
        server.received.clear()
        async with joined(server, tmp_path, given):
            await server.until_joined("chinwag", "#invited")
        ((channels, key),) = (line.params for line in server.received if line.command == "JOIN")
        assert channels.startswith("#invited,")
        assert (set(channels.split(",")), key) == ({"#invited", "#chan", "#Old"}, "sesame")


async def test_it_reconnects_and_stops_while_a_model_is_slow(tmp_path, model):
    async with Server() as server, Client(server.port, "alice") as alice:
        async with joined(server, tmp_path, first_start(server, model, {"drivers.minReconnectWait": 0.2})) as bot:
            server.drop("chinwag")
            await server.until(lambda: not server.network.member("chinwag"))
            await server.until_joined("chinwag", "#chan")
            assert await private(alice, "back?") == ["OK."]
            model.pause()
            alice.say("chinwag", "slow")
            await model.until_asked(2)
            assert await bot.stop() == 0
            assert "Traceback" not in bot.output


async def test_sighup_applies_an_edited_configuration(tmp_path, model):
    async with Server() as server, Client(server.port, "alice") as alice:
        async with joined(server, tmp_path, first_start(server, model)) as bot:
            file = tmp_path / "chinwag.conf"
            file.write_text(file.read_text().replace("assistantModel: scripted", "assistantModel: edited"))
            os.kill(bot.process.pid, signal.SIGHUP)
            await bot.until_it_prints("Reloaded the configuration")
            await private(alice, "hi")
            assert model.requests[0].model == "edited"


async def test_a_second_bot_in_one_home_is_refused(tmp_path, model):
    async with Server() as server, joined(server, tmp_path, first_start(server, model)):
        async with BotProcess.run(tmp_path, [], environment()) as second:
            assert await second.process.wait() == 1
        assert "already running" in second.output


async def test_sasl_uses_the_environment_and_saves_no_password(tmp_path, model):
    async with Server(passwords={"wag": "sasl-only-password"}) as server:
        given = [*first_start(server, model, {"log.level": "DEBUG"}), "--nick", "wag"]
        async with joined(server, tmp_path, given, "wag", CHINWAG_SASL_PASSWORD="sasl-only-password"):
            assert server.network.member("wag").account == "wag"
        async with joined(server, tmp_path, nick="wag"):
            assert not server.network.member("wag").account
    (sent,) = (
        line.params[0] for line in server.received if line.command == "AUTHENTICATE" and line.params[0] != "PLAIN"
    )
    saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"sasl-only-password" not in saved
    assert sent.encode() not in saved


@pytest.mark.parametrize(("without", "advice", "status"), [((), "check", 2), (("sasl",), "unset", 1)])
async def test_a_login_that_fails_stops_the_bot_before_it_joins(tmp_path, model, without, advice, status):
    async with Server(without=without) as server:
        async with BotProcess.run(
            tmp_path, first_start(server, model), environment(CHINWAG_SASL_PASSWORD="wrong")
        ) as bot:
            assert await bot.process.wait() == status
        assert bot.output.endswith(f"{advice} CHINWAG_SASL_PASSWORD.\n")
        assert "JOIN" not in [line.command for line in server.received]


@pytest.mark.parametrize(("name", "trusted"), [("127.0.0.1", True), ("127.0.0.1", False), ("other.test", True)])
async def test_tls_is_verified(tmp_path, model, name, trusted):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    variables = environment(SSL_CERT_FILE=str(tmp_path / "ca.pem"))
    async with Server(tls=context) as server, BotProcess.run(tmp_path, first_start(server, model), variables) as bot:
        good = trusted and name == "127.0.0.1"
        await bot.until_it_prints("Join to #chan" if good else "Reconnecting")
        assert bool(server.received) == good
        assert ("certificate" in bot.output.lower()) != good
        assert await bot.stop() == 0
