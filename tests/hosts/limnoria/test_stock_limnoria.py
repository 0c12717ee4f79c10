"""The plugin inside a Limnoria that knows nothing about it."""

import json
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from chinwag.app.home import Home
from chinwag.testing.bot import BotProcess
from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import environment

PROBE = """
import builtins, json, logging, os, sys, threading
from supybot import callbacks, conf, registry, world
from supybot.drivers.Socket import SocketDriver

class Probe(callbacks.Plugin):
    def state(self, irc, msg, args):
        "takes no arguments"
        workers = sum(thread.name.startswith("asyncio_") for thread in threading.enumerate())
        irc.reply(json.dumps({
            "threads": threading.active_count() - workers,
            "workers": workers,
            "files": len(os.listdir("/dev/fd")),
            "children": open(f"/proc/self/task/{os.getpid()}/children").read().split(),
            "patches": [id(each) for each in (
                SocketDriver.run, builtins.format, logging.getLoggerClass(), registry.close,
                registry.Value._setValue, callbacks.Commands.callCommand, callbacks.RichReplyMethods.replySuccess,
            )],
            "queue": type(irc.getRealIrc().queue).__name__,
            "drivers": len(SocketDriver._instances),
            "logging": len(logging.root.handlers) + sum(len(h.filters) for h in logging.getLogger("supybot").handlers),
            "defaults": len(conf.supybot.commands.defaultPlugins.getValues()),
        }))

    def mark(self, irc, msg, args):
        "takes no arguments"
        module = sys.modules["chinwag.app.engine"]
        irc.reply(str(hasattr(module, "marked")))
        module.marked = True

    def library(self, irc, msg, args):
        "takes no arguments"
        logging.getLogger("some.library").warning("HTTP %d %s", 200, format(1.5, ".2f"))
        irc.reply(format("%n", (2, "cat")))

    def reread(self, irc, msg, args):
        "<file>"
        registry.open_registry(args[0])
        irc.replySuccess()

    def model(self, irc, msg, args):
        "takes no arguments"
        irc.reply("Not ours.")

Class = Probe
"""


@asynccontextmanager
async def stock(folder, server, model):
    home = Home(folder)
    entries = home.prepare() | {f"supybot.plugins.LLM.{name}": url for name, url in model.settings.items()}
    entries["supybot.plugins.LLM.httpListen"] = "127.0.0.1:0"
    (folder / "plugins/Probe").mkdir()
    (folder / "plugins/Probe/__init__.py").write_text(PROBE)
    (folder / "plugins/Settle").mkdir()
    (folder / "plugins/Settle/__init__.py").write_text("from chinwag.testing.settle import Class")
    (folder / "conf/users.conf").write_text(
        "user 1\n  name boss\n  capability owner\n  hostmask boss!boss@127.0.0.1\n\n"
    )
    entries |= {
        f"supybot.{name}": value
        for name, value in {
            "nick": "chinwag",
            "networks": "one down",
            "networks.one.servers": f"127.0.0.1:{server.port}",
            "networks.one.ssl": False,
            "networks.one.channels": "#chan",
            "networks.down.servers": "127.0.0.1:1",
            "directories.plugins": folder / "plugins",
            "protocols.irc.throttleTime": 0,
            "drivers.poll": 0.1,
            "plugins.LLM.assistantModel": "scripted",
            "plugins.LLM.sendInterval": 0,
            **{f"plugins.{name}": True for name in ("Probe", "Settle", "Misc", "Config", "Utilities")},
        }.items()
    }
    home.config.write_text("".join(f"{name}: {value}\n" for name, value in entries.items()))
    command = [str(Path(sys.executable).with_name("limnoria")), "--allow-root", str(home.config)]
    async with BotProcess(command, environment()) as bot:
        await bot.unless_it_ends(server.until_joined("chinwag", "#chan"))
        yield bot


async def test_load_reload_and_unload_leave_nothing_behind(tmp_path):
    async with Server() as server, ScriptedModel() as model, Client(server.port, "boss") as boss:

        async def say(text):
            boss.say("chinwag", text)
            return (await boss.expect(lambda line: line.command in ("PRIVMSG", "NOTICE"))).params[1]

        async with stock(tmp_path, server, model) as bot:
            before = json.loads(await say("state"))
            assert await say("load LLM") == "The operation succeeded."
            assert await say("my cat is [Biscuit") == "OK."
            assert (await say("model")).startswith("Model: openai/scripted")
            assert await say("library") == "2 cats"
            await bot.until_it_prints("HTTP 200 1.50")
            await boss.settle()
            loaded = json.loads(await say("state"))
            assert loaded["threads"] > before["threads"]

            for _ in range(2):
                assert await say("mark") == "False"
                assert await say("reload LLM") == "The operation succeeded."
                assert await say("what is it called?") == "OK."
                assert "Biscuit" in model.requests[-1].text
            await boss.settle()
            # A pool gains a worker only when two jobs overlap.
            varying = {"patches": None, "workers": None}
            assert json.loads(await say("state")) | varying == loaded | varying

            model.pause()
            boss.say("chinwag", "still being answered")
            await model.until_asked(4)
            boss.say("chinwag", "unload LLM")
            await boss.expect(lambda line: line.params[-1] == "The operation succeeded.")
            assert "stopped before I could answer" in boss.received[-2].params[1]
            assert json.loads(await say("state")) == before

            model.resume()
            assert await say("load llm") == "The operation succeeded."
            assert await say("hi again") == "OK."
            # Limnoria applies a file that is read in only as each value is next asked for.
            (tmp_path / "more.conf").write_text("supybot.plugins.LLM.assistantModel: other\n")
            assert await say(f"probe reread {tmp_path}/more.conf") == "The operation succeeded."
            assert await say("and again") == "OK."
            assert model.requests[-1].model == "other"
            assert await bot.stop() == 0
            assert "Traceback" not in bot.output


async def test_it_saves_before_it_confirms_and_refuses_a_bad_edit(tmp_path):
    file = tmp_path / "chinwag.conf"
    async with Server() as server, ScriptedModel() as model, Client(server.port, "boss") as boss:

        async def do(text):
            boss.say("chinwag", text)
            await boss.expect(lambda line: line.params[-1] == "The operation succeeded.")

        async with stock(tmp_path, server, model) as bot:
            await do("load LLM")
            assert "supybot.plugins.LLM: True\n" in file.read_text()
            file.write_text(f"{file.read_text()}supybot.plugins.LLM.timeout: 3o\n")
            await do("reload Config")  # It sets a handler for the signal again.
            await do("reload LLM")
            bot.process.send_signal(signal.SIGHUP)
            await bot.until_it_prints("Nothing was reloaded")
            await do("config plugins.LLM.budgetDaily 77")
            assert "supybot.plugins.LLM.budgetDaily: 77" in file.read_text()
            assert await bot.stop() == 0
    assert "supybot.plugins.LLM.timeout: 3o\n" in file.read_text()
