"""`s/old/new/` corrects a person's own line, and a bare `more` is the command."""

import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.runtime.dispatch.work import Corrected
from chinwag.testing.stage import BOT
from chinwag.text.conversation.corrections import parse


@pytest.mark.parametrize(
    ("typed", "before", "after"),
    [
        ("s/7/8/", "7 or 7", "8 or 7"),
        ("s/7/8", "at 7", "at 8"),
        ("s/a/o/gi", "A bat", "o bot"),
        ("s/ not//", "is not", "is"),
        (r"s/a\/b/c/", "a/b", "c"),
        (r"s/(a+)+./\1/", "aaa (a+)+.", r"aaa \1"),
    ],
)
def test_a_correction_replaces_plain_text(typed, before, after):
    assert parse(typed).applied(before) == after


@pytest.mark.parametrize("text", ["s/he said so", "s//x/", "s/a/b/ is what I typed", "s/a/b/c/d", "use s/a/b/"])
def test_other_lines_are_no_correction(text):
    assert parse(text) is None


async def test_a_question_is_corrected_without_a_call_and_only_by_its_asker(channel, model):
    await channel.say("alice", f"{BOT}: the meeting is at 7")
    assert await channel.say("bob", "s/7/9/") == await channel.say("alice", "s/7/8/") == []
    await channel.say("alice", f"{BOT}: when is it?")
    assert len(model.requests) == 2
    assert "meeting is at 8" in model.requests[-1].text
    assert "meeting is at 7" not in model.requests[-1].text


async def test_a_correction_waits_for_the_answer_to_its_question(channel, model):
    alice = await channel.person("alice")
    alice.say(channel.name, f"{BOT}: the meeting is at 7")
    await channel.say("alice", "s/7/8/")
    await channel.say("alice", f"{BOT}: when is it?")
    assert "meeting is at 8" in model.requests[-1].text


async def test_a_correction_of_a_remark_that_was_not_kept_reaches_no_model(channel, model):
    await channel.say("alice", f"{BOT}: what is 6 * 7?")
    await channel.say("alice", "my door code is 7")
    await channel.say("alice", "s/7/hunter2/")
    await channel.say("alice", f"{BOT}: again?")
    assert "hunter2" not in model.requests[-1].text


async def test_said_to_the_bot_it_is_answered_too(channel, model):
    await channel.whisper("alice", "what is 6 * 7?")
    assert await channel.whisper("alice", "s/7/8/") == ["OK."]
    assert "what is 6 * 8?" in model.requests[-1].text


async def test_the_latest_matching_line_is_corrected_in_context_and_recall(channel, model):
    await channel.set(privacyOptInOnly=False)
    for text in ("I have 7 cats", "the launch is at 7", "see you there", "s/7/8/"):
        await channel.say("alice", text)
    recalled = " ".join(await channel.say("bob", "@recall launch"))
    assert "launch is at 8" in recalled
    assert "launch is at 7" not in recalled
    await channel.say("bob", f"{BOT}: what did alice say?")
    assert "I have 7 cats" in model.requests[-1].text
    assert "alice says: the launch is at 8" in model.requests[-1].text


@pytest.mark.databases("sqlite", "postgresql")
async def test_a_correction_lasts_over_a_restart(bench):
    await bench.ask("the meeting is at 7")
    line = Line(Place("net", "#chan"), Person("alice", "", "alice"), "s/7/8/", Room(BOT))
    bench.engine.take(Corrected(line, parse(line.text)))
    await bench.start()
    await bench.ask("when?")
    assert "meeting is at 8" in bench.model.requests[-1].text
    assert "meeting is at 7" not in bench.model.requests[-1].text


@pytest.mark.parametrize("more", ["more", "More!", f"{BOT}: more?"])
async def test_a_bare_more_gives_the_rest_to_its_owner_only(channel, model, more):
    await channel.set(max_followups=2)
    model.will_say("one\ntwo\nthree\nfour\nfive")
    await channel.say("alice", f"{BOT}: count")
    assert await channel.say("bob", "more") == []
    assert "five" in " ".join(await channel.say("alice", more))
    assert len(model.requests) == 1


async def test_a_bare_more_works_in_private_and_is_talk_once_no_rest_waits(channel, model):
    model.will_say("one\ntwo\nthree\nfour\nfive", "one\ntwo\nthree\nfour\nfive")
    await channel.whisper("alice", "count")
    assert "five" in " ".join(await channel.whisper("alice", "more."))
    await channel.say("alice", f"{BOT}: count")
    await channel.say("alice", "more")
    assert await channel.say("alice", "more") == []
    assert len(model.requests) == 2
