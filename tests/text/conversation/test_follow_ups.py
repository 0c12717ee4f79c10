import pytest

from chinwag.testing.stage import OWNER


@pytest.fixture
async def channel(channel):
    """Follow-ups are set on purpose here. test_follow_ups_by_default.py covers the default."""
    await channel.set(max_followups=2)
    return channel


async def test_a_plain_answer_completes_the_bots_question(channel, model):
    model.will_say("Which city?", "Lansing: 4 °C and clear.")
    await channel.say("alice", "chinwag: weather?")
    await channel.say("alice", "Lansing")
    assert channel.heard == ["alice: Which city?", "alice: Lansing: 4 °C and clear."]
    assert "[silent]" not in model.requests[1].text


async def test_follow_ups_run_out_and_the_nick_renews_them(channel, model):
    lines = ["chinwag: one", "two", "three", "four", "chinwag: five", "six", "seven", "eight"]
    answered = [bool(await channel.say("alice", line)) for line in lines]
    assert answered == [True, True, True, False] * 2
    assert "four" not in model.requests[-1].text


async def test_only_the_person_answered_has_follow_ups_and_only_there(channel, model, stage):
    await channel.say(OWNER, "chinwag: hi")
    assert not await channel.say("bob", "and me?")
    async with stage.channel("#next-door") as next_door:
        assert not await next_door.say(OWNER, "and here?")
    assert await channel.say(OWNER, "and now?")


@pytest.mark.parametrize("setting", ["max_followups", "followup_window"])
async def test_either_setting_can_turn_them_off(channel, model, setting):
    await channel.set(**{setting: 0})
    await channel.say("alice", "chinwag: hi")
    assert not await channel.say("alice", "still there?")


async def test_lines_for_others_are_left_alone_and_use_up_nothing(channel, model):
    await channel.person("bob")
    await channel.say("alice", "chinwag: hi")
    for line in (
        *("bob: lunch?", "BOB, lunch?", "@bob lunch?", "lunch, bob?", "thanks bob", "bob what do you think", "wb bob"),
        *("!seen carol", "s/hi/ho/", "lol", ":)", "does anyone want lunch?", "morning all", "\x01ACTION yawns\x01"),
    ):
        assert not await channel.say("alice", line), line
    assert not await channel.say("alice", "!погода Москва")
    assert not await channel.say("alice", "sure", {"+draft/reply": "a-line-of-bobs"})
    assert await channel.say("alice", "what about bob?")
    assert await channel.say("alice", "error: no such file")
    assert "lunch" not in model.requests[-1].text


@pytest.mark.parametrize(
    "exchange",
    [
        [("bob", "alice: lunch?")],
        [("bob", "@alice lunch?")],
        [("alice", "bob: lunch?"), ("bob", "where?")],
        [("alice", "@bob lunch?"), ("bob", "where?")],
    ],
)
async def test_they_end_when_somebody_else_talks_with_the_asker(channel, model, exchange):
    await channel.person("bob")
    await channel.say("alice", "chinwag: hi")
    for nick, line in exchange:
        await channel.say(nick, line)
    assert not await channel.say("alice", "the usual place")


async def test_they_end_when_somebody_replies_to_the_question(channel, model):
    to = f"PRIVMSG {channel.name}"
    await channel.inject(f"@msgid=q :alice!a@host {to} :chinwag: hi")
    await channel.inject(f"@+draft/reply=q :bob!b@host {to} :lunch?", f":alice!a@host {to} :the usual place")
    assert channel.heard == ["alice: OK."]


async def test_the_model_may_let_a_follow_up_pass(channel, model):
    model.will_say("Hello.", "[silent]")
    await channel.say("alice", "chinwag: hi")
    assert not await channel.say("alice", "right, off to lunch")
    assert "[silent]" in model.requests[1].text


async def test_commands_and_failures_open_none(channel, model):
    await channel.say("alice", "@usage")
    assert not await channel.say("alice", "that is cheap")
    model.will_say("", "")
    await channel.say("alice", "chinwag: hi")
    assert not await channel.say("alice", "oh well")


async def test_nicknames_are_names_in_their_channel_only(channel, model):
    await channel.set(nicknames="wag, Chin", max_followups=0)
    for line in ("wag: hi", "CHIN, hi", "any ideas, wag?", "hey wag what's up"):
        assert await channel.say("alice", line), line
    assert not await channel.say("alice", "wagging: hi")
    await channel.set(nicknames="")
    assert not await channel.say("alice", "wag: hi")


async def test_ignored_nicks_are_never_answered_but_are_heard(channel, model):
    await channel.set(ignore="Troll[1] *bot", privacyOptInOnly=False)
    for nick, line in (("troll{1}", "chinwag: hi"), ("troll{1}", "@usage"), ("titlebot", "chinwag: A Title")):
        assert not await channel.say(nick, line)
    assert await channel.say("troll1", "chinwag: what was that?")
    assert "titlebot says: chinwag: A Title" in model.requests[0].text


async def test_the_bots_own_lines_are_context_where_it_overhears(channel, model):
    await channel.set(privacyOptInOnly=False)
    (ours,), (limnorias,) = await channel.say("alice", "@more"), await channel.say("alice", "@ping")
    await channel.say("bob", "chinwag: what did you tell her?")
    told = model.requests[0].text
    assert (
        f'alice says: @more\n(You replied to alice, perhaps quoting others: "{ours.removeprefix("alice: ")}")' in told
    )
    assert f'(You said, perhaps quoting others: "{limnorias}")' in told


async def test_a_question_that_failed_is_not_context(channel, model):
    await channel.set(privacyOptInOnly=False)
    model.will_say("", "")
    await channel.say("alice", "chinwag: poison")
    await channel.say("bob", "chinwag: hi")
    assert "poison" not in model.requests[-1].text


@pytest.mark.parametrize("private", [False, True])
async def test_a_line_that_the_model_let_pass_counts_as_overheard(channel, model, private):
    await channel.set(privacyOptInOnly=private)
    model.will_say("Hello.", "[silent]")
    await channel.say("alice", "chinwag: hi")
    await channel.say("alice", "the boiler hums")
    await channel.say("bob", "chinwag: is alice right to worry?")
    assert ("alice says: the boiler hums" in model.requests[-1].text) is not private


async def test_a_reply_tag_brings_its_line_from_far_back(channel, model):
    await channel.set(privacyOptInOnly=False, channelContextMaxMessages=3)
    to = f"PRIVMSG {channel.name}"
    await channel.inject(
        f"@msgid=far :carol!c@host {to} :the boiler hums",
        *(f":p{n % 5}!p{n % 5}@host {to} :p{(n + 1) % 5}: move {n} in our chess game" for n in range(60)),
        f"@+draft/reply=far :alice!a@host {to} :chinwag: is this bad?",
    )
    assert "carol says: the boiler hums" in model.requests[0].text
    assert model.requests[0].text.count("chess") == 2
