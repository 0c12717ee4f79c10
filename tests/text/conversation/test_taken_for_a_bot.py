import pytest


@pytest.mark.parametrize("flagged", [False, True])
async def test_ai_off_and_privacy_work_for_somebody_whom_the_loop_guard_has_stopped(channel, stage, flagged):
    await channel.set(botLoopReplyLimit=1)
    ann = await channel.person("ann")
    if flagged:
        ann.send("MODE", "ann", "+B")
    stage.owner.send("MODE", channel.name, "+o", "ann")
    for _ in range(10):
        await channel.say("ann", "chinwag: and you?")
    assert not await channel.say("ann", "chinwag: and you?")
    assert await channel.say("ann", "@privacy erase")
    assert "Erased" in (await channel.say("ann", "@privacy erase confirm"))[0]
    assert "AI is off here" in (await channel.say("ann", "chinwag: ai off"))[0]
