import pytest

from chinwag.core.errors import ChinwagError
from chinwag.testing.stage import OWNER


async def test_it_sleeps_in_one_channel_until_woken(channel, model, stage):
    await channel.use("alice", "sleep")
    assert "Asleep here for 10 minutes; @wake wakes me." in " ".join(channel.heard)
    calls = len(model.requests)
    for line in ("still there?", "chinwag: hi", "@hello"):
        assert not await channel.say("alice", line)
    assert "asleep here for another 10 minutes" in (await channel.say("bob", "@ask hi"))[0]
    assert await channel.say("bob", "@usage")
    assert len(model.requests) == calls
    async with stage.channel("#awake") as other:
        assert await other.say(OWNER, "chinwag: hi")
    assert await channel.say("bob", "chinwag: wake up!") == ["bob: I'm awake."]
    assert await channel.say("bob", "chinwag: hi") == ["bob: OK."]


async def test_talk_of_waking_is_a_question(channel, model):
    assert await channel.say("bob", "chinwag: wake on lan won't work") == ["bob: OK."]
    assert await channel.say("bob", "@wake") == ["bob: I wasn't asleep."]


@pytest.mark.parametrize(
    ("reply", "sent"),
    [
        ("[sleep 300] I'll be quiet for 5 minutes.", "I'll be quiet for 5 minutes. Asleep here for 5 minutes"),
        ("[SLEEP]", "Asleep here for 10 minutes"),
        ("[sleep 999999999]\nBye.", "Bye. Asleep here for 10 minutes (only an operator can ask for longer)"),
    ],
)
async def test_the_directive_is_stripped_and_applied(channel, model, reply, sent):
    model.will_say(reply)
    assert await channel.say("alice", "chinwag: shut up") == [f"alice: {sent}; @wake wakes me."]
    assert "[sleep N]" in model.requests[0].text
    assert not await channel.say("alice", "chinwag: hi")


async def test_a_model_without_tools_can_be_hushed_in_any_language(channel, model):
    model.will_say("[sleep 300]")
    model.will_decide(("sleep", {"seconds": 300}))
    assert "Asleep here for 5 minutes" in (await channel.say("alice", "@chat tais-toi cinq minutes"))[0]
    assert not model.requests[0].tools
    assert "[sleep N]" in model.requests[0].system


async def test_only_a_leading_directive_counts_and_only_where_sleep_is_allowed(channel, model):
    model.will_say("Write [sleep 5] there.", "[sleep 5] No.")
    assert await channel.say("alice", "chinwag: hi") == ["alice: Write [sleep 5] there."]
    await channel.set(tools="-sleep")
    assert await channel.say("alice", "chinwag: shut up") == ["alice: No."]
    assert await channel.say("alice", "chinwag: hi") == ["alice: OK."]


async def test_it_does_not_claim_a_sleep_that_it_never_began(channel, model):
    model.will_say("Fine, I'll be quiet for 10 minutes.", "[sleep 600]")
    assert await channel.say("alice", "chinwag: hush") == ["alice: Asleep here for 10 minutes; @wake wakes me."]


async def test_sleep_outlasts_a_restart_and_ends_by_itself(bench):
    await bench.start(sleep_time=90)
    await bench.use("sleep")
    await bench.start()
    with pytest.raises(ChinwagError, match="asleep"):
        await bench.ask()
    bench.clock.skipped += 90
    assert await bench.ask() == "OK."


async def test_only_an_operator_can_go_beyond_sleep_time(channel, model, stage):
    await channel.use("troll", "sleep", seconds=86_400)
    assert "Asleep here for 10 minutes (only an operator can ask for longer)" in channel.heard[-1]
    await channel.say("alice", "@wake")
    stage.owner.send("MODE", channel.name, "+o", "alice")
    await stage.owner.settle("chinwag")
    await channel.use("alice", "sleep", seconds=999_999)
    assert "Asleep here for 24 hours;" in channel.heard[-1]


async def test_ai_and_the_log_say_who_asked_until_they_are_erased(channel, model, stage):
    await channel.use("hushy", "sleep")
    assert "I'm asleep for another 10 minutes, as hushy asked; @wake wakes me." in (await channel.say("bob", "@ai"))[0]
    assert f"asleep channel={channel.name} nick=hushy seconds=600" in (stage.home / "logs/messages.log").read_text()
    await channel.say("hushy", "@privacy erase")
    await channel.say("hushy", "@privacy erase confirm")
    assert "as somebody asked" in (await channel.say("bob", "@ai"))[0]
    await channel.say("bob", "@wake")
    assert "asleep" not in (await channel.say("bob", "@ai"))[0]
