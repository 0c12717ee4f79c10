"""LLM, When, Words and Webhook in a stock Limnoria: alone, together, and while one of them comes and goes."""

import asyncio
import re
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
import pytest
from aiohttp.test_utils import unused_port
from test_stock_limnoria import stock

from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.service import Service

DONE = "The operation succeeded."
ID = "a1" * 16
PLUGINS = ("LLM", "When", "Words")
THREADS = """
import threading
from supybot import callbacks

class Threads(callbacks.Plugin):
    def ours(self, irc, msg, args):
        "takes no arguments"
        names = [thread.name for thread in threading.enumerate() if thread.name.startswith(("chinwag", "asyncio"))]
        irc.reply(" ".join(names) or "none")

Class = Threads
"""
# The example in docs/webhooks.md.
DEPLOYS = re.search(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/webhooks.md").read_text(), re.DOTALL)[1]


class Operator:
    def __init__(self, client, service, folder):
        self._client, self.service, self.folder = client, service, folder

    async def say(self, text):
        self._client.say("#chan", text if text.startswith("@") else f"chinwag: {text}")
        return await self.hear()

    async def hear(self):
        reply = await self._client.expect(lambda line: line.command == "PRIVMSG" and line.source.startswith("chinwag!"))
        return reply.params[1].removeprefix("boss: ")

    async def do(self, *commands):
        for command in commands:
            assert await self.say(f"@{command}") == DONE, command

    async def load(self, plugin):
        await self.do(f"load {plugin}", "config plugins.LLM.multilineMaxLines 0")
        addresses = ("When.site_url", "When.api_url", "Words.dictionary_url", "Words.datamuse_url")
        await self.do(*(f"config plugins.{name} {self.service.url}" for name in addresses))
        if plugin == "When":
            assert (await self.say(f"when ~link {self.service.url}/schedule/{ID}")).startswith("Linked")

    async def working(self):
        trials = {"LLM": ("how are you?", "OK."), "When": ("when", "Player 0 (for"), "Words": ("spell cat", "right")}
        return {plugin for plugin, (text, sign) in trials.items() if sign in await self.say(text)}

    async def engines(self):
        names = (await self.say("ours")).split()
        assert sum(name.startswith("chinwag-database") for name in names) == names.count("chinwag")
        return names.count("chinwag")


@pytest.fixture(scope="module")
async def boss(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apart")
    async with AsyncExitStack() as stack:
        server, model, service = [await stack.enter_async_context(part()) for part in (Server, ScriptedModel, Service)]
        people = [f"Player {number}" for number in range(20)]
        rows = [
            {"profileId": who, "dayKey": str(day), "timeSlot": f"{hour:02}:{minute}", "timezone": "UTC"}
            for who in people
            for day in range(7)
            for hour in range(24)
            for minute in ("00", "30")
        ]
        value = {
            "type": "recurring",
            "creatorTimezone": "UTC",
            "profiles": [{"_id": who, "displayName": who} for who in people],
            "selections": [row | {"state": "can-do"} for row in rows],
        }
        service.answer("/api/query", {"status": "success", "value": value})
        service.answer("/words", [{"word": "cat"}])
        bot = await stack.enter_async_context(stock(folder, server, model))
        for name, code in (("Threads", THREADS), ("Deploys", DEPLOYS)):
            (folder / "plugins" / name).mkdir()
            (folder / "plugins" / name / "__init__.py").write_text(code)
        client = await stack.enter_async_context(Client(server.port, "boss"))
        await client.join("#chan")
        boss = Operator(client, service, folder)
        assert await boss.say("config supybot.reply.whenAddressedBy.chars @") == DONE
        await boss.do("config supybot.abuse.flood.command False", "config supybot.abuse.flood.command.invalid False")
        await boss.do("load Threads")
        yield boss
        assert "Traceback" not in bot.output


@pytest.mark.parametrize("plugin", ["When", "Words"])
async def test_a_plugin_works_alone_and_leaves_no_thread(boss, plugin):
    await boss.load(plugin)
    assert await boss.working() == {plugin}
    await boss.do(f"unload {plugin}")
    assert await boss.say("ours") == "none"


async def test_webhook_works_alone_and_other_plugins_listen_through_its_reload(boss):
    async def hook(name, **fields):
        url, headers = f"http://{address}/hooks/{name}", {"Authorization": "Bearer test-only"}
        async with aiohttp.request("POST", url, json=fields, headers=headers) as answer:
            return answer.status

    address = f"127.0.0.1:{unused_port()}"
    secrets = r'"{\"deploy\": \"test-only\", \"reload\": \"test-only\"}"'
    await boss.do("load Deploys", "load Webhook", f"config plugins.LLM.httpListen {address}", "reload Webhook")
    await boss.do(f"config plugins.Webhook.secrets {secrets}", "config plugins.Webhook.announceChannel #chan")
    assert await asyncio.gather(boss.hear(), hook("deploy", version="1.2")) == ["Deployed 1.2", 202]
    assert await boss.say("@nextreload") == "Waiting."
    assert await asyncio.gather(boss.hear(), hook("reload")) == ["127.0.0.1 asked for a reload.", 200]
    with (boss.folder / "chinwag.conf").open("a") as file:
        file.write("supybot.plugins.Webhook.update_debounce: 7\n")
    await boss.do("reload Webhook", "flush")
    assert await hook("reload") == 200
    assert await boss.say("@config plugins.Webhook.update_debounce") == "7.0"
    await boss.do("unload Deploys", "unload Webhook")
    assert await boss.say("ours") == "none"


async def test_more_continues_a_long_reply_without_llm(boss):
    await boss.load("When")
    await boss.load("Words")
    assert "more line" in await boss.say("when")
    assert "Player 9" in await boss.say("more")
    await boss.load("LLM")
    assert await boss.say("@list When") == "when"
    await boss.do(*(f"unload {plugin}" for plugin in PLUGINS))


async def test_one_can_be_unloaded_or_reloaded_beside_the_others(boss):
    for plugin in PLUGINS:
        await boss.load(plugin)
    for plugin in PLUGINS:
        await boss.do(f"unload {plugin}")
        assert await boss.working() == set(PLUGINS) - {plugin}
        await boss.do(f"load {plugin}", f"reload {plugin}")
        assert await boss.working() == set(PLUGINS)
        assert await boss.engines() == 1
    await boss.do(*(f"unload {plugin}" for plugin in PLUGINS))
    assert await boss.say("ours") == "none"
