import asyncio
import json
import sys
from pathlib import Path


async def member(channel, name):
    """A registered user. The bot's users outlast a test, so each has a name of its own."""
    await channel.set(verseEnabled=True)
    await channel.whisper(name, f"register {name} test-only-pass")
    return name


async def as_owner(channel, command):
    assert "succeeded" in await channel.stage.command(command)


async def test_nobody_edits_or_purges_until_granted_and_the_owner_always_may(channel):
    chanop = await member(channel, "keeper1")
    await as_owner(channel, f"channel capability add {channel.name} {chanop} op")
    for nick in ("alice", chanop):
        assert "llm.verse.edit" in (await channel.say(nick, "@canon lock Fox"))[0]
        assert "llm.verse.gm" in (await channel.say(nick, "@versepurge"))[0]
    await as_owner(channel, f"channel capability set {channel.name} -llm.verse.edit")
    assert await channel.say("boss", "@versedit add npc Old Fox :: sly") == ["boss: Added the npc Old Fox (#1)."]
    [logged] = await channel.say("boss", "@versedit log")
    assert logged.endswith("ago, boss by versedit: (change 1) added npc #1 Old Fox")


async def test_a_channels_grant_is_judged_at_the_verse_and_not_where_it_is_asked(channel, stage):
    nick = await member(channel, "keeper2")
    await as_owner(channel, f"channel capability add {channel.name} {nick} llm.verse.edit")
    assert await channel.whisper(nick, f"@versedit {channel.name.upper()} add npc Owl") == ["Added the npc Owl (#1)."]
    assert await channel.say(nick, "chinwag: canon lock owl") == [f"{nick}: Locked Owl (#1)."]
    assert "llm.verse.edit capability in #stage" in (await channel.say(nick, "@versedit #stage log"))[0]
    assert "llm.verse.gm" in (await channel.say(nick, "@versedump"))[0]
    assert "name the channel" in (await channel.whisper(nick, "@versedit log"))[0]


async def test_a_global_grant_holds_until_a_channel_denies_it_and_one_channel_hears_nothing_of_another(channel, stage):
    nick = await member(channel, "keeper3")
    await as_owner(channel, f"admin capability add {nick} llm.verse.edit")
    async with stage.channel(f"{channel.name}-b") as other:
        await other.set(verseEnabled=True)
        assert await channel.say(nick, f"@versedit {other.name} add npc Owl") == [f"{nick}: I've answered in private."]
        assert [line.params[0] for line in channel.sent if "Owl" in line.params[-1]] == [nick]
        await as_owner(channel, f"channel capability add {other.name} {nick} -llm.verse.edit")
        assert "llm.verse.edit" in (await channel.whisper(nick, f"@versedit {other.name} log"))[0]


async def test_a_dump_goes_to_the_asker_alone_and_loads_beside_the_running_bot(channel, stage):
    nick = await member(channel, "keeper4")
    for capability in ("llm.verse.edit", "llm.verse.gm"):
        await as_owner(channel, f"admin capability add {nick} {capability}")
    await channel.say(nick, "@versedit add npc Owl :: wise")
    assert await channel.say(nick, "@versedump") == [f"{nick}: I've answered in private."]
    [told] = [line for line in channel.sent if ".json" in line.params[-1]]
    file = Path(told.params[-1].split()[-1])
    assert (told.params[0], json.loads(file.read_text())["entities"][0]["name"]) == (nick, "Owl")

    [offer] = await channel.say(nick, "@versepurge")
    assert "Purged" in (await channel.say(nick, offer[offer.index("@versepurge") :]))[0]
    assert "nothing called Owl" in (await channel.say(nick, "@versedit show Owl"))[0]
    command = ["-m", "chinwag", "verse", "load", str(file), f"--home={stage.home}"]
    assert await (await asyncio.create_subprocess_exec(sys.executable, *command)).wait() == 0
    assert await channel.say(nick, "@versedit show Owl") == [f"{nick}: Owl (#1), npc: wise"]
