"""Settings that other tests leave at their defaults, each changed here to see that it does what the manual says."""

import asyncio
import json

import pytest

from chinwag.app.catalogue import COMMANDS
from chinwag.app.home import Home
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.animate.settings import ANIMATE
from chinwag.features.code.settings import REQUESTS
from chinwag.features.draw import DRAWINGS
from chinwag.features.meme.settings import MEME
from chinwag.features.memory.tables import memories
from chinwag.features.story import STORIES
from chinwag.hosts.console import Console
from chinwag.infra.store import tables
from chinwag.llm.local import runtime
from chinwag.runtime.api.feature import Request
from chinwag.runtime.dispatch import rate_limits
from chinwag.runtime.dispatch.work import Overheard

COMMAND = {command.name: command for command in COMMANDS}
PAGES = "https://bot.example/llm"
DAY = 86_400
QUESTION = "how do I undo a git commit?"
PICTURE = {"id": 1, "caption": "Mist", "image_prompt": "mist"}
TALE = json.dumps(
    {"title": "Mist", "style": "ink", "story_markdown": "Dusk.\n\n[[illustration:1]]", "illustrations": [PICTURE]}
)


def chats(**values):
    return {f"plugins.Chat.{name}": value for name, value in values.items()}


async def run(bench, name, text, **who):
    """The command's reply, or its error."""
    try:
        return await bench.ask(text, command=COMMAND[name], **who)
    except ChinwagError as error:
        return str(error)


async def test_chats_tokens_prompt_and_joiner(channel, model):
    await channel.set(max_tokens=512, system_prompt="Be a pirate.", join_string="' ~ '")
    model.will_say("a\nb")
    assert await channel.say("alice", "@chat hello") == ["alice: a ~ b"]
    assert (model.requests[0].body["max_tokens"], model.requests[0].system[-12:]) == (512, "Be a pirate.")


async def test_trigger_words_draw_an_answer_to_a_statement(channel):
    await channel.set(privacyOptInOnly=False, passive_mode="smart", passive_probability=1, passive_wait=0)
    assert await channel.say("alice", "I have an idea about the build") == []
    await channel.set(passive_trigger_words="help thoughts idea")
    assert await channel.say("alice", "I have an IDEA about the build") == ["alice: OK."]


async def test_a_spell_of_talk_ends_at_its_timeout_and_the_cooldown_follows(bench):
    timing = chats(passive_engagement_timeout=1000, passive_cooldown=2000)
    await bench.start(privacyOptInOnly=False, **timing, **chats(passive_mode="smart", passive_probability=1))
    asked = []
    for nick, quiet in (("ann", 0), ("ben", 200), ("cy", 1100), ("di", 1500), ("ed", 500)):
        bench.clock.skipped += quiet
        line = Line(Place("net", "#chan"), Person(nick), QUESTION, Room("chinwag"), bench.clock.now())
        bench.engine.take(Overheard(line))
        await bench.engine.idle()
        asked.append(len(bench.model.requests))
    assert asked == [1, 2, 2, 2, 3]


async def test_historys_trigger_words_and_sizes(channel, model, service):
    service.answer("/v1/search", {"lines": [{"nick": "bob", "text": f"heron {n} {'x' * 50}"} for n in range(9)]})
    await channel.set(privacyOptInOnly=False, history_service_url=service.url, history_service_timeout=30)
    await channel.set(history_trigger_words="minutes, last week")
    await channel.say("alice", "@chat recap the last one")
    assert not service.visits
    for values, lines in (({}, 9), ({"history_max_lines": 4}, 4), ({"history_max_chars": 230}, 2)):
        await channel.set(**values)
        await channel.say("alice", "@chat what happened last week?")
        assert model.requests[-1].text.count("heron") == lines


async def test_the_prompt_of_catchup(channel, model):
    await channel.set(privacyOptInOnly=False, catchupSystemPrompt="Sum up in verse.")
    for text in ("one", "two", "three", "four"):
        await channel.say("bob", text)
    await channel.say("alice", "@catchup 1h")
    assert "Sum up in verse." in model.requests[-1].system


async def test_a_host_that_counts_as_a_bot_is_stopped_for_the_window(channel, model):
    async def answers(times):
        before = len(model.requests)
        for _ in range(times):
            await channel.inject(f":robot!r@one.Bots.example PRIVMSG {channel.name} :chinwag: hi")
        return len(model.requests) - before

    await channel.set_globally("botLoopHostSuffixes", "other.example bots.example")
    assert await answers(4) == 3
    await channel.set(botLoopWindow=0)
    assert await answers(1) == 1


