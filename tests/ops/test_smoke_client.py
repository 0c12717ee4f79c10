"""The client of `chinwag smoke`, on a real socket. Most tests play the bot, to decide what it says and when."""

import asyncio
import hashlib
import socket
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme
from click.testing import CliRunner

from chinwag.app.catalogue import COMMANDS
from chinwag.app.home import Home
from chinwag.core.line import Line, Person, Place, Room
from chinwag.hosts.limnoria.config.saved import Saved
from chinwag.ops.cli import main
from chinwag.ops.smoke import plan
from chinwag.ops.smoke.trial import Rests
from chinwag.runtime.api.feature import Example, NotRun
from chinwag.runtime.dispatch.rate_limits import COMMAND, RateLimits
from chinwag.testing.client import Client
from chinwag.testing.server import Server
from chinwag.text.conversation.bot_loops import LoopGuard, LoopVerdict


def configure(home, port, **more):
    entries = {"networks": "net", "networks.net.servers": f"127.0.0.1:{port}", "networks.net.ssl": False}
    entries |= {"networks.net.channels": "#one", "nick": "wag", **more}
    (home / "chinwag.conf").write_text("".join(f"supybot.{name}: {value}\n" for name, value in entries.items()))


async def smoke(home, *arguments, password=None):
    call = ["smoke", "--home", str(home), *arguments]
    variables = {plan.PASSWORD_VARIABLE: password}
    result = await asyncio.to_thread(CliRunner().invoke, main, call, env=variables, catch_exceptions=False)
    return result.exit_code, result.output


@asynccontextmanager
async def parrot(server, *channels, answer=lambda bot, target, text: bot.say(target, f"heard {text}"), tls=None):
    async with Client(server.port, "wag", tls=tls) as bot:
        for channel in channels or ["#one"]:
            await bot.join(channel)
        bot.on_line = lambda line: line.command == "PRIVMSG" and answer(bot, *line.params)
        yield bot


def spoken(server):
    return [(line.hostmask.nickname, *line.params) for line in server.received if line.command == "PRIVMSG"]


def test_every_command_has_an_example_or_a_reason_for_none():
    assert [command.name for command in COMMANDS if not isinstance(command.smoke, Example | NotRun)] == []
    for_admins = [command for command in COMMANDS if command.capability in ("owner", "admin")]
    assert [command.name for command in for_admins if isinstance(command.smoke, Example)] == []


async def test_it_tries_the_real_bot_from_its_saved_configuration(stage):
    status, output = await smoke(stage.home, "--channel=#STAGE", "--command=calc 1+1", "--strict")
    assert (status, output.splitlines()[1:3]) == (0, ["<chinwagTest> @calc 1+1", "<chinwag> chinwagTest: 2"])


async def test_every_network_and_channel_gets_its_own_prefix_nick_and_key(tmp_path):
    async with Server() as first, Server() as second, parrot(first, "#one", "#t.wo"), parrot(second, "#far"):
        settings = {
            "networks": "net other",
            "networks.net.channels": "#one #t.wo",
            "networks.net.channels.key.#t\\.wo": "sesame",
            "networks.net.password": "hunter2",
            "reply.whenAddressedBy.chars.#t\\.wo": "!.",
            "reply.whenAddressedBy.chars.\\:other": "",
            "nick": "elsewhere",
            "networks.net.nick": "wag",
            "networks.other.nick": "wag",
            "networks.other.servers": f"127.0.0.1:{second.port}",
            "networks.other.ssl": False,
            "networks.other.channels": "#far",
        }
        configure(tmp_path, first.port, **settings)
        status, output = await smoke(tmp_path, "--command=calc é", "--verbose")
        assert status == 0
        assert [said[1:] for said in spoken(first) + spoken(second) if said[0] == "wagTest"] == [
            ("#one", "@calc é"),
            ("#t.wo", "!calc é"),
            ("#far", "wag: calc é"),
        ]
        sent = [(line.command, *line.params) for line in first.received]
        assert {("PASS", "hunter2"), ("JOIN", "#t.wo", "sesame")} <= set(sent)
        assert ">> PRIVMSG #one :@calc é" in output and "001 wagTest" in output
        assert "hunter2" not in output and "sesame" not in output

        first.received.clear()
        assert (await smoke(tmp_path, "--command=calc 1", "--server=OTHER"))[0] == 0
        assert (await smoke(tmp_path, "--command=calc 1", "--channel=far"))[0] == 0
        assert (await smoke(tmp_path, "--dry-run"))[0] == 0
        assert not first.received
    assert [file.name for file in tmp_path.iterdir()] == ["chinwag.conf"]


