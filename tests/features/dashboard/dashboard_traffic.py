"""A bot with a dashboard, and a month of made-up traffic written straight to its tables."""

import random

import aiohttp

from chinwag.core.trace import Trace
from chinwag.infra.store import jobs, reply_traces
from chinwag.infra.store.jobs import Owner
from chinwag.infra.store.reply_traces import Reply
from chinwag.infra.store.tables import usage
from chinwag.testing.bot import FREE_PORT

TOKEN = "test-only-admin-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PLACES = {"#python": 30, "#linux": 18, "#offtopic": 12, "": 8, "#rust": 5, "#ops": 3, "#games": 2, "#music": 1}
# Each one's share of the calls, and its usual dollars and milliseconds.
MODELS = {
    "anthropic/claude-haiku-5-5": (70, 0.004, 1300),
    "openai/gpt-4o-mini": (20, 0.001, 900),
    "gemini/gemini-2.5-pro": (8, 0.02, 5000),
    "xai/grok-imagine-image": (2, 0.07, 11000),
}
STATUSES = {"success": 970, "timeout": 10, "rate_limit": 10, "content_blocked": 6, "unavailable": 4}
GUARDS = ("claimed an action that no tool did", "removed a composed link", "held a call for approval")
CAUSES = ("they addressed me", "they followed up on my answer", "they gave the command ask")


async def start(bench, **settings):
    await bench.start(**{"httpListen": FREE_PORT, "adminToken": TOKEN} | settings)
    return bench.engine.services.site.server.url


async def fetch(url, headers=None, form=None):
    method = "POST" if form else "GET"
    async with aiohttp.request(method, url, headers=headers, data=form, allow_redirects=False) as response:
        return response.status, response.headers, await response.text()


def call(at, **changes):
    who = {"request_id": "", "network": "net", "place": "#chan", "person": "$alice", "nick": "alice"}
    what = {"workload": "ask", "model": "openai/small", "status": "success", "cost": 0.01, "elapsed_ms": 1000}
    return {"at": at, **who, **what, "prompt_tokens": 0, "cached_tokens": 0, "completion_tokens": 0} | changes


def fill(db, now, calls):
    chance, rows = random.Random(1), []
    busy = [chance.uniform(0.4, 1.6) for _ in range(30)]

    def one_of(weights):
        return chance.choices(list(weights), list(weights.values()))[0]

    for number in range(calls):
        at = now - 20 - 86400 * (chance.choices(range(30), busy)[0] + chance.random())
        model, status = one_of({name: share for name, (share, _, _) in MODELS.items()}), one_of(STATUSES)
        _, dollars, milliseconds = MODELS[model]
        size, worked = chance.lognormvariate(0, 0.5), status == "success"
        row = call(
            at,
            request_id=f"{chance.getrandbits(32):08x}",
            place=one_of(PLACES),
            model=model,
            workload="draw:image" if "image" in model else "ask",
            status=status,
            cost=None if status == "timeout" else dollars * size * worked,
            elapsed_ms=round(milliseconds * size),
            prompt_tokens=round(2400 * size) * worked,
            cached_tokens=round(2000 * size) * worked * (chance.random() < 0.7),
            completion_tokens=60 * worked,
        )
        rows.append(row)
        if at > now - 7 * 86400:
            trace = Trace(at, chance.choice(CAUSES), True, [at - 60], guards=[], failed=not worked)
            trace.guards += [chance.choice(GUARDS)] * (number % 17 == 0)
            ended = at + row["elapsed_ms"] / 1000
            reply_traces.add(db, Reply(row["request_id"], ended, "net", row["place"], "$alice", "alice", trace))
    db.execute(usage.insert(), rows)
    for number in range(14):
        owner = Owner("net", "#python", "$alice", "alice", "", "alice", "")
        jobs.add(db, "reminder" if number else "verse_upkeep", owner, now, now + 86400, {})