async def test_channels_can_start_off_on_any_network(channel):
    await channel.set_globally("channelsStartOff", True)
    assert await channel.say("alice", "chinwag: hi") == []
    await channel.say("boss", "@ai on")
    assert await channel.say("alice", "chinwag: hi") == ["alice: OK."]


async def test_the_hourly_cap_on_repeats(channel):
    await channel.set(reminderRepeatsPerHour=4)
    assert "over 2 an hour" in (await channel.say("alice", "@remind every 20 minutes stretch"))[0]
    assert "set for" in (await channel.say("alice", "@remind every 30 minutes stretch"))[0]
    await channel.say("alice", "@remind clear")


@pytest.mark.parametrize("provider", ["openrouter", "ollama"])
async def test_a_providers_address(channel, service, provider):
    service.answer("/v9/chat/completions", {"choices": [{"message": {"content": "Moved."}, "finish_reason": "stop"}]})
    await channel.set(assistantModel=f"{provider}/x", **{f"{provider}ApiBase": f"{service.url}/v9"})
    assert await channel.say("alice", "chinwag: hi") == ["alice: Moved."]


async def test_accounts_of_replies_are_kept_for_why_days(bench):
    bench.engine.take(
        Request(Line(Place("net", "#chan"), Person("alice"), "hi", Room("chinwag")), COMMAND["ask"], "hi")
    )
    await bench.engine.idle()
    for days, kept in ((10, 1), (8, 0)):
        await bench.stop()
        bench.clock.skipped = 9 * DAY
        await bench.start(whyDays=days)
        await bench.engine.idle()
        assert len(await bench.rows(tables.replies)) == kept


@pytest.mark.parametrize(("days", "quiet", "facts"), [(2, 3, 0), (30, 20, 1), (0, 900, 1)])
async def test_the_life_of_a_candidate(bench, days, quiet, facts):
    await bench.start(memoryEnabled=True, memoryCandidateTTLDays=days)
    for _ in range(2):
        bench.model.will_say("Nice.")
        bench.model.will_note("has a cat")
        await bench.ask("I have a cat")
        await bench.engine.idle()
        await bench.skip(quiet * DAY)
    assert len(await bench.rows(memories)) == facts


async def test_each_kind_of_call_has_its_own_timeout_and_expiry(bench, service, monkeypatch):
    async def embedded(*_):
        return runtime.Endpoint(service.url, "key")

    for path in ("/", "/chat/completions", "/v1/images/generations"):
        service.answer_with(path, lambda _: asyncio.Event().wait())
    monkeypatch.setattr(runtime.LocalModels, "endpoint", embedded)
    values = {"httpUrlBase": PAGES, "subjectResearchEnabled": False, "imageApiBase": service.url, "drawTimeout": 1}
    values |= {"codeModel": "local/x", "localTimeout": 1, "codeExpiry": 300, "drawExpiry": 600}
    values |= {"verseEnabled": True, "verseModel": "codex/x", "codexUrl": f"ws://127.0.0.1:{service.port}"}
    await bench.start(**values, codexTimeout=1)
    await run(bench, "verseopt", "in", nick="cy")
    bench.model.will_call("generate_code", prompt="fib")
    coded = asyncio.create_task(run(bench, "code", "fib", nick="ann"))
    await bench.model.until_asked()
    bench.model.will_call("generate_image", prompt="a heron")
    drawn, played = await asyncio.gather(run(bench, "draw", "a heron"), run(bench, "rp", "I wait", nick="cy"))
    assert "timed out after 1 second. I'll keep trying for 5 minutes" in await coded
    assert "timed out after 1 second. I'll keep trying for 10 minutes" in drawn
    assert "timed out after 1 second" in played


async def test_a_storys_picture_has_a_timeout_of_its_own(bench, service):
    service.answer_with("/v1/images/generations", lambda _: asyncio.Event().wait())
    await bench.start(httpUrlBase=PAGES, imageApiBase=service.url, verseStorybookImageTimeout=1)
    bench.model.will_say(TALE)
    async with asyncio.timeout(40):  # The default is 45 seconds.
        assert "/story_" in await run(bench, "story", "the mist")
    assert len(service.visits) == 1


async def test_the_embedded_model_restarts_with_new_threads_or_context(tmp_path, monkeypatch):
    started = []

    async def child(arguments, quiet, on_report):
        started.append(arguments)
        on_report({"address": "http://127.0.0.1:9", "key": "key"})
        await asyncio.Event().wait()

    monkeypatch.setattr(runtime, "_run_child", child)
    models = runtime.LocalModels(host := Console(Home(tmp_path), []))
    for values in ({}, {}, {runtime.local_context: 8192}, {runtime.local_threads: 3}):
        host._values |= values
        await models.endpoint("a/b")
    await models.close()
    assert started == [["a/b", "0", "4096"], ["a/b", "0", "8192"], ["a/b", "3", "8192"]]


