"""A channel's operator can't raise the owner's bill without bound, or undo what the owner has turned off."""

import random

import pytest

from chinwag.app.catalogue import SETTINGS
from chinwag.core.errors import ChinwagError
from chinwag.core.setting import Scope
from chinwag.runtime.tools import tool_offer
from chinwag.testing.bot import BotProcess
from chinwag.testing.client import Client
from chinwag.testing.stage import BOT, Stage, environment, private

# A large value of these costs nothing, is cut where it is used, or is refused by the setting's own check.
UNBOUNDED = {
    *("verseEventRetentionDays", "verseAutoEntityRetireDays", "verseRoleplayStickyTtlSeconds"),
    *("passive_engagement_timeout", "passive_cooldown", "drawContextMaxAgeSeconds"),
    *("history_include_files", "history_result_limit", "drawAutoRewriteMax", "passive_probability", "lookahead_hours"),
}


@pytest.fixture
async def config(channel, stage):
    """Runs `config` as an operator of the channel, which stands in the place of `#`."""
    user = f"olga{channel.name[5:]}"
    await channel.whisper("olga", f"@user register {user} a-test-password")
    await stage.command(f"channel capability add {channel.name} {user} op")

    async def config(text):
        return " ".join(await channel.whisper("olga", f"@config {text.replace('#', channel.name)}"))

    yield config
    await stage.command(f"user unregister {user}")


def test_each_number_that_an_operator_can_set_has_a_bound():
    numbers = [one for one in SETTINGS if one.scope is Scope.CHANNEL and type(one.default) in (int, float)]
    assert {one.name for one in numbers if one.most is None and one.operator_limit is None} == UNBOUNDED


async def test_an_operator_cannot_undo_the_owners_off(channel, config):
    await channel.set(enabled=False)
    for attempt in (
        "channel # plugins.LLM.enabled True",
        "channel * # supybot.PLUGINS.llm.Enabled \"'on'\"",
        r'channel # "plugins.LLM.en\\x61bled" 1',
        "plugins.LLM.enabled.# yes",
        "conf.supybot.plugins.LLM.enabled.:127-0-0-1.# yes",
        "reset channel # plugins.LLM.enabled",
    ):
        assert "only my owner can turn it on again" in await config(attempt)
    assert not await channel.say("olga", f"{BOT}: hello?")


async def test_an_operator_turns_switches_on_and_off(stage, config):
    await stage.command("config setdefault plugins.LLM.bridgeEnabled")  # Another test may have chosen its value.
    for change in ("drawEnabled False", "drawEnabled True", "bridgeEnabled True", "enabled False"):
        assert "succeeded" in await config(f"channel # plugins.LLM.{change}")
    assert "succeeded" in await config("reset channel # plugins.LLM.enabled")
    assert await config("channel # plugins.LLM.enabled") == "True"


async def test_repeating_an_off_does_not_make_it_the_operators(channel, config):
    await config("channel # plugins.LLM.drawEnabled False")
    await channel.set(drawEnabled=False)
    assert "succeeded" in await config("channel # plugins.LLM.drawEnabled False")
    assert "only my owner" in await config("channel # plugins.LLM.drawEnabled True")


@pytest.mark.parametrize(
    ("name", "owners", "tighter", "looser"),
    [
        ("tools", "-web_*", "-web_* -calc*", "-calc*"),
        ("tools", "calculate", "none", "*"),
        ("bridgeAllowedPlugins", "Math Time", "Math", "Math Later"),
        ("commandPrefixes", "! ?", "! ? %", "!"),
        ("botLoopReplyLimit", "5", "2", "0"),
        ("botLoopWindow", "60", "600", "30"),
        ("animateSize", "640x480", "480x480", "1280x704"),
        ("animateSteps", "20", "10", "21"),
        ("recallDays", "30", "7", "31"),
    ],
)
async def test_an_operator_tightens_the_owners_value_and_cannot_lift_it(channel, config, name, owners, tighter, looser):
    await channel.set(**{name: owners})
    assert "succeeded" in await config(f"channel # plugins.LLM.{name} {tighter}")
    assert "only my owner can go beyond" in await config(f"channel # plugins.LLM.{name} {looser}")
    assert "succeeded" in await config(f"channel # plugins.LLM.{name} {owners}")


async def test_an_operator_has_a_ceiling_where_the_owner_has_chosen_nothing(config):
    assert "succeeded" in await config("channel # plugins.LLM.animateDuration 30")
    assert "Only my owner can take animateDuration beyond 30" in await config(
        "channel # plugins.LLM.animateDuration 31"
    )


