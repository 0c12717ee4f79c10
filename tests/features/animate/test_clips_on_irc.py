import asyncio
import sqlite3
from contextlib import closing

from video_server import Studio

from chinwag.testing.stage import BOT, OWNER, Stage


async def test_orders_are_commands_and_talk_is_not(channel, model, service):
    studio = Studio(service)
    for name, value in studio.settings.items():
        await channel.set_globally(name, value)
    await channel.set(subjectResearchEnabled=False)
    await channel.person("vera", account=True)
    for talk in ("video games are fun", "how do I make a video in ffmpeg", "renders are slow", "animate is a verb"):
        assert await channel.say("vera", f"chinwag: {talk}") == ["vera: OK."]
        assert model.requests[-1].body.get("tool_choice", "auto") == "auto"
    assert "logged in" in "".join(await channel.say("guest", "@video a cat"))
    for position, text in enumerate(("@video cats dancing", "chinwag: animate a dog on skis"), 1):
        model.will_call("generate_video", prompt="A pet.")
        assert f"position {position}" in "".join(await channel.say("vera", text))
        assert list(model.requests[-1].tools) == ["generate_video"]
    [listing] = await channel.say("guest", "chinwag: renders")
    assert listing.index("cats dancing") < listing.index("a dog on skis")
    assert await channel.stage.command("renders clear") == "Cancelled 2 clips."
    await channel.say("vera", "@renders")
    assert sorted(studio.visits("DELETE")) == ["/v1", "/v2"]


async def test_after_a_kill_one_clip_arrives_and_the_one_in_doubt_is_not_sent_again(tmp_path, service):
    studio = Studio(service)
    async with Stage.open(tmp_path, studio.settings | {"subjectResearchEnabled": False}) as stage:
        await stage.owner.join("#stage")
        for _ in range(2):
            stage.model.will_call("generate_video", prompt="A pet.")
        stage.owner.say("#stage", "@animate a cat")
        await stage.owner.settle(BOT)
        studio.open.clear()
        studio.taken.clear()
        stage.owner.say("#stage", "@animate a dog")
        await asyncio.wait_for(studio.taken.wait(), 60)
        await stage.bot.kill()
        studio.open.set()
        studio.finish("v1")
        with closing(sqlite3.connect(tmp_path / "data" / "chinwag.db", isolation_level=None)) as db:
            db.execute("UPDATE jobs SET due = due - 100, next_at = next_at - 100")
        await stage.restart()

        def said(words):
            return any(line.command == "PRIVMSG" and words in line.params[1] for line in stage.server.received)

        await stage.server.until(
            lambda: (
                said(f'{OWNER}: Clip #1, "a cat", is ready: https://bot.example/llm/vid_')
                and said('"a dog", was being sent when I was stopped')
            ),
            timeout=60,
        )
    assert len(studio.forms) == 2
