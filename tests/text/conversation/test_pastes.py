"""A paste is one question."""

import asyncio

import pytest

from chinwag.testing.stage import BOT
from chinwag.text.conversation.pastes import MOST_LINES

TRACEBACK = ["Traceback (most recent call last):", '  File "a.py", line 3', "    rows[0]", "IndexError: out of range"]
QUESTION = f"{BOT}: why does this fail?"


async def send(channel, *lines, nick="alice", target=None):
    """Say the lines without waiting for the bot, which would end the paste."""
    client = await channel.person(nick)
    for line in lines:
        client.say(target or channel.name, line)
    await client.sync()
    return client


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def paste_during_the_turn(channel, model, *lines, first=QUESTION, target=None):
    model.pause()
    await send(channel, first, target=target)
    await until(lambda: model.requests)
    alice = await send(channel, *lines, target=target)
    # The bot has read the paste once it answers a later line.
    await send(channel, "@ping", nick="bob")
    await until(lambda: any("pong" in line for line in channel.heard))
    model.resume()
    return alice


def answers(channel):
    return [line for line in channel.heard if line.startswith("alice")]


async def test_a_paste_is_answered_once_when_it_pauses(channel, model):
    await paste_during_the_turn(channel, model, *TRACEBACK, "@property", "\tpass")
    await until(lambda: answers(channel))
    await channel.say("bob", "hm")
    assert answers(channel) == ["alice: OK."]
    assert len(model.requests) == 2
    assert "\n".join(["why does this fail?", *TRACEBACK, "@property", "\tpass"]) in model.requests[-1].text


async def test_a_paste_in_private_is_one_question(channel, model):
    alice = await paste_during_the_turn(channel, model, *TRACEBACK, first="why?", target=BOT)
    await alice.settle(BOT)
    assert [line.params[1] for line in channel.sent if line.params[:1] == ["alice"]].count("OK.") == 1
    assert "\n".join(["why?", *TRACEBACK]) in model.requests[-1].text


async def test_a_question_that_ends_in_a_colon_costs_one_call(channel, model):
    await (await send(channel, f"{BOT}: look at this:", *TRACEBACK)).settle(BOT)
    assert (len(model.requests), answers(channel)) == (1, ["alice: OK."])
    assert TRACEBACK[-1] in model.requests[0].text


async def test_a_paste_that_a_fast_model_overtook_gets_one_more_answer_for_the_same_allowance(channel, model):
    await channel.set_globally("askUnregRateLimitCount", 1)
    await send(channel, QUESTION)
    await until(lambda: answers(channel))
    await (await send(channel, "first line", "second line", "last line")).settle(BOT)
    assert answers(channel) == ["alice: OK."] * 2
    assert "why does this fail?\nfirst line\nsecond line\nlast line" in model.requests[-1].text
    assert await channel.say("alice", QUESTION) != ["alice: OK."]


async def test_a_remark_right_after_the_answer_reaches_no_model(channel, model):
    await send(channel, QUESTION)
    await until(lambda: answers(channel))
    await (await send(channel, "my boss is a fool")).settle(BOT)
    await channel.say("alice", f"{BOT}: thanks")
    assert len(model.requests) == 2
    assert "fool" not in model.requests[-1].text


@pytest.mark.parametrize("line", ["bob: lunch?", "@calc 6*7", "!seen lunch", "\x01ACTION wants lunch\x01"])
async def test_a_command_or_a_line_to_somebody_else_ends_the_paste(channel, model, line):
    await channel.person("bob")
    await (await send(channel, f"{BOT}: look at this:", "x = 1", line, "my secret")).settle(BOT)
    [request] = model.requests
    assert request.question.endswith("look at this:\nx = 1")
    assert "secret" not in request.text


async def test_naming_the_bot_anew_starts_another_question(channel, model):
    await (await send(channel, f"{BOT}: one:", "a", f"{BOT}: two:", "b")).settle(BOT)
    assert [request.question.rpartition("says: ")[2] for request in model.requests] == ["one:\na", "two:\nb"]


async def test_a_paste_over_the_limit_is_cut_and_both_are_told(channel, model):
    await (await send(channel, f"{BOT}: look:", *(f"row {n}." for n in range(1, MOST_LINES + 9)))).settle(BOT)
    assert answers(channel) == [f"alice: OK. (I read only the first {MOST_LINES} lines of your paste.)"]
    assert f"row {MOST_LINES - 1}.\n[the rest of this paste is left out]" in model.requests[-1].text


async def test_a_request_that_a_tool_has_carried_out_is_not_put_again(channel, model):
    model.will_call("set_reminder", text="in 20 minutes check the oven")
    await send(channel, f"{BOT}: could you remind me in 20 minutes to check the oven")
    await until(lambda: answers(channel))
    await (await send(channel, "  and look", "  at this")).settle(BOT)
    assert model.requests[-1].question.rpartition("says: ")[2].split() == ["and", "look", "at", "this"]


async def test_opting_out_in_mid_paste_keeps_it_from_the_model(channel, model):
    await (await send(channel, f"{BOT}: look:", *TRACEBACK, "@privacy optout")).settle(BOT)
    assert model.requests == []
    await channel.say("alice", "@privacy optin")  # Other tests share this bot.


@pytest.mark.parametrize("answered", [False, True])
async def test_a_redacted_line_of_a_paste_reaches_no_later_prompt(channel, model, answered):
    head = f":carol!c@host PRIVMSG {channel.name} :"
    paste = [f"@msgid=p1{answered} {head}{BOT}: look:", f"@msgid=p2{answered} {head}key = hunter2"]
    redact = f":carol!c@host REDACT {channel.name} p2{answered}"
    if answered:
        await channel.inject(*paste)
        assert "hunter2" in model.requests[-1].text
        await channel.inject(redact)
    else:
        await channel.inject(*paste, redact)
    await channel.say("bob", f"{BOT}: hi")
    assert "hunter2" not in model.requests[-1].text


@pytest.mark.parametrize("count", [25, 90])
async def test_an_overheard_paste_is_whole_in_the_context_or_its_gap_is_marked(channel, model, count):
    await channel.set(privacyOptInOnly=False)
    rows = [f"row {n}." for n in range(count)]
    await (await send(channel, *rows)).settle(BOT)
    await channel.say("bob", f"{BOT}: what is wrong with alice's rows?")
    text = model.requests[-1].text
    assert rows[-1] in text
    assert all(row in text for row in rows) is (count == 25)
    assert ("of this paste left out]" in text) is (count == 90)
