"""What the bot has confirmed outlasts a crash, a reload and the same options, and no bad edit harms it."""

import asyncio
import fcntl
import os
import re
import resource
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import aiohttp
import pytest

from chinwag.testing.bot import SETTLE_PLUGIN, BotProcess
from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import environment, options, private

DONE = ["The operation succeeded."]
TIMEOUT = "plugins.LLM.timeout"
BAD_LINES = [
    "supybot.plugins.LLM.timeout 60",
    "supybot.plugins.LLM.timeout: 3o",
    "supybot.plugins.LLM.sendBurst.\\:127-0-0-1: many",
    "supybot.plugins.Channel.rejoinDelay: 3o",
    "supybot.networks.127-0-0-1.servers: 127.0.0.1:66x",
    "supybot.networks.127-0-0-1.channels: chan",
    "supybot.databases.plugins.channelSpecific.link: '",
]
STUCK = """
import time
from pathlib import Path
from supybot import callbacks

class Stuck(callbacks.Plugin):
    def stick(self, irc, msg, args):
        "<file>"
        print("sticking")
        while not Path(args[0]).exists():
            time.sleep(0.02)
        irc.reply("free")

    def crash(self, irc, msg, args):
        "takes no arguments"
        irc.getRealIrc().driver.run = lambda: 1 / 0

Class = Stuck
"""
HANGUP = """
import os, signal
from supybot import callbacks, world

class Hangup(callbacks.Plugin):
    def __init__(self, irc):
        super().__init__(irc)
        if world.starting:
            os.kill(os.getpid(), signal.SIGHUP)

Class = Hangup
"""


class Setup:
    """A server, the bot's owner on it, and a home in which the bot can be started again and again."""

    def __init__(self, server, boss, model, home):
        self.server, self.boss, self.home, self.file = server, boss, home, home / "chinwag.conf"
        self.options = ["--server", server.url, "--channel", "#chan", "--owner", "boss", *options(model, None)]

    @asynccontextmanager
    async def bot(self, *more, channel="#chan"):
        async with BotProcess.run(self.home, [*self.options, *more], environment()) as bot:
            await bot.unless_it_ends(self.server.until_joined("chinwag", channel))
            yield bot
        await self.server.until(lambda: not self.server.network.member("chinwag"))

    async def say(self, text):
        return await private(self.boss, text)

    async def do(self, *commands):
        for command in commands:
            assert await self.say(command) == DONE

    def append(self, *lines, to="chinwag.conf"):
        """Returns the number of the last line."""
        file = self.home / to
        file.write_text(file.read_text() + "".join(f"{line}\n" for line in lines))
        return file.read_text().count("\n")


@pytest.fixture
async def setup(tmp_path):
    async with ScriptedModel() as model, Server(passwords={"boss": "pw"}) as server:
        async with Client(server.port, "boss", password="pw") as boss:
            yield Setup(server, boss, model, tmp_path)


async def test_confirmed_changes_outlast_reloads_a_kill_and_the_same_options(setup):
    given = ["--set", f"{TIMEOUT}=11", "--set", f"plugins.LLM.adminToken={'old' * 10}", "--channel", "#left"]
    async with setup.bot(*given) as bot:
        await setup.do(
            f"config {TIMEOUT} 22",
            f"config plugins.LLM.adminToken {'new' * 10}",
            "config channel #chan plugins.LLM.contextMaxMessages 7",
            "config network plugins.LLM.sendBurst 9",
            "config channel #chan reply.withNickPrefix False",
            "config reset channel #chan reply.withNickPrefix",
            "admin ignore add troll!*@*",
            "channel ignore add #chan pest!*@*",
            "user register ann secret",
            "load Scheduler",
            "unload Words",
            "config reload",
        )
        os.kill(bot.process.pid, signal.SIGHUP)
        await setup.say("scheduler add 9999 ping")
        await setup.say("channel part #left")
        await setup.say("admin join #joined")
        await setup.server.until_joined("chinwag", "#joined")
        setup.server.inject("chinwag", "@account=boss :boss!boss@127.0.0.1 INVITE chinwag #invited")
        await setup.server.until_joined("chinwag", "#invited")
        await bot.kill()
    assert "oldold" not in setup.file.read_text()
    setup.server.received.clear()
    async with setup.bot(*given) as bot:
        (joined,) = (line.params[0] for line in setup.server.received if line.command == "JOIN")
        assert set(joined.split(",")) == {"#chan", "#joined", "#invited"}
        for command, answer in {
            f"config {TIMEOUT}": "22",
            "config plugins.LLM.adminToken": "new" * 10,
            "config channel #chan plugins.LLM.contextMaxMessages": "7",
            "config network plugins.LLM.sendBurst": "9",
            "config channel #chan reply.withNickPrefix": "True",
            "admin ignore list": "troll",
            "channel ignore list #chan": "pest",
            "user list": "ann",
            "scheduler list": "ping",
            "config plugins.Words": "False",
        }.items():
            assert answer in (await setup.say(command))[0]
        assert f"The option for {TIMEOUT} is as at the last start" in bot.output
    async with setup.bot("--set", f"{TIMEOUT}=33"):
        assert "33" in (await setup.say(f"config {TIMEOUT}"))[0]


