import socket

import aiohttp
import pytest

from chinwag.testing.stage import KEYS

LONG = "Use **SQLite** first. It needs no server.\n\n## Why\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n```python\nx = 1 < 2\n```"


async def get(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        return response.status, await response.text()


async def test_a_long_answer_is_a_teaser_and_a_page_of_its_markdown(channel, model, pages):
    key = KEYS["OPENAI_API_KEY"]
    model.will_say(f"<think>hidden thought</think>{LONG}\n\nThe key is {key}.", "One.\nTwo.\nThree.")
    (reply,) = await channel.say("alice", "chinwag: which <b>database</b>?")
    teaser, link = reply.split(" Full answer: ")
    assert teaser == "alice: Use SQLite first. It needs no server."
    assert link.startswith(f"{pages}/answer_")
    _, page = await get(link)
    for part in ("<strong>SQLite</strong>", "<td>2</td>", "&lt;b&gt;database", "openai/scripted", '<span class="mi">'):
        assert part in page
    assert "hidden thought" not in page and key not in page
    assert await get(link.replace(".html", "-1.txt")) == (200, "x = 1 < 2\n")
    assert await channel.say("alice", "chinwag: count") == ["alice: One.", "Two.", "Three."]


async def test_a_private_answers_link_goes_only_to_the_asker(channel, model, pages):
    model.will_say(LONG)
    (reply,) = await channel.whisper("alice", "which database?")
    assert pages in reply and not channel.heard


async def test_one_line_holds_teaser_and_link_in_any_script(channel, model, pages):
    await channel.set(multilineMaxLines=0)
    model.will_say("数据库很好用" * 200)
    (reply,) = await channel.say("alice", "chinwag: which?")
    assert "用" in reply and reply.endswith(".html")


async def test_limnorias_public_url_is_the_default(channel, model):
    await channel.set_globally("supybot.servers.http.publicUrl", "http://127.0.0.1:1/bot/")
    model.will_say(LONG)
    assert " http://127.0.0.1:1/bot/llm/answer_" in (await channel.say("alice", "chinwag: which?"))[0]


async def test_more_is_used_when_saving_fails(channel, model, pages, tmp_path):
    (tmp_path / "file").touch()
    await channel.set_globally("httpRoot", tmp_path / "file/llm")
    model.will_say(LONG)
    assert (await channel.say("alice", "chinwag: which?"))[-1].endswith("@more)")


async def test_the_server_follows_its_setting_and_survives_a_taken_port(channel, stage, pages):
    assert (await get(f"{pages}/"))[0] == 404
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        await channel.set_globally("httpListen", address)
        await stage.bot.until_it_prints(f"Can't listen on {address} (httpListen)")
    with pytest.raises(aiohttp.ClientConnectionError):
        await get(pages)
    await channel.say("alice", "the port is free now")
    assert (await get(f"http://{address}/llm/"))[0] == 404