async def test_one_command_is_in_flight_until_its_reply_has_ended(tmp_path):
    async def trickle(bot):
        for text in ("one", "two", "three"):
            bot.say("#one", text)
            await bot.sync()

    def answer(bot, target, text):
        if text.startswith("@define"):
            tasks.append(asyncio.create_task(trickle(bot)))
        else:
            bot.say("wagTest", "2")

    tasks = []
    async with Server() as server, parrot(server, answer=answer):
        configure(tmp_path, server.port)
        assert (await smoke(tmp_path, "--command=define x", "--command=calc 1+1", "--multiline-idle=1"))[0] == 0
        assert [said[2] for said in spoken(server)] == ["@define x", "one", "two", "three", "@calc 1+1", "2"]
        # A one-line command doesn't wait for quiet, or this would take a day.
        one_line = smoke(tmp_path, "--command=calc 1+1", "--multiline-idle=86400", "--reply-timeout=86400")
        assert (await asyncio.wait_for(one_line, 60))[0] == 0


async def test_silence_and_talk_to_others_are_no_reply_and_fail_only_a_strict_test(tmp_path):
    def answer(bot, target, text):
        bot.say(target, "alice: 42")
        alice.say(target, "42")

    async with Server() as server, Client(server.port, "alice") as alice, parrot(server, answer=answer) as bot:
        await alice.join("#one")
        bot.on_line = lambda line: line.params[-1].startswith("@calc") and answer(bot, *line.params)
        configure(tmp_path, server.port)
        quick = "--command=calc 1", "--command=calc 2", "--reply-timeout=0.2"
        status, output = await smoke(tmp_path, *quick)
        assert (status, output.splitlines()[-1]) == (0, "2 commands: 0 as expected, 0 with another reply, 2 with none.")
        assert (await smoke(tmp_path, *quick, "--strict"))[0] == 1


async def test_a_command_that_is_off_is_listed_and_fails_no_strict_test(tmp_path):
    def answer(bot, target, text):
        bot.say(target, replies[text])

    replies = {"@calc 6 * 7": "42", "@look": "There is no verse here."}
    others = " ".join(command.name for command in COMMANDS if command.name not in ("calc", "look"))
    async with Server() as server, parrot(server, answer=answer):
        configure(tmp_path, server.port, **{"commands.disabled": others})
        status, output = await smoke(tmp_path, "--strict", "--multiline-idle=0.01")
        assert (status, *output.splitlines()[-2:]) == (
            0,
            "Off or not set up, so not tried in full: look.",
            "2 commands: 1 as expected, 1 off, 0 with another reply, 0 with none.",
        )
        replies["@look"] = "Something went wrong."
        assert (await smoke(tmp_path, "--strict", "--multiline-idle=0.01"))[0] == 1


@pytest.mark.parametrize("where", [(), ("--local",)])
async def test_a_typed_prefix_is_not_doubled_and_a_key_is_no_channel(tmp_path, where):
    configure(tmp_path, 1)
    call = "--dry-run", "--channel=#one sesame", "--channel=one", "--command=@calc 1", "--command=!calc 2"
    status, output = await smoke(tmp_path, *where, *call)
    assert (status, output.splitlines()[-2:], output.count("== #")) == (0, ["@calc 1", "@calc 2"], 1)


async def test_a_local_dry_run_follows_its_settings(tmp_path):
    settings = "nick=wag", "reply.whenAddressedBy.chars=!", "plugins.Words=False"
    status, output = await smoke(tmp_path, "--local", "--dry-run", *(f"--set={pair}" for pair in settings))
    assert status == 0 and "as wagTest)\n!ask " in output
    assert "!define" not in output and "the plugin Words is not loaded" in output
    assert (await smoke(tmp_path, "--local", "--dry-run", "--set=plugins.LLM.contextMaxMessages=many"))[0] == 2


async def test_the_plan_follows_plugins_disabled_commands_and_the_login(tmp_path):
    configure(tmp_path, 1, **{"plugins.When": False, "plugins.Chat": False, "commands.disabled": "LLM.calc syn"})
    status, output = await smoke(tmp_path, "--dry-run")
    assert status == 0
    assert output.startswith(
        "== #one on net (127.0.0.1:1, as wagTest)\n@ask What is the capital of France?  [multiline]"
    )
    sent = {line.split()[0] for line in output.splitlines()}
    assert {"@define", "@tz"} <= sent
    assert not {"@when", "@chat", "@calc", "@syn", "@draw", "@versepurge", "@forget"} & sent
    assert "Left out when: the plugin When is not loaded." in output
    assert "@draw " in (await smoke(tmp_path, "--dry-run", password="a password"))[1]


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("nick", "Registering failed on net: Nickname is already in use (433). Give --nick."),
        ("login", "SASL authentication failed (904). Check --nick and CHINWAG_SMOKE_PASSWORD."),
        ("no sasl", "it doesn't offer SASL"),
        ("mute server", "Registering failed on net: no answer in 0.3 s."),
        ("join", "Joining one failed on net: No such channel (403)."),
        ("absent", "wag is not in #empty on net."),
        ("moderated", "Sending to #one failed on net: Cannot send to channel (404)."),
        ("dropped", "Sending to #one failed on net: the server closed the connection."),
        ("kicked", "Sending to #one failed on net: wagTest was kicked"),
    ],
)
async def test_each_failure_is_named_and_exits_1(tmp_path, trouble, message):
    def answer(bot, target, text):
        server.drop("wagTest") if trouble == "dropped" else bot.send("KICK", target, "wagTest", "out")

    async with Server(without=["sasl"] * (trouble == "no sasl")) as server, parrot(server, answer=answer) as bot:
        channel = {"join": "one", "absent": "#empty"}.get(trouble, "#one")
        configure(tmp_path, server.port, **{"networks.net.channels": channel})
        if trouble == "moderated":
            bot.send("MODE", "#one", "+m")
            await bot.sync()
        server.network.ignores = {"CAP"} if trouble == "mute server" else set()
        more = {"nick": ["--nick=wag"], "mute server": ["--connect-timeout=0.3"]}.get(trouble, [])
        password = "wrong" if trouble in ("login", "no sasl") else None
        status, output = await smoke(tmp_path, "--command=calc 1", *more, password=password)
    assert status == 1 and message in output, output