@pytest.mark.parametrize(("seconds", "seen"), [(200, 2), (50, 1), (0, 0)])
async def test_the_age_of_what_the_planner_of_a_picture_sees(bench, seconds, seen):
    await bench.start(httpUrlBase=PAGES, subjectResearchEnabled=False, drawContextMaxAgeSeconds=seconds)
    await bench.ask("an old egret")
    await bench.skip(100)
    await bench.ask("a new egret")
    bench.model.will_call("generate_image", prompt="a heron")
    await run(bench, "draw", "a heron")
    assert bench.model.requests[-1].text.count("egret") == seen


async def test_the_fallback_image_servers_steps_and_size(bench):
    fallback = {"imageFallbackApiBase": bench.model.url, "imageFallbackSteps": 9, "imageFallbackSize": "640x640"}
    await bench.start(httpUrlBase=PAGES, subjectResearchEnabled=False, drawAutoRewriteMax=0, **fallback)
    bench.model.will_call("generate_image", prompt="a duel")
    bench.model.will_refuse_image()
    assert "/img_" in await run(bench, "draw", "a duel")
    assert [bench.model.images[1].body[name] for name in ("num_inference_steps", "size")] == [9, "640x640"]


async def test_the_verses_roster_idle_limit_and_storybook_cooldown(bench):
    sizes = {"verseRosterMaxChars": 600, "verseRoleplayStickyTtlSeconds": 60, "verseStorybookCooldownSeconds": 3600}
    await bench.start(httpUrlBase=PAGES, verseEnabled=True, verseStorybookEnabled=True, **sizes)
    await run(bench, "verseopt", "in")
    for number in range(10):
        await run(bench, "versedit", f"add npc Guest{number} :: Drinks {'ale and ' * 10}tea.")
    await run(bench, "rp", f"I greet {' '.join(f'Guest{number}' for number in range(10))}")
    assert 0 < bench.model.requests[-1].text.count("Drinks") <= 5

    await run(bench, "rp", "on")
    for quiet, in_character in ((50, True), (70, False)):
        await bench.skip(quiet)
        line = Line(Place("net", "#chan"), Person("alice", "", "alice"), "I wait", Room("chinwag"))
        await bench.engine.respond(Request(line, COMMAND["ask"], line.text, prose=True))
        assert ("verse_act" in bench.model.requests[-1].tools) is in_character

    bench.model.will_call("verse_storybook", brief="mist")
    bench.model.will_say(TALE)
    assert "/story_" in await run(bench, "rp", "illustrate the mist")
    await bench.skip(1800)
    bench.model.will_call("verse_storybook", brief="mist")
    await run(bench, "rp", "illustrate the mist")
    assert "another storybook in 30 minutes" in bench.model.requests[-1].results[-1]["error"]


@pytest.mark.parametrize("name", ["ask", "command", "code", "draw", "meme", "story", "animate"])
@pytest.mark.parametrize("tier", ["", "Trusted", "Unreg"])
def test_each_tier_of_each_bucket_has_its_own_count_and_window(tmp_path, name, tier):
    [bucket] = [
        one
        for one in (rate_limits.ASK, rate_limits.COMMAND, REQUESTS, DRAWINGS, MEME, STORIES, ANIMATE)
        if one.name == name
    ]
    stem = f"plugins.LLM.{name}{tier}RateLimit"
    rates = rate_limits.RateLimits(Console(Home(tmp_path), [(f"{stem}Count", "7"), (f"{stem}Window", "9000")]))
    line = Line(Place("net", "#chan"), Person("al", "a@host", "" if tier == "Unreg" else "al"), "", Room("chinwag"))
    granted = {"trusted"} if tier == "Trusted" else set()
    for _ in range(7):
        rates.spend(bucket, line, granted, 0)
    with pytest.raises(rate_limits.Denied):
        rates.spend(bucket, line, granted, 8999)
    rates.spend(bucket, line, granted, 9000)


async def test_the_plugins_help_names_the_operators_page(channel, stage):
    await stage.command("load Plugin")
    assert (await stage.command("plugin help LLM")).endswith("or use 'ask'.")
    await channel.set_globally("helpUrl", "https://example.org/bot")
    assert (await stage.command("plugin help LLM")).endswith("More: https://example.org/bot")
    await stage.command("unload Plugin")
