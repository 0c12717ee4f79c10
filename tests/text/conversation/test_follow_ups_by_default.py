"""While privacyOptInOnly is on, a line without the bot's nick reaches a model only as the answer to its question."""

import pytest

from chinwag.text.conversation.follow_ups import asks

REMARK = "anyway, I'm leaving my job"


async def test_a_remark_after_an_answer_goes_nowhere(channel, model):
    await channel.say("alice", "chinwag: capital of France?")
    assert not await channel.say("alice", REMARK)
    await channel.say("alice", "chinwag: and of Spain?")
    assert len(model.requests) == 2
    assert REMARK not in model.requests[-1].text


async def test_the_bots_question_takes_one_answer(channel, model):
    model.will_say("Which city?", "Lansing: 4 °C and clear.")
    await channel.say("alice", "chinwag: weather?")
    assert await channel.say("alice", "Lansing") == ["alice: Lansing: 4 °C and clear."]
    assert not await channel.say("alice", REMARK)
    assert len(model.requests) == 2


async def test_a_remark_right_behind_the_answer_goes_nowhere(channel, model):
    model.will_say("Which city?")
    await channel.say("alice", "chinwag: weather?")
    (await channel.person("alice")).say(channel.name, "Lansing")
    await channel.say("alice", REMARK)
    assert not any(REMARK in request.text for request in model.requests)


@pytest.mark.parametrize("command", ["@usage", "@ping"])
async def test_a_later_reply_closes_the_question(channel, model, command):
    model.will_say("Which city?")
    await channel.say("alice", "chinwag: weather?")
    assert await channel.say("alice", command)
    assert not await channel.say("alice", REMARK)


async def test_a_question_that_waits_behind_more_was_not_asked(channel, model):
    model.will_say("One.\nTwo.\nThree?\nFour.\nWhich city?")
    await channel.say("alice", "chinwag: weather?")
    assert not await channel.say("alice", REMARK)


@pytest.mark.parametrize("settings", [{"privacyOptInOnly": False}, {"max_followups": 2}])
async def test_any_line_follows_up_where_the_channel_chose_that(channel, model, settings):
    await channel.set(**settings)
    lines = ["chinwag: one", "two", "three", "four"]
    assert [bool(await channel.say("alice", line)) for line in lines] == [True, True, True, False]


@pytest.mark.parametrize(
    "line",
    ["Which city?", "¿Qué ciudad? 🙂", "哪个城市？", "أي مدينة؟", "Which city? (For instance, Lansing.)", "Sure?!"],
)
def test_these_ask(line):
    assert asks(line)


@pytest.mark.parametrize(
    "line",
    [
        "Paris.",
        "See https://example.org/find?q=1",
        "Why did it cross the road? To get to the other side.",
        'The song is "Who Are You?"',
        "The pattern is `colou?`",
        "It was in 1969 (or 1970?)",
    ],
)
def test_these_do_not(line):
    assert not asks(line)