async def test_it_tries_the_next_server_and_needs_no_capabilities(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = closed.getsockname()[1]
        configure(tmp_path, dead)
        assert await smoke(tmp_path) == (1, f"Error: Can't connect to net. 127.0.0.1:{dead}: Connection refused.\n")
        async with Server(without=["CAP"]) as server, parrot(server):
            configure(tmp_path, 0, **{"networks.net.servers": f"127.0.0.1:{dead} 127.0.0.1:{server.port}"})
            assert (await smoke(tmp_path, "--command=calc 1", "--strict"))[0] == 0


async def test_tls_is_checked_as_the_bot_checks_it(tmp_path):
    authority, serving, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.configure_cert(serving)
    authority.configure_trust(trusting)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.cert_chain_pems[0].bytes().decode())).hexdigest()
    async with Server(tls=serving) as server, parrot(server, tls=trusting):
        for name, value, said in [
            ("protocols.ssl.verifyCertificates", True, "its certificate is not valid"),
            ("protocols.ssl.verifyCertificates", False, "1 as expected"),
            ("networks.net.ssl.authorityCertificate", tmp_path / "ca.pem", "1 as expected"),
            ("networks.net.ssl.serverFingerprints", fingerprint.upper(), "1 as expected"),
            ("networks.net.ssl.serverFingerprints", "00" * 32, "not among ssl.serverFingerprints"),
        ]:
            configure(tmp_path, server.port, **{"networks.net.ssl": True, name: value})
            assert said in (await smoke(tmp_path, "--command=calc 1"))[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--server=libera"], "no network libera. --server takes one of net."),
        (["--channel=#two"], "don't include #two. They are: #one."),
        (["--command=a\r\nQUIT"], "one line"),
        (["--command", "é" * 200], "at most 350 bytes"),
        (["--reply-timeout=nan"], "above 0"),
        (["--nick=a b"], "one word"),
        (["--port=0"], "--port needs --local"),
        (["--model=x"], "need --local"),
        (["--local", "--server=net"], "takes no --server"),
        (["--local", "--no-secrets", f"--secrets-config={__file__}"], "not both"),
    ],
)
async def test_a_wrong_call_exits_2(tmp_path, arguments, message):
    configure(tmp_path, 1)
    status, output = await smoke(tmp_path, *arguments)
    assert status == 2 and message in output, output


async def test_a_home_that_cannot_be_used_exits_1_and_shows_no_secret(tmp_path):
    assert "No server is saved" in (await smoke(tmp_path / "none"))[1]
    configure(tmp_path, "irc")
    assert await smoke(tmp_path) == (
        1,
        "Error: networks.net.servers must be a list of HOST:PORT, and has '127.0.0.1:irc'.\n",
    )
    (tmp_path / "chinwag.conf").write_text("supybot.networks.net.password=hunter2\n")
    status, output = await smoke(tmp_path)
    assert status == 1 and "supybot.networks.net.password" in output and "hunter2" not in output


@pytest.mark.parametrize("seconds_each", [0.01, 1, 2.6])
def test_the_rests_keep_all_examples_within_a_default_bots_limits(tmp_path, seconds_each):
    configure(tmp_path, 1)
    saved = Saved(home := Home(tmp_path), ())
    (network,) = plan.networks(saved, home.config, (), ())
    rests, limits, guard, now = Rests(*network.rate), RateLimits(saved), LoopGuard(saved), 1000.0
    for number, _ in enumerate(plan.cases(saved, logged_in=True)[0]):
        replied = now
        now += rests.before(now, number, network.channels[0].most_in_a_row) + 0.001
        line = Line(Place("net", "#one"), Person("wagTest", "t@h"), "x", Room("wag"), at=now)
        limits.spend(COMMAND, line, frozenset(), now)
        assert guard.judge(line, replied) is LoopVerdict.ANSWER
        rests.note(now := now + seconds_each)
