"""Our patches on Limnoria work, and come and go without disturbing another plugin's."""

import socket
from types import SimpleNamespace

import pytest

from chinwag.hosts.limnoria.patches.patching import replaced, wrapped
from chinwag.testing.stage import BOT, Stage

OURS = ("Chat", "When", "Words", "Webhook", "LLM")
# It patches, in the usual careless way, what we patch on a class, on a module and on a connection.
NEIGHBOUR = """
import builtins
from supybot import callbacks, ircmsgs
from supybot.drivers.Socket import SocketDriver

class Neighbour(callbacks.Plugin):
    def __init__(self, irc):
        super().__init__(irc)
        self.called, self.originals = set(), []
        for owner, name in (
            (callbacks.RichReplyMethods, "replySuccess"),
            (SocketDriver, "run"),
            (builtins, "format"),
            (irc.getRealIrc(), "queueMsg"),
        ):
            self.patch(owner, name, getattr(owner, name))

    def patch(self, owner, name, original):
        def counted(*args, **options):
            self.called.add(name)
            return original(*args, **options)
        self.originals.append((owner, name, original))
        setattr(owner, name, counted)

    def die(self):
        for owner, name, original in self.originals:
            setattr(owner, name, original)

    def rehearse(self, irc, msg, args):
        "takes no arguments"
        self.called.clear()
        format("%s", 1)
        irc.replySuccess()

    def noticed(self, irc, msg, args):
        "takes no arguments"
        irc.reply(" ".join(sorted(self.called)))

Class = Neighbour
"""


async def test_reloading_and_unloading_keep_another_plugins_later_patches(tmp_path):
    (tmp_path / "plugins/Neighbour").mkdir(parents=True)
    (tmp_path / "plugins/Neighbour/__init__.py").write_text(NEIGHBOUR)
    async with Stage.open(tmp_path) as stage:

        async def say(text):
            stage.owner.say(BOT, f"@{text}")
            return (await stage.owner.expect(lambda line: line.command in ("PRIVMSG", "NOTICE"))).params[1]

        async def run(*commands):
            for command in commands:
                assert await say(command) == "The operation succeeded.", command

        await run("load Neighbour", "reload LLM", "rehearse")
        assert await say("noticed") == "format queueMsg replySuccess run"
        await run(*(f"unload {name}" for name in OURS), "rehearse")
        assert await say("noticed") == "format queueMsg replySuccess run"

        # That puts our first patches back, which must then do nothing.
        await run("unload Neighbour", "load LLM")
        assert await stage.command("config plugins.LLM.runBy somebody") == "The operation succeeded."
        assert "supybot.plugins.LLM.runBy: somebody" in (tmp_path / "chinwag.conf").read_text()
        assert await stage.command("ask are you there?") == "OK."
    assert "Traceback" not in stage.bot.output


def shouting(stock):
    return lambda *args: stock(*args).upper()


def test_a_removed_patch_passes_on_the_calls_of_a_later_one():
    module = SimpleNamespace(greet=lambda: "hello")
    with wrapped(module, "greet", shouting):
        ours = module.greet
        module.greet = lambda: ours() + "!"
        assert module.greet() == "HELLO!"
    assert module.greet() == "hello!"


def test_a_patch_on_one_object_leaves_no_trace_even_after_an_error():
    class Greeter:
        def greet(self):
            return "hello"

    greeter = Greeter()
    with pytest.raises(KeyError), wrapped(greeter, "greet", shouting):
        assert greeter.greet() == "HELLO"
        raise KeyError
    assert vars(greeter) == {}


def test_a_replaced_value_is_restored_only_if_it_is_still_ours():
    irc = SimpleNamespace(queue="stock")
    with replaced(irc, "queue", "ours"):
        assert irc.queue == "ours"
    assert irc.queue == "stock"
    with replaced(irc, "queue", "ours"):
        irc.queue = "theirs"
    assert irc.queue == "theirs"


async def test_a_network_that_is_down_holds_up_no_other(tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        async with Stage.open(tmp_path) as stage:
            await stage.command("load Network")
            await stage.command("config drivers.poll 3600")  # Limnoria would sleep this long for that network.
            await stage.command(f"network connect --nossl down 127.0.0.1:{refusing.getsockname()[1]}")
            await stage.bot.until_it_prints("Reconnecting to down")
            assert await stage.command("ask are you there?") == "OK."
            await stage.command("config drivers.poll 0.1")


async def test_a_letter_that_was_typed_into_the_file_is_read_as_typed_at_a_start(tmp_path):
    (tmp_path / "chinwag.conf").write_text("supybot.plugins.LLM.runBy: Zoé\n", "utf-8")
    async with Stage.open(tmp_path) as stage:
        assert (await stage.command("config plugins.LLM.runBy")).startswith("Global: Zoé;")
