"""The plugin `Settle` lets tests wait for the bot, and a bot that is started as usual doesn't have it."""

import asyncio
import subprocess
import sys

from chinwag.testing.stage import BOT, Stage, environment, options

SUCCEEDED = "The operation succeeded."


async def test_it_answers_across_reloads_and_with_none_of_our_plugins_loaded(tmp_path):
    async with Stage.open(tmp_path) as stage:
        listed = await stage.command("list")
        assert "LLM" in listed
        assert "Settle" not in listed
        stage.model.pause()
        stage.owner.say(BOT, "still being answered")
        await stage.model.until_asked(1)
        waiting = asyncio.create_task(stage.owner.settle())
        await asyncio.sleep(0)
        stage.owner.say(BOT, "@reload LLM")
        await waiting
        stage.model.resume()
        for name in ("Chat", "When", "Words", "Webhook"):
            assert await stage.command(f"unload {name}") == SUCCEEDED
        stage.owner.say(BOT, "@unload LLM")
        await stage.owner.expect(lambda line: line.params[-1] == SUCCEEDED)
        assert await stage.command("ping") == "pong"
        assert await stage.command("load LLM") == SUCCEEDED
        assert await stage.command("ask are you there?") == "OK."
    assert "Traceback" not in stage.bot.output


async def test_a_usual_start_in_the_same_home_does_not_answer(tmp_path):
    async with Stage.open(tmp_path) as stage:
        await stage.bot.stop()
        await stage.server.until(lambda: not stage.server.network.member(BOT))
        command = [sys.executable, "-m", "chinwag", "run", "--home", str(tmp_path), *options(stage.model)]
        variables = environment()
        bot = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL, env=variables)
        try:
            await stage.server.until_joined(BOT, "#stage")
            stage.owner.received.clear()
            stage.owner.say(BOT, "\x01SETTLE 1\x01")
            for _ in range(2):
                stage.owner.say(BOT, "are you there?")
                await stage.owner.expect(lambda line: line.params[-1] == "OK.")
            assert not [line for line in stage.owner.received if line.command == "NOTICE"]
        finally:
            bot.terminate()
            await bot.wait()
    assert "Settle" not in (tmp_path / "chinwag.conf").read_text()
