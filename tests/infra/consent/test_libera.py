from chinwag.testing.stage import BOT, OWNER, Stage, private

JOINER = """
from supybot import callbacks, ircmsgs, world

def wander() -> str:
    "Goes for a walk."
    world.ircs[0].sendMsg(ircmsgs.join("#by-tool"))
    return "gone"

class Joiner(callbacks.Plugin):
    chinwag_tools = [wander]

    def roam(self, irc, msg, args):
        "takes no arguments\\\\n\\\\nJoins."
        irc.queueMsg(ircmsgs.join("#by-bridge"))
        irc.reply("roamed")

    def stray(self, irc, msg, args):
        "takes no arguments\\\\n\\\\nJoins."
        irc.queueMsg(ircmsgs.join("#by-thread"))
        irc.reply("strayed")

    stray = __import__("supybot.commands").commands.thread(stray)

Class = Joiner
"""


async def test_a_bot_on_libera_from_its_first_start(tmp_path):
    (tmp_path / "plugins" / "Joiner").mkdir(parents=True)
    (tmp_path / "plugins" / "Joiner" / "__init__.py").write_text(JOINER)
    async with Stage.open(tmp_path, {"strictPacing": False}, without=["setname"]) as stage:
        server, model, owner = stage.server, stage.model, stage.owner
        assert server.network.member(BOT).realname == "chinwag, an AI bot run by boss"
        async with stage.channel("#off") as off:
            await off.say(OWNER, "@ai off")
        await owner.join("#stage")
        server.network.name = "Libera.Chat"
        await stage.restart()
        await server.until_joined(BOT, "#stage")
        await stage.bot.until_it_prints("In #stage: AI is off here until")
        await stage.bot.until_it_prints("Join to #stage")

        async with stage.channel("#off") as off:
            assert "off here, switched by boss" in (await off.say("bob", "@ai"))[0]
        async with stage.channel("#new") as channel:
            assert await channel.say("bob", "chinwag: hi") == []
            assert not model.requests
            assert "topic" in " ".join(await channel.say(OWNER, "@ai on"))
            model.will_say("Hello.", "One.", "Two.")
            assert await channel.say("bob", "chinwag: hi") == ["bob: [AI] Hello."]

            *notice, answer = await channel.whisper("bob", "hello there")
            assert "I'm an AI bot. I'm run by boss." in notice[0]
            assert answer == "[AI] One."
            assert await channel.whisper("bob", "and again") == ["[AI] Two."]

            await private(owner, "@load Joiner")
            await channel.set(bridgeEnabled=True, bridgeAllowedPlugins="Joiner", bridgeAllowMutating=True)
            assert "gone" in str(await channel.use(OWNER, "wander"))
            for command in ("roam", "stray"):
                told = await channel.use(OWNER, "run_limnoria_command", plugin="Joiner", command=command, args="")
                assert f"{command}ed" in str(told)
            assert not [name for name in server.network.rooms if name.startswith("#by-")]
            await stage.command("roam")
            assert server.network.room("#by-bridge")
            await channel.set_globally("forbidToolJoins", False)
            await channel.use(OWNER, "wander")
            await server.until_joined(BOT, "#by-tool")


async def test_a_realname_is_labelled_at_once_where_the_server_has_setname(channel, stage):
    await channel.set_globally("labelRealname", True)
    await channel.set_globally("runBy", "the ops of #help")
    await stage.owner.settle()
    assert stage.server.network.member(BOT).realname == "chinwag, an AI bot run by the ops of #help"
