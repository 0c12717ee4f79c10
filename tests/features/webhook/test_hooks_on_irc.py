import json

import pytest
from hook_rig import SECRETS, bearer, request

from chinwag.testing.stage import BOT

LINES = "supybot.plugins.LLM.multilineMaxLines"


@pytest.fixture
async def post(channel, pages):
    await channel.set_globally("plugins.Webhook.secrets", json.dumps(SECRETS))

    async def post(hook, body=b""):
        answer = await request(f"{pages.removesuffix('/llm')}/hooks/{hook}", body, bearer(hook))
        await channel.stage.owner.settle(BOT)
        return answer

    return post


@pytest.fixture
async def file(stage, post):
    """The configuration file, just saved. Its values come back when the test ends."""
    await stage.command("flush")
    saved = stage.home.joinpath("chinwag.conf").read_text()
    yield stage.home / "chinwag.conf"
    stage.home.joinpath("chinwag.conf").write_text(saved)
    assert (await post("reload")).status == 200


def edit(file, *lines):
    file.write_text(file.read_text() + "".join(f"{line}\n" for line in lines))


async def most_lines(stage):
    return (await stage.command(f"config {LINES}")).removeprefix("Global: ").split(";")[0]


async def test_announcing_needs_no_model_and_follows_the_channels_settings(channel, post, model):
    await channel.set_globally("plugins.Webhook.announceChannel", channel.name)
    await channel.say("boss", "@ai off")
    before = len(channel.heard)
    assert (await post("announce", {"text": "@quit\r\nQUIT :bye"})).status == 202
    await channel.set(enabled=False)
    assert (await post("announce", {"text": "unheard"})).status == 503
    assert (channel.heard[before:], model.requests) == ([" @quit", "QUIT :bye"], [])


async def test_only_the_owner_reads_the_secrets(channel, post):
    assert "test-only" not in " ".join(await channel.whisper("alice", "@config plugins.Webhook.secrets"))
    assert "test-only" not in " ".join(await channel.say("boss", "@config plugins.Webhook.secrets"))
    assert SECRETS["reload"] not in channel.stage.bot.output


async def test_hooks_go_with_the_plugin(stage, post):
    await stage.command("unload Webhook")
    gone = await post("deploy")
    await stage.command("load Webhook")
    assert (gone.status, (await post("deploy")).status) == (404, 202)


async def test_reload_applies_edits_that_a_flush_came_between(stage, channel, post, file):
    assert (await post("reload")).text == "Nothing was edited."
    file.write_text(file.read_text().replace(f"{LINES}: 3", f"{LINES}: 5"))
    edit(file, f"supybot.plugins.LLM.contextMaxMessages.{channel.name}: 7", "supybot.plugins.LLM.typo: 1")
    await channel.set(longReplyTeaserMaxChars=99)
    await stage.command("flush")
    assert await most_lines(stage) == "3"
    assert (await post("reload")).text == (
        f"Applied: plugins.LLM.multilineMaxLines, plugins.LLM.contextMaxMessages.{channel.name}. "
        "No such setting now: plugins.LLM.typo."
    )
    assert await most_lines(stage) == "5"
    assert await stage.command(f"config channel {channel.name} plugins.LLM.contextMaxMessages") == "7"
    assert await stage.command(f"config channel {channel.name} plugins.LLM.longReplyTeaserMaxChars") == "99"


async def test_reload_undoes_nothing_that_was_set_on_irc(stage, channel, post, file):
    await stage.command(f"config {LINES} 4")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    answer, kept = await post("reload"), await most_lines(stage)
    await stage.command(f"config {LINES} 3")
    assert (answer.text, kept) == ("Nothing was edited.", "4")


async def test_a_broken_file_changes_nothing_and_is_not_overwritten(stage, post, file):
    good = file.read_text()
    faults = {
        "hunter2": "must be 'name: value'",
        "supybot.user: \\x": "whole escapes",
        "supybot.user: cut \\": "ends in the middle of a value",
        "supybot.plugins.LLM.contextMaxMessages: many": "contextMaxMessages",
        "supybot.nick: zoe ": "ends in a space",
        "supybot.flush: perhaps": "supybot.flush",
        "supybot.reply.whenAddressedBy.chars: abc": "whenAddressedBy.chars",
        "supybot.plugins.Webhook.secrets: hunter2": "JSON object",
    }
    for line, cause in faults.items():
        file.write_text(f"{good}{LINES}: 5\n{line}\n")
        answer = await post("reload")
        assert answer.status == 422
        assert cause in answer.text
        assert "hunter2" not in answer.text
        await stage.command("flush")
        assert await most_lines(stage) == "3"
        assert f"\n{line}\n" in file.read_text()
