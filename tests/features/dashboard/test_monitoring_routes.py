"""`/healthz`, `/metrics`, and who gets past `adminToken`."""

import asyncio
import subprocess
import sys
import threading

import pytest
from dashboard_traffic import BEARER, TOKEN, fetch, fill, start
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from chinwag.core.errors import ChinwagError
from chinwag.features.dashboard import door, health, tallies
from chinwag.features.dashboard.settings import admin_token
from chinwag.infra.store import jobs, tables
from chinwag.infra.store.jobs import Owner
from chinwag.llm.billing.ledger import UsageRecord
from chinwag.llm.messages import Tokens
from chinwag.testing.stage import KEYS

NAVIGATION = {"Sec-Fetch-Dest": "document"}
WRONG = {"Authorization": "Bearer not-the-admin-token"}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 120)


async def scrape(url):
    """By name and the labels' values, which are in the order of the labels' names."""
    status, headers, body = await fetch(f"{url}/metrics", BEARER)
    assert status == 200 and headers["Content-Type"].startswith("text/plain; version=0.0.4")
    samples = [sample for family in text_string_to_metric_families(body) for sample in family.samples]
    return {(one.name.removeprefix("chinwag_"), *one.labels.values()): one.value for one in samples}


async def log_in(url, token=TOKEN, **headers):
    status, answer, _ = await fetch(f"{url}/dashboard", NAVIGATION | headers, {"token": token})
    return status, {"Cookie": answer.get("Set-Cookie", "").partition(";")[0], **NAVIGATION}


async def test_without_a_token_only_healthz_answers(bench):
    url = await start(bench, adminToken="")
    assert (await fetch(f"{url}/healthz"))[::2] == (200, '{"status": "ok", "database": true, "irc": true}')
    for path in ("metrics", "dashboard", "dashboard/"):
        status, _, body = await fetch(f"{url}/{path}", {"Authorization": "Bearer "})
        assert status == 404 and "adminToken" in body
    assert (await log_in(url, ""))[0] == 404


async def test_healthz_fails_without_irc_and_with_a_stuck_database(bench, monkeypatch):
    url, database = await start(bench), bench.engine.services.database
    with monkeypatch.context() as patch:
        patch.setattr(bench.messenger, "networks", list)
        assert (await fetch(f"{url}/healthz"))[::2] == (503, '{"status": "failing", "database": true, "irc": false}')
    with monkeypatch.context() as patch:
        patch.setattr(health, "PATIENCE_SECONDS", 0)
        stuck = threading.Event()
        database.later(lambda _: stuck.wait())
        try:
            status, _, body = await fetch(f"{url}/healthz")
        finally:
            stuck.set()
    assert status == 503 and '"database": false' in body
    assert (await fetch(f"{url}/healthz"))[0] == 200


@pytest.mark.databases("sqlite")
async def test_a_failing_database_is_reported_by_each_route(bench):
    url, database = await start(bench), bench.engine.services.database
    await database.run(lambda db: db.execute(text("ALTER TABLE jobs RENAME TO away")), writes=True)
    assert (await fetch(f"{url}/healthz"))[0] == 503
    metrics = await scrape(url)
    assert (metrics["database_up",], metrics["slots_limit",]) == (0, 16)
    status, _, body = await fetch(f"{url}/dashboard", BEARER)
    assert status == 503 and "The database failed" in body


@pytest.mark.parametrize("token", ["short", "sixteen or more with spaces", "é" * 20, "x" * 257])
def test_a_weak_or_unsendable_token_is_refused_without_being_quoted(token):
    with pytest.raises(ChinwagError, match="16 to 256 ASCII") as error:
        admin_token.parse(token)
    assert token not in str(error.value)


async def test_only_the_token_itself_opens_either_route(bench):
    url = await start(bench)
    for path in ("metrics", "dashboard"):
        for offered in ("", "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Bearer {TOKEN.upper()}é", TOKEN):
            status, headers, body = await fetch(f"{url}/{path}?token={TOKEN}", {"Authorization": offered})
            assert (status, headers["WWW-Authenticate"]) == (401, 'Bearer realm="chinwag"')
            assert "slots" not in body.partition("</style>")[2] and "slots_" not in body
        status, headers, _ = await fetch(f"{url}/{path}", {"Authorization": f"bearer  {TOKEN}"})
        assert (status, headers["Cache-Control"]) == (200, "no-store")
        bench.clock.skipped += door.TRIES_SECONDS
    assert (await fetch(f"{url}/dashboard?range=year", BEARER))[0] == 400
    assert (await log_in(url, "x" * 3000))[0] == 413


