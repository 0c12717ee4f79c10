"""Three real bots, each with its own home and network, on one database. One is killed in the middle of a call."""

import asyncio
import re
import time
from contextlib import AsyncExitStack

from cluster import PASSWORD

from chinwag.llm.billing.caps import DAY
from chinwag.testing.bot import BotProcess
from chinwag.testing.client import Client
from chinwag.testing.model import ScriptedModel
from chinwag.testing.server import Server
from chinwag.testing.stage import BOT, environment, options, private

PEOPLE, CALLS = 6, 10


class Site:
    async def open(self, stack, home, url):
        self.server, self.model = await stack.enter_async_context(Server()), ScriptedModel()
        await stack.enter_async_context(self.model)
        settings = {"databaseUrl": url, "modelPrices": "scripted=0.1/call", "budgetDaily": CALLS / 10, "timeout": 600}
        given = ["--server", self.server.url, "--network", home.name, "--channel", "#c", *options(self.model, settings)]
        self.launch = lambda: stack.enter_async_context(BotProcess.run(home, given, environment()))
        self.bot = await self.launch()
        self.people = [await stack.enter_async_context(Client(self.server.port, f"p{n}")) for n in range(PEOPLE)]
        for person in self.people:
            await person.join("#c")

    async def joined(self):
        await self.bot.unless_it_ends(self.server.until_joined(BOT, "#c"))

    def said(self, pattern):
        lines = (line for line in self.server.received if line.command == "PRIVMSG" and line.hostmask.nickname == BOT)
        return sorted(found[1] for line in lines if (found := re.search(pattern, line.params[1])))

    async def all_say(self, text):
        for person in self.people:
            person.say("#c", text.format(person.nick))

    async def settle(self):
        for person in self.people:
            await person.settle(BOT)


async def test_they_keep_to_one_budget_and_fire_each_job_once(cluster, tmp_path):
    if (left := DAY - time.time() % DAY) < 120:
        await asyncio.sleep(left)  # The budget would start again half way.
    # It has no tables, so they also race to make them.
    url, sites = cluster.database(), [Site() for _ in range(3)]
    doomed, *others = sites
    async with AsyncExitStack() as stack:
        for number, site in enumerate(sites):
            await site.open(stack, tmp_path / f"net{number}", url)
        for number, site in enumerate(sites):
            await site.joined()
            await site.all_say(f"@remind in 1 hour parcel-{number}-{{}}")
            await site.settle()
        assert PASSWORD not in str(await private(doomed.people[0], "@config plugins.LLM.databaseUrl"))

        doomed.model.pause()
        for person in doomed.people[:2]:
            person.say("#c", "@ask anybody there?")
        await doomed.model.until_asked(2)
        for site in others:
            await site.all_say("@ask what is new, asks {}?")
        await doomed.bot.kill()
        doomed.model.resume()
        async with asyncio.timeout(60):  # The last answer may come on either server.
            while sum(len(site.said(r"(OK\.)")) for site in others) != CALLS - 2:
                await asyncio.sleep(0.05)
        # As if a minute had passed for the dead bot's reservations, and an hour for the reminders.
        cluster.run(url, "UPDATE reservations SET expires = 0")
        cluster.run(url, "UPDATE jobs SET due = due - 3600, next_at = next_at - 3600")
        for site in others:
            await site.settle()
            await site.server.until(lambda site=site: len(site.said(r"Reminder #\d+: (parcel\S+)")) >= PEOPLE)
            await site.settle()
        assert any(site.said(r"(budget of \$1\.00 for today is used up)") for site in others)
        assert cluster.run(url, "SELECT network, count(*), max(takes) FROM jobs GROUP BY 1") == [("net0", PEOPLE, 0)]

        await doomed.server.until(lambda: not doomed.server.network.member(BOT))
        doomed.bot = await doomed.launch()
        await doomed.joined()
        await doomed.server.until(lambda: len(doomed.said(r"Reminder #\d+: (parcel\S+)")) >= PEOPLE)
        assert "used up" in str(await private(doomed.people[0], "@ask and now?"))

        assert sum(len(site.model.requests) for site in sites) == CALLS
        total = "SELECT sum(amount) FROM {} WHERE account = 'all' AND length(period) = 10"
        assert [cluster.run(url, total.format(table)) for table in ("spending", "reservations")] == [
            [((CALLS - 2) * 10**8,)],
            [(2 * 10**8,)],
        ]
        for number, site in enumerate(sites):
            assert site.said(r"Reminder #\d+: (parcel\S+)") == [f"parcel-{number}-p{n}" for n in range(PEOPLE)]
            assert PASSWORD not in site.bot.output
        assert cluster.run(url, "SELECT * FROM jobs") == []