def test_no_accepted_value_of_tools_offers_what_the_owner_withheld():
    rng, names = random.Random(1), ("web_fetch", "web_search", "doc_fetch", "calc")
    words = [sign + word for sign in ("", "+", "-") for word in (*names, "web_*", "*_fetch", "*")]
    for _ in range(5000):
        owners, added = (tuple(rng.sample(words, rng.randrange(4))) for _ in range(2))
        value = rng.choice((added, owners + added, added + owners))
        if tool_offer.chosen_tools.operator_limit.is_within(value, owners):
            for name in names:
                assert tool_offer._chooses(value, name, True) <= tool_offer._chooses(owners, name, True), (
                    value,
                    owners,
                )


async def test_the_owners_wider_off_wins_and_who_chose_what_outlasts_a_crash(tmp_path):
    async def config(text):
        await private(olga, "@identify olga a-test-password")
        return (await private(olga, f"@config channel #stage plugins.LLM.{text}"))[0]

    async with Stage.open(tmp_path) as stage, Client(stage.server.port, "olga") as olga:
        await private(olga, "@user register olga a-test-password")
        await stage.command("channel capability add #stage olga op")
        for change in ("drawEnabled True", "memeEnabled True", "bridgeEnabled True", "enabled False"):
            assert "succeeded" in await config(change)
        await stage.command("config plugins.LLM.bridgeEnabled False")
        await stage.command("config network plugins.LLM.drawEnabled False")
        await stage.bot.kill()
        await stage.server.until(lambda: not stage.server.network.member(BOT))
        with (tmp_path / "chinwag.conf").open("a") as file:
            file.write("supybot.plugins.LLM.memeEnabled: False\n")
        async with BotProcess.run(tmp_path, [], environment()) as bot:
            await bot.unless_it_ends(stage.server.until_joined(BOT, "#stage"))
            for name in ("drawEnabled", "memeEnabled", "bridgeEnabled"):
                assert await config(name) == "False"
                assert "only my owner" in await config(f"{name} True")
            assert "succeeded" in await config("enabled True")
            await stage.command("config setdefault plugins.LLM.bridgeEnabled")
            assert "succeeded" in await config("bridgeEnabled True")


async def test_only_the_owner_names_a_relay(config):
    assert "owner capability" in await config("channel # plugins.LLM.relayNicks olga")


@pytest.mark.parametrize(("name", "most"), [("multilineMaxLines", 50), ("max_followups", 50)])
async def test_a_number_over_its_bound_is_refused(config, name, most):
    assert f"{name} must be at most {most}." in await config(f"channel # plugins.LLM.{name} 5000")
    assert "succeeded" in await config(f"channel # plugins.LLM.{name} {most}")


async def test_a_home_with_a_number_over_its_bound_still_starts(tmp_path):
    async with Stage.open(tmp_path) as stage:
        await stage.bot.stop()
        with (tmp_path / "chinwag.conf").open("a") as file:
            for place in ("", ".#stage", r".\:127-0-0-1.#stage"):
                file.write(f"supybot.plugins.LLM.multilineMaxLines{place}: 5000\n")
        async with BotProcess.run(tmp_path, [], environment()) as bot:
            await bot.unless_it_ends(stage.server.until_joined(BOT, "#stage"))
            assert await stage.command("config channel #stage plugins.LLM.multilineMaxLines") == "50"
            assert "is saved as 5000, but multilineMaxLines must be at most 50." in bot.output


async def test_new_names_behind_a_relay_share_a_rate_limit(channel, model):
    await channel.set(relayNicks="bridge")
    await channel.set_globally("askUnregRateLimitCount", 1)
    for number in range(7):
        await channel.say("bridge", f"<name{number}> {BOT}: hello")
    assert len(model.requests) == 5
    assert "Rate limit reached" in channel.heard[-1]
    assert await channel.say("alice", f"{BOT}: hello") == ["alice: OK."]


async def test_new_names_behind_a_relay_share_an_allowance(bench):
    await bench.start(modelPrices="scripted=0.1/call", budgetDailyPerPerson=0.1)
    for number in range(5):
        assert await bench.ask(nick=f"name{number}", account="") == "OK."
    with pytest.raises(ChinwagError, match=r"The relay's shared budget of \$0.50"):
        await bench.ask(nick="another", account="")
    assert await bench.ask(nick="bob", account="", userhost="bob@host") == "OK."