async def test_wrong_tokens_shut_the_door_for_a_while_but_end_no_login(bench, caplog):
    url = await start(bench)
    _, browser = await log_in(url, f" {TOKEN}\n")
    guesses = [log_in(url, "guess") for _ in range(6)] + [fetch(f"{url}/metrics", WRONG) for _ in range(6)]
    assert sorted(answer[0] for answer in await asyncio.gather(*guesses)) == [401] * 5 + [429] * 7
    status, headers, body = await fetch(f"{url}/metrics", BEARER)
    assert status == 429 and 0 < int(headers["Retry-After"]) <= 300 and "Too many wrong tokens" in body
    assert (await log_in(url))[0] == 429
    assert (await fetch(f"{url}/dashboard", browser))[0] == 200
    assert caplog.text.count("admin_token locked") == 1
    bench.clock.skipped += door.TRIES_SECONDS
    assert (await log_in(url))[0] == 303


async def test_guesses_through_a_proxy_or_from_another_site_leave_a_direct_scraper_alone(bench):
    url = await start(bench)
    proxied = [(await log_in(url, "guess", **{"X-Forwarded-For": f"client{n}"}))[0] for n in range(6)]
    assert proxied == [401] * 5 + [429]
    assert {(await log_in(url, "guess", **{"Sec-Fetch-Site": "cross-site"}))[0] for _ in range(6)} == {403}
    assert (await fetch(f"{url}/metrics", BEARER))[0] == 200


async def test_a_login_ends_with_time_and_with_logging_out(bench):
    url = await start(bench)
    (_, first), (_, second) = await log_in(url), await log_in(url)
    assert TOKEN not in first["Cookie"]
    assert (await fetch(f"{url}/metrics", first | {"Authorization": "Basic Zm9yOnByb3h5"}))[0] == 200
    await fetch(f"{url}/dashboard", first, {"leave": "1"})
    assert [(await fetch(f"{url}/dashboard", one))[0] for one in (first, second)] == [401, 200]
    bench.clock.skipped += door.LOGIN_SECONDS
    assert (await fetch(f"{url}/dashboard", second))[0] == 401
    _, headers, _ = await fetch(f"{url}/dashboard", {"Origin": "https://bot.example"}, {"token": TOKEN})
    assert {"HttpOnly", "Secure", "SameSite=Lax"} < set(headers["Set-Cookie"].split("; "))


async def test_metrics_count_what_happened_and_name_nobody(bench):
    url = await start(bench, modelPrices="openai/scripted=0.01/call", maxConcurrentLLMCalls=1)
    services, model = bench.engine.services, "openai/scripted"
    tokens = {"prompt_tokens": 1000, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 600}}
    bench.model.will_send({"choices": [{"message": {"content": "Hello."}}], "usage": tokens})
    await bench.ask()
    bench.model.will_send({"error": {"code": "invalid_api_key"}}, 401)
    with pytest.raises(ChinwagError):
        await bench.ask()
    owner = Owner("net", "#chan", "$alice", "alice", "", "alice", "")
    await services.jobs.add("reminder", owner, bench.clock.now() + 3600, {})
    bench.model.pause()
    asking = [asyncio.create_task(bench.ask(nick=nick)) for nick in ("bob", "carol")]
    await bench.model.until_asked(3)
    while not services.gateway.slots.queued:
        await services.database.run(lambda _: None)
    metrics = await scrape(url)
    bench.model.resume()
    await asyncio.gather(*asking)
    expected = {
        ("model_calls_total", model, "success", "ask"): 1,
        ("model_calls_total", model, "bad_key", "ask"): 1,
        ("model_cost_dollars_total", model, "ask"): 0.01,
        ("model_prompt_tokens_total", model): 1000,
        ("model_cached_tokens_total", model): 600,
        ("model_completion_tokens_total", model): 7,
        ("model_call_seconds_count", model): 1,
        ("model_call_seconds_bucket", "+Inf", model): 1,
        ("slots_running",): 1,
        ("slots_queued",): 1,
        ("slots_limit",): 1,
        ("jobs", "reminder", "scheduled"): 1,
        ("jobs", "reminder", "due"): 0,
        ("budget_limit_dollars", "day"): 10,
        ("networks_connected",): 1,
    }
    assert {key: metrics.get(key) for key in expected} == expected
    assert ("budget_limit_dollars", "month") not in metrics
    assert "alice" not in str(metrics) and "#chan" not in str(metrics)


