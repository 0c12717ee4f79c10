"""Values are remembered between lines, so each way of changing one must show in the very next line."""

NAME = "plugins.LLM.nicknames"


async def test_a_change_at_any_level_holds_from_the_next_line(channel, stage):
    async def answers_to():
        return [name for name in ("gus", "ned", "cha") if await channel.say(f"to_{next(askers)}", f"{name}: hello?")]

    askers = iter(range(100))  # Each is new, or a line would count as a follow-up.
    assert await answers_to() == []
    await channel.set_globally(NAME, "gus")
    assert await answers_to() == ["gus"]
    await channel.set(nicknames="cha")
    assert await answers_to() == ["cha"]
    await stage.command(f"config reset channel {channel.name} {NAME}")
    assert await answers_to() == ["gus"]
    try:
        await stage.command(f"config network {NAME} ned")
        assert await answers_to() == ["ned"]
    finally:
        await stage.command(f"config reset network {NAME}")
    assert await answers_to() == ["gus"]


async def test_a_change_to_one_of_limnorias_own_holds_too(channel, stage):
    assert await channel.say("alice", "chinwag: hello?") == ["alice: OK."]
    await stage.command(f"config channel {channel.name} reply.withNickPrefix False")
    assert await channel.say("alice", "chinwag: and now?") == ["OK."]


async def test_a_channels_first_value_may_come_from_a_file_that_is_read_in(stage):
    async with stage.channel("#Dotted.name") as channel:
        assert await channel.say("alice", "fil: hello?") == []
        await stage.command("flush")
        with (stage.home / "chinwag.conf").open("a") as file:
            file.write(f"supybot.{NAME}.#dotted\\.name: fil\n")
        assert "succeeded" in await stage.command("config reload")
        assert await channel.say("bob", "fil: hello?") == ["bob: OK."]


async def test_a_networks_value_may_come_from_a_file_that_is_read_in(channel, stage):
    assert await channel.say("alice", "ned: hello?") == []
    await stage.command("flush")
    with (stage.home / "chinwag.conf").open("a") as file:
        file.write(f"supybot.{NAME}.\\:127-0-0-1: ned\n")
    try:
        assert "succeeded" in await stage.command("config reload")
        assert await channel.say("bob", "ned: hello?") == ["bob: OK."]
    finally:
        await stage.command(f"config reset network {NAME}")


async def test_reading_a_setting_makes_no_entry_for_the_channel(channel, stage):
    async def has_an_entry():
        entries = "__import__('supybot').conf.supybot.plugins.LLM.contextMaxMessages._children"
        return await stage.command(f"debug eval \"'{channel.name}' in {entries}\"")

    assert await channel.say("alice", "chinwag: hello?") == ["alice: OK."]
    await stage.command("load Debug")
    try:
        assert await has_an_entry() == "False"
        await channel.set(contextMaxMessages=4)
        assert await has_an_entry() == "True"
    finally:
        await stage.command("unload Debug")
