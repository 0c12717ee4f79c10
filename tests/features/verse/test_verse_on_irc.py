import json

import pytest


@pytest.fixture
async def tavern(channel):
    await channel.set(verseEnabled=True, max_followups=0)
    await channel.say("alice", "@verseopt in")
    return channel


def narrated(model):
    return "verse_act" in model.requests[-1].tools


async def test_a_scene_with_three_people(tavern, model):
    await tavern.say("bob", "@avatar a ferryman with no boat")
    assert "Also here: alice" in (await tavern.say("bob", "chinwag: verseopt IN"))[0]
    for nick in ("carol", "boss"):
        await tavern.say(nick, "@verseopt in")
    model.will_call("verse_edit", op="add_entity", payload={"kind": "place", "name": "The Mill", "summary": "Ruined"})
    model.will_say("A mill rises.")
    await tavern.say("boss", "@rp add a mill to canon")
    await tavern.say("boss", "@verseopt out")

    model.will_call("verse_move", place_name="mill")
    model.will_say("The wheel groans.")
    assert await tavern.say("alice", "@rp I walk to the mill") == ["alice: The wheel groans."]
    await tavern.say("bob", "@rp on")
    model.will_call("verse_act", verb="follow", target="Alice")
    model.will_say("You keep to her shadow.")
    await tavern.say("bob", "chinwag: after her!")
    assert "a ferryman with no boat" in model.requests[-1].text
    assert "The wheel groans" not in model.requests[-1].text
    await tavern.person("dave")
    model.will_call("verse_record", summary="Hob warns of a flood", actors=["Hob", "me", "dave"])
    model.will_say("Hob wrings out his hat.")
    await tavern.say("carol", "chinwag: a tinker enters the verse")
    assert model.requests[-1].results[-1]["result"]["left_out"] == ["dave"]

    assert await tavern.say("carol", "@who") == ["carol: The Mill: alice, bob | The Clearing: carol"]
    assert await tavern.say("alice", "@verse") == ["alice: alice is at The Mill. Ruined. Also here: bob."]
    assert await tavern.say("dave", "@look at BOB") == ["dave: bob (avatar, at The Mill): a ferryman with no boat."]
    assert "Hob (npc)" in (await tavern.say("dave", "@look hob"))[0]


async def test_which_lines_are_in_character(tavern, model):
    for nick, line, in_character, canon in [
        ("alice", "chinwag: who is Napoleon?", False, False),
        ("alice", "chinwag: look at this", False, False),
        ("alice", "chinwag: rp is fun", False, False),
        ("alice", "chinwag: avatar is a good film", False, False),
        ("alice", "chinwag: verse two of that song is odd", True, True),
        ("alice", "@ask what is in the verse?", False, True),
        ("alice", "chinwag: // is the verse on?", False, False),
        ("alice", "@rp ((is the verse on?))", False, False),
        ("bob", "chinwag: what is in the verse?", False, True),
        ("bob", "@rp I wave", False, False),
    ]:
        model.will_say("Fine.")
        assert await tavern.say(nick, line) == [f"{nick}: Fine."]
        # The reply to `verseopt`, which the model is told of, names the place too.
        told = model.requests[-1].text.replace("Welcome to the verse. alice is at The Clearing", "")
        assert (narrated(model), "The Clearing" in told) == (in_character, canon), line


async def test_sticky_mode_takes_only_what_is_said_to_the_bot(tavern, model):
    await tavern.say("alice", "@rp on")
    assert await tavern.say("alice", "my bank called") == []
    await tavern.set(max_followups=2)
    model.will_say("One.", "Two.", "Three.")
    await tavern.say("alice", "chinwag: I sit")
    assert await tavern.say("alice", "// door bell") == []
    assert await tavern.say("alice", "I stand up again") == ["alice: Two."]
    assert narrated(model)
    assert not any(word in model.requests[-1].text for word in ("bank", "bell"))
    await tavern.say("alice", "@rp off")
    await tavern.say("alice", "chinwag: I sit")
    assert not narrated(model)


async def test_without_the_capability_there_is_only_chat(tavern, model, stage):
    await stage.command(f"channel capability set {tavern.name} -llm.verse")
    for command in ("verseopt out", "rp hi", "verse", "look", "who"):
        assert "llm.verse capability" in (await tavern.say(command.split()[0] + "er", f"@{command}"))[0]
    model.will_say("Fine.")
    assert await tavern.say("alice", "chinwag: I enter the verse") == ["alice: Fine."]
    assert not narrated(model)


async def test_only_reactions_to_narration_are_logged_and_each_once(tavern, model, stage):
    alice = await tavern.person("alice")
    model.will_say("The rain begins to fall upward.", "Paris is the capital.")
    for line in ("@rp I wait", "@ask capital of France?"):
        await tavern.say("alice", line)
    ids = [seen.tags["msgid"] for seen in alice.received if seen.command == "PRIVMSG" and "alice: " in seen.params[1]]

    async def react(emoji):
        for id in ids:
            alice.send("TAGMSG", tavern.name, tags={"+draft/react": emoji, "+draft/reply": id})
        await alice.settle()

    await react("👍")
    await react("👍")
    await tavern.set(verseReactionCaptureEnabled=False)
    await react("🔥")
    rows = map(json.loads, next(stage.home.rglob("reactions.jsonl")).read_text().splitlines())
    assert [(row["reaction"], row["line"]) for row in rows] == [("👍", "alice: The rain begins to fall upward.")]


async def test_a_player_who_was_not_granted_editing_cannot_have_the_model_edit(tavern, model):
    model.will_call("verse_edit", op="add_entity", payload={"kind": "place", "name": "The Mill"})
    model.will_say("Nothing stirs.")
    await tavern.say("alice", "@rp add a mill to canon")
    assert "verse_edit" not in model.requests[-1].tools
    assert "nothing called" in (await tavern.say("alice", "@look mill"))[0]


async def test_a_name_is_a_signal_unless_it_is_ones_own(tavern, model):
    await tavern.say("bob", "@verseopt in")
    for line, in_character in (("I am alice", False), ("I wave at Bob", True), ("I need a bobbin", False)):
        model.will_say("Fine.")
        await tavern.say("alice", f"chinwag: {line}")
        assert narrated(model) is in_character, line


async def test_talk_that_starts_like_a_command_reaches_the_model_whole(channel, model):
    for text in ("rp 2040 pinout?", "canon lock screen is stuck", "canon forget it", "look #123", "avatar an old film"):
        model.will_say("Fine.")
        assert await channel.say("alice", f"chinwag: {text}") == ["alice: Fine."]
        assert text in model.requests[-1].question
    assert "llm.verse.edit" in (await channel.say("bob", "chinwag: canon lock the old fox"))[0]
    assert "no verse here" in (await channel.say("bob", "@rp on"))[0]