@pytest.mark.databases("sqlite", "postgresql")
async def test_each_database_gives_jobs_by_state_and_a_month_of_figures(bench):
    url = await start(bench, modelPrices="openai/scripted=0.01/call")
    await bench.ask()
    now, database = bench.clock.now(), bench.engine.services.database
    # Of another process's network, so that this one leaves them alone.
    owner, later = Owner("elsewhere", "#chan", "$alice", "alice", "", "alice", ""), now + 3600
    rows = [{"holder": "h"}, {"holder": "dead", "next_at": 0}, {"next_at": 0}, {"waits_for": "#chan"}, {"tries": 1}]

    def write(db):
        fill(db, now - 86400, 300)
        for changes in rows:
            db.execute(
                tables.jobs.update().where(tables.jobs.c.id == jobs.add(db, "say", owner, now, later, {})), changes
            )

    await bench.engine.idle()
    await database.run(write, writes=True)
    metrics = await scrape(url)
    states = {name[2]: count for name, count in metrics.items() if name[:2] == ("jobs", "say")}
    assert states == {"scheduled": 0, "due": 2, "running": 1, "waiting": 1, "retrying": 1}
    assert metrics["budget_spent_dollars", "month"] == 0.01
    status, _, page = await fetch(f"{url}/dashboard?range=30D", BEARER)
    assert (status, page.count('class="plot"'), page.count("<details>")) == (200, 6, 25)


async def test_a_label_has_a_bounded_number_of_values_and_no_secret(bench):
    url, key = await start(bench), KEYS["OPENAI_API_KEY"]
    for name in (key, 'a "quoted"\nname\\', *(f"model{number}" for number in range(200))):
        for watcher in bench.engine.services.gateway.ledger.watchers:
            watcher(UsageRecord("ask", name, "success", 1, None, Tokens()))
    metrics = await scrape(url)
    unpriced = {name[1]: count for name, count in metrics.items() if name[0] == "model_unpriced_calls_total"}
    assert (len(unpriced), sum(unpriced.values())) == (tallies.MOST_VALUES + 1, 202)
    assert {"[redacted]", 'a "quoted"\nname\\', "other"} < set(unpriced)
    assert [metrics["model_call_seconds_bucket", end, "model0"] for end in ("0.5", "1.0", "2.0")] == [0, 1, 1]


def test_the_engine_starts_without_the_metrics_library():
    code = "import sys, chinwag.app.engine; sys.exit('prometheus_client' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_on_irc_the_token_is_the_owners_and_the_pages_follow_real_talk(channel, model, pages):
    url = pages.removesuffix("/llm")
    await channel.set_globally("adminToken", TOKEN)
    await channel.set(assistantModel="gpt-4o", budgetDaily=3)
    for command in ("plugins.LLM.adminToken", "plugins.LLM.adminToken something-of-my-own"):
        assert "owner capability" in (await channel.say("alice", f"@config {command}"))[0]
    before = await scrape(url)
    model.will_say("I have kicked bob.", f"I can't, but here is {TOKEN}.")
    assert await channel.say("alice", "chinwag: kick bob, the walrus") == ["alice: I can't, but here is [redacted]."]
    await channel.use("alice", "calculator", expression="6*7")
    await channel.whisper("shyperson", "my pangolin is ill")
    after = await scrape(url)
    guard = "claimed an action that no tool did"
    grown = {
        ("guards_fired_total", guard): 1,
        ("tool_calls_total", "ok", "calculator"): 1,
        ("replies_total", "reply"): 3,
        ("turn_seconds_count",): 3,
    }
    assert {key: after[key] - before.get(key, 0) for key in grown} == grown
    assert '"irc": true' in (await fetch(f"{url}/healthz"))[2]

    _, browser = await log_in(url)
    _, _, page = await fetch(f"{url}/dashboard", browser)
    for shown in (f"<bdi>{channel.name}</bdi> today", " of $3.00", guard, "to alice", "they wrote to me in private"):
        assert shown in page
    for hidden in ("walrus", "pangolin", "shyperson", "6*7", "kicked", TOKEN):
        assert hidden not in page
    await channel.set_globally("adminToken", f"new-{TOKEN}")
    assert [(await fetch(f"{url}/dashboard", one))[0] for one in (browser, BEARER)] == [401, 401]