async def test_options_add_and_only_a_setting_removes_a_network(setup):
    async with Server() as other:
        async with setup.bot():
            pass
        first, setup.options = setup.options, ["--server", other.url, "--network", "two", "--channel", "#two"]
        async with setup.bot():
            await other.until_joined("chinwag", "#two")
        setup.options = [*first, "--channel", "#more"]
        async with setup.bot(channel="#more"):
            await other.until_joined("chinwag", "#two")
            await setup.do("config networks 127-0-0-1")
        assert {line.params[0] for line in other.received if line.command == "JOIN"} == {"#two"}
        assert "supybot.networks: 127-0-0-1\n" in setup.file.read_text()


async def test_another_owner_option_adds_an_owner(setup):
    async with setup.bot():
        pass
    async with setup.bot("--owner", "deputy") as bot:
        await setup.do(f"config {TIMEOUT} 22")
        assert "network account boss, deputy is the owner" in bot.output


async def test_a_strangers_questions_save_nothing(setup):
    def versions():
        return {file: file.stat().st_mtime_ns for file in (setup.file, *(setup.home / "conf").iterdir())}

    async with setup.bot(), Client(setup.server.port, "eve") as eve:
        await setup.do("flush")
        before = versions()
        for command in (
            "channel capability list #one",
            "channel ignore list #two",
            "config channel #three plugins.LLM.enabled",
            "config channel #four plugins.LLM.enabled False",
            "config channel #five reply.withNickPrefix",
            "user identify owner wrong",
            "list Config",
        ):
            assert await private(eve, f"@{command}")
        assert versions() == before


async def test_a_sighup_while_plugins_load_waits_for_the_check_of_edits(setup):
    (setup.home / "plugins/Hangup").mkdir(parents=True)
    (setup.home / "plugins/Hangup/__init__.py").write_text(HANGUP)
    async with setup.bot():
        await setup.do("@load Hangup")
    async with setup.bot() as bot:
        assert await setup.say("ping") == ["pong"]
        assert "Reloaded the configuration." in bot.output
        assert "Received SIGHUP" not in bot.output


async def test_a_full_disk_is_reported_in_the_place_of_success(setup):
    async with setup.bot() as bot:
        before = setup.file.read_text()
        resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        for command in ("flush", f"config {TIMEOUT} 22", "admin ignore add troll!*@*", "admin join #more", "flush"):
            (reply,) = await setup.say(command)
            assert reply.startswith("Error: I can't save my settings: File too large.")
        assert await setup.say("ping") == ["pong"]
        assert setup.file.read_text() == before
        assert [*setup.home.rglob("*.conf." + "[0-9a-f]" * 16 + "*")] == [], "Drafts were left behind"
        resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        await setup.do("flush")
        assert "#more" in setup.file.read_text()
        assert "troll" in (setup.home / "conf/ignores.conf").read_text()


