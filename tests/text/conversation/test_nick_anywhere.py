"""The bot's nick addresses it anywhere in a line, unless the channel keeps it to the ends."""

from chinwag.testing.stage import BOT


async def test_the_nick_in_mid_sentence_and_in_an_action_is_answered(channel, model):
    assert await channel.say("alice", f"lol {BOT} ur wrong") == ["alice: OK."]
    assert await channel.say("bob", f"{BOT}你好") == ["bob: OK."]
    assert await channel.say("carol", f"\x01ACTION asks {BOT} for a beer\x01") == ["carol: OK."]
    assert f"carol says: /me asks {BOT} for a beer" in model.requests[-1].text


async def test_a_mention_that_the_model_lets_pass_is_not_kept(channel, model):
    model.will_say("[silent]")
    assert await channel.say("alice", f"I told {BOT} about the boiler") == []
    await channel.say("alice", f"{BOT}: hi")
    assert "boiler" not in model.requests[-1].text


async def test_a_mention_is_never_a_command(channel, model):
    assert await channel.say("alice", f"help {BOT}") == ["alice: OK."]


async def test_a_channel_can_keep_the_nick_to_the_ends_and_is_told_which_holds(channel, model):
    for command in ("@ai", "@privacy"):
        assert "My nick anywhere in a line" in " ".join(await channel.say("alice", command))
    await channel.set(nickAnywhere=False)
    assert await channel.say("alice", f"lol {BOT} ur wrong") == model.requests == []
    assert await channel.say("alice", f"ur wrong {BOT}") == ["alice: OK."]
    for command in ("@ai", "@privacy"):
        assert "My nick at the start or end of a line" in " ".join(await channel.say("bob", command))
