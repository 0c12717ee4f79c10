"""A channel's operator can't raise the owner's bill without bound, or undo what the owner has turned off."""

import pytest

from chinwag.catalogue import SETTINGS
from chinwag.core.errors import ChinwagError
from chinwag.core.setting import Scope
from chinwag.testing.bot import BotProcess
from chinwag.testing.stage import BOT, Stage, environment

# A large value of these costs nothing, is cut where it is used, or is refused by the setting's own check.
UNBOUNDED = {
    *("recallDays", "verseEventRetentionDays", "verseAutoEntityRetireDays", "verseRoleplayStickyTtlSeconds"),
    *("passive_max_replies", "passive_engagement_timeout", "passive_cooldown", "drawContextMaxAgeSeconds"),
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
    assert {one.name for one in numbers if one.most is None} == UNBOUNDED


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
        assert "Only my owner can turn enabled on" in await config(attempt)
    assert not await channel.say("olga", f"{BOT}: hello?")


async def test_an_operator_can_turn_a_switch_off_and_read_it(config):
    assert "succeeded" in await config("channel # plugins.LLM.drawEnabled False")
    assert await config("channel # plugins.LLM.drawEnabled") == "False"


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