async def test_a_bad_edit_is_refused_whole_and_kept_beside_later_changes(setup):
    async with setup.bot() as bot:
        good = setup.file.read_text()
        for line in BAD_LINES:
            setup.file.write_text(good)
            number = setup.append("supybot.plugins.LLM.budgetDaily: 77", line)
            assert f"line {number}" in (await setup.say("config reload"))[0]
        setup.file.write_text(good)
        number = setup.append("supybot.plugins.LLM.budgetDaily: 77", "# mine", BAD_LINES[0])
        setup.append("edited!*@*", to="conf/ignores.conf")
        os.kill(bot.process.pid, signal.SIGHUP)
        await bot.until_it_prints(f"line {number}, which starts with")
        assert "77" not in (await setup.say("config plugins.LLM.budgetDaily"))[0]
        await setup.do(f"config {TIMEOUT} 22", "admin ignore add troll!*@*", "flush")
        assert "edited" not in (await setup.say("admin ignore list"))[0]
        assert f"{TIMEOUT}: 22" in setup.file.read_text()
        assert setup.file.read_text().endswith(f"# mine\n{BAD_LINES[0]}\n")

        setup.file.write_text(setup.file.read_text().replace(BAD_LINES[0], ""))
        users = (setup.home / "conf/users.conf").read_text()
        number = setup.append("user 9", "  nmae zoe", to="conf/users.conf")
        assert f"users.conf: line {number}" in (await setup.say("config reload"))[0]
        (setup.home / "conf/users.conf").write_text(f"{users}user 9\n  name zoe\n")
        await setup.do("config reload")
        assert "77" in (await setup.say("config plugins.LLM.budgetDaily"))[0]
        assert "zoe" in (await setup.say("user list"))[0]
        (ignored,) = await setup.say("admin ignore list")
        assert all(nick in ignored for nick in ("edited", "troll"))


async def test_a_start_refuses_a_bad_line_and_names_it(setup):
    async with setup.bot():
        pass
    good = setup.file.read_text()
    for line in BAD_LINES:
        setup.file.write_text(good)
        number = setup.append(line)
        async with BotProcess.run(setup.home, [], environment()) as bot:
            assert await bot.process.wait() == 2
        assert f"line {number}" in bot.output
        assert "Traceback" not in bot.output
        assert setup.file.read_text() == f"{good}{line}\n"


async def test_healthz_fails_while_the_irc_loop_is_stuck_and_a_lost_driver_ends_the_bot(setup, unused_tcp_port):
    async def status():
        async with aiohttp.request("GET", f"http://127.0.0.1:{unused_tcp_port}/healthz") as response:
            return response.status, (await response.json())["irc"]

    (setup.home / "plugins/Stuck").mkdir(parents=True)
    (setup.home / "plugins/Stuck/__init__.py").write_text(STUCK)
    async with setup.bot("--set", f"plugins.LLM.httpListen=127.0.0.1:{unused_tcp_port}") as bot:
        await setup.do("@load Stuck")
        stuck = asyncio.create_task(setup.say(f"@stuck stick {setup.home / 'release'}"))
        await bot.until_it_prints("sticking")
        assert await status() == (503, False)
        (setup.home / "release").touch()
        assert await stuck == ["free"]
        assert await status() == (200, True)
        setup.boss.say("chinwag", "@stuck crash")
        assert await bot.process.wait() == 1


async def test_it_answers_reloads_and_stops_while_nothing_reads_its_output(setup):
    unread, output = os.pipe()
    fcntl.fcntl(output, fcntl.F_SETPIPE_SZ, 4096)
    command = [sys.executable, "-m", "chinwag", "run", "--home", str(setup.home), *setup.options]
    variables = environment(CHINWAG_EXTRA_PLUGIN=SETTLE_PLUGIN)
    bot = await asyncio.create_subprocess_exec(
        *command, "--set", "log.stdout.level=DEBUG", stdout=output, stderr=subprocess.STDOUT, env=variables
    )
    try:
        await setup.server.until_joined("chinwag", "#chan")
        bot.send_signal(signal.SIGHUP)
        assert await setup.say("hello?") == ["OK."]
        bot.terminate()
        assert await bot.wait() == 0
        assert "Reloaded the configuration" in (setup.home / "logs/messages.log").read_text()
    finally:
        if bot.returncode is None:
            bot.kill()
            await bot.wait()
        os.close(unread)
        os.close(output)


def test_a_file_is_synced_before_it_replaces_the_old_one_and_its_folder_after(tmp_path):
    code = """
import os, pathlib
from chinwag.app import home
from chinwag.hosts.limnoria.config import loading
loading.load(home.Home(pathlib.Path.cwd()))
from supybot import conf, ircdb, world
from chinwag.hosts.limnoria.patches.saving import Saver
world.registryFilename = os.path.abspath("chinwag.conf")
os.fsync = lambda descriptor: print("synced", os.path.basename(os.readlink(f"/proc/self/fd/{descriptor}")))
with Saver().installed() as saver:
    conf.supybot.nick.set("other")
    ircdb.ignores.add("troll!*@*")
    saver.save()
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    synced = re.findall(r"^synced (.*)", re.sub(r"conf\.\w+", "conf.DRAFT", done.stdout), re.MULTILINE)
    assert synced == ["chinwag.conf.DRAFT", tmp_path.name, "ignores.conf.DRAFT", "conf"]
