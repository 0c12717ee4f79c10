import asyncio
import json
import re
import shutil

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.features.story import LOST_AFTER, story
from chinwag.infra.store.tables import usage

BASE = "http://127.0.0.1:9/llm"
TALE = json.dumps(
    {
        "title": "The Lost Fox",
        "style": "soft watercolour",
        "story_markdown": "Dusk fell.\n\n[[illustration:1]]\n\nShe swam.\n\n[[illustration:2]]\n\nHome.",
        "illustrations": [
            {"id": 1, "caption": "Among trees", "image_prompt": "a fox in a wood"},
            {"id": 2, "caption": "The crossing", "image_prompt": "a fox in a river"},
        ],
    }
)


@pytest.fixture
async def bot(bench):
    bench.defaults = {"httpUrlBase": BASE}
    await bench.start()
    return bench


async def tell(bot, *answers):
    bot.model.will_say(*answers or [TALE])
    return await bot.ask("a lost fox", command=story)


def page(bot):
    return next(bot.home.data.rglob("story_*.html")).read_text()


async def test_a_story_is_a_page_with_pictures_in_one_style(bot):
    assert (await tell(bot)).startswith(f"“The Lost Fox” (2 pictures): {BASE}/story_")
    assert re.search(r"(?s)Dusk fell.*img_.*She swam.*img_.*Home", page(bot))
    assert len(set(re.findall(r"img_\w+", page(bot)))) == 2
    assert ["soft watercolour" in image.prompt for image in bot.model.images] == [True, True]
    assert [row.workload for row in await bot.rows(usage)] == ["story", "draw:image", "draw:image"]
    assert await bot.skip(LOST_AFTER + 1) == []


async def test_a_refused_picture_is_not_reworded_and_leaves_no_hole(bot):
    bot.model.refuses_images_of("river")
    assert "(1 of 2 pictures came out)" in await tell(bot)
    assert (len(bot.model.requests), len(bot.model.images)) == (1, 2)
    assert "Among trees" in page(bot)
    assert not re.search(r"The crossing|illustration:", page(bot))


async def test_with_no_picture_the_text_is_still_published_and_the_cause_named(bot):
    bot.model.refuses_images_of("fox")
    assert re.search(r"0 of 2 pictures came out.*/story_\S+ \| .*refus", await tell(bot))


async def test_the_json_gets_three_tries_and_a_refusal_one(bot):
    assert "2 pictures" in await tell(bot, "Once upon a time", TALE[:60], TALE)
    with pytest.raises(ChinwagError, match="in 3 tries"):
        await tell(bot, "{}", "[]", '{"story_markdown": "[[illustration:1]]"}')
    with pytest.raises(ChinwagError, match="declined"):
        await tell(bot, "I can't help with that.")
    assert (len(bot.model.requests), len(bot.model.images)) == (7, 2)


async def test_the_limits_hold(bot):
    await bot.start(verseStorybookMaxImages=1, verseStorybookMaxChars=20)
    assert "(1 picture, shortened to fit)" in await tell(bot)
    assert "Home." not in page(bot)


async def test_what_is_missing_is_named_before_anything_is_spent(bench, monkeypatch):
    with pytest.raises(ChinwagError, match="httpUrlBase"):
        await tell(bench)
    monkeypatch.delenv("XAI_API_KEY")
    await bench.start(httpUrlBase=BASE)
    with pytest.raises(ChinwagError, match="XAI_API_KEY"):
        await tell(bench)
    assert not bench.model.requests
    await bench.start(httpUrlBase=BASE, verseStorybookMaxImages=0)
    assert "(text only)" in await tell(bench)


@pytest.mark.parametrize(("seconds", "told"), [(0, False), (25, True)])
async def test_only_a_long_wait_gets_a_word_meanwhile(bot, capsys, seconds, told):
    bot.model.pause()
    telling = asyncio.create_task(tell(bot))
    await bot.model.until_asked()
    bot.clock.skipped += seconds
    bot.model.resume()
    await telling
    assert ("on their way" in capsys.readouterr().out) == told


async def test_a_killed_bot_owns_up_after_its_restart(bot, tmp_path_factory):
    bot.model.pause()
    telling = asyncio.create_task(tell(bot))
    await bot.model.until_asked()
    # The disk as a kill at this moment would leave it.
    left = type(bot.home)(tmp_path_factory.mktemp("killed"))
    shutil.copytree(bot.home.data, left.data, dirs_exist_ok=True)
    bot.model.resume()
    await telling
    bot.home = left
    await bot.start()
    assert "stopped before I finished your story “a lost fox”" in (await bot.skip(LOST_AFTER + 1))[0]


async def test_the_bucket_holds_and_a_stop_in_mid_story_is_announced(channel, model, stage):
    await channel.set_globally("httpUrlBase", BASE)
    alice = await channel.person("alice", account=True)
    await channel.person("bob", account=True)
    model.will_say(TALE, TALE)
    replies = [(await channel.say("bob", "@story a lost fox"))[0] for _ in range(3)]
    assert ["2 pictures" in reply for reply in replies] == [True, True, False]
    assert "Rate limit" in replies[2]
    model.pause()
    alice.say(channel.name, "@story a lost fox")
    await model.until_asked(3)
    await stage.command("reload LLM")
    await alice.settle("chinwag")
    assert "stopped before I could answer" in channel.heard[-1]
