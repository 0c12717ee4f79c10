"""Each measure by itself, on a network that has no policy."""

import json
import re

import pytest

from chinwag.testing.stage import BOT, OWNER


async def mode(channel, change, nick):
    channel.stage.owner.send("MODE", channel.name, change, nick)
    await channel.stage.owner.settle()


async def test_while_off_nothing_reaches_the_model_then_or_later(channel, model):
    await channel.set(privacyOptInOnly=False)
    await channel.person("alice")
    await mode(channel, "+o", "alice")
    alice = await channel.person("alice")
    alice.say(channel.name, "chinwag: AI Off")
    await channel.say("alice", "the password is swordfish")
    assert "AI is off here" in channel.heard[0]
    assert await channel.say("bob", "chinwag: swordfish?") == []
    assert "AI is off here" in (await channel.say("bob", "@ask swordfish?"))[0]
    assert not model.requests
    assert "AI is on here" in (await channel.say("alice", "@ai on"))[0]
    await channel.use("bob", "irc_history")
    assert model.requests
    assert "swordfish" not in str([request.body for request in model.requests])


async def test_only_a_present_operator_may_switch(channel):
    refused = [f"alice: Only an operator of {channel.name} or my owner can turn AI off."]
    assert await channel.say("alice", "@ai off") == refused
    await mode(channel, "+o", "alice")
    await mode(channel, "-o", "alice")
    assert await channel.say("alice", "@ai off") == refused
    assert "AI is on here by default" in (await channel.say("alice", "@ai"))[0]
    assert "in the channel" in (await channel.whisper("alice", "@ai off"))[0]
    assert await channel.say("alice", "@ai sideways") == ["alice: Usage: ai [on|off]"]


async def test_the_op_capability_counts_only_where_it_was_given(channel, stage):
    name = f"keeper{channel.name[5:]}"
    await channel.whisper("carol", f"@user register {name} a-test-password")
    assert "Only an operator" in (await channel.say("carol", "@ai off"))[0]
    await stage.command(f"channel capability add {channel.name} {name} op")
    assert "AI is off here" in (await channel.say("carol", "@ai off"))[0]
    await stage.command(f"user unregister {name}")


async def test_off_holds_for_a_status_prefix_any_case_and_a_rejoin(channel, stage, model):
    await channel.say(OWNER, "@ai off")
    await stage.command(f"channel part {channel.name}")
    await stage.command(f"admin join {channel.name}")
    await stage.server.until_joined(BOT, channel.name)
    await channel.inject(*(f":a!b@c PRIVMSG {to} :chinwag: hi" for to in (channel.name.upper(), f"@{channel.name}")))
    assert not model.requests
    told = " ".join(await channel.say("bob", "chinwag: ai"))
    assert re.search(r"AI is off here, switched by boss on \d{4}-\d\d-\d\d \d\d:\d\d UTC\. I'm run by boss\.", told)


async def test_bare_ai_tells_the_real_settings_within_the_line_limit(channel):
    await channel.set(privacyOptInOnly=False, recallDays=7, contextTimeoutMinutes=9, assistantModel="xai/grok-4")
    told = " ".join(await channel.say("bob", "@ai"))
    assert all(part in told for part in ("Any line", "xai", "grok-4", "7 days", "9 minutes", "@privacy"))
    assert "more line" not in told
    assert "127.0.0.1" not in told


async def test_an_answer_under_way_is_dropped_by_ai_off(channel, model, stage):
    model.pause()
    model.will_say("Too late.")
    (await channel.person("bob")).say(channel.name, "chinwag: hi")
    await model.until_asked()
    stage.owner.say(channel.name, "@ai off")
    await stage.server.until(lambda: channel.heard)
    model.resume()
    await stage.owner.settle()
    assert len(channel.heard) == 1


async def test_every_message_of_a_models_is_marked_and_none_of_the_codes(channel, model):
    await channel.set(aiMark="[🤖]")
    model.will_say(" ".join(f"wörd{n}" for n in range(220)), "/me waves", "Fine.")
    lines = await channel.say("bob", "chinwag: talk") + await channel.say("bob", "@more")
    assert len(lines) > 4
    assert all(re.match(r"(bob: )?\[🤖\] wörd", line) for line in lines)
    assert all(len(f":{line.source} PRIVMSG {' :'.join(line.params)}\r\n".encode()) <= 512 for line in channel.sent)
    assert await channel.say("bob", "chinwag: wave") == ["\x01ACTION [🤖] waves\x01"]
    assert await channel.say("bob", "@wake") == ["bob: I wasn't asleep."]
    assert await channel.say("bob", "@chat well?") == ["bob: [🤖] Fine."]
    assert not re.search("🤖|\ufdd0", str([request.body for request in model.requests]))


async def test_a_teaser_is_marked_and_keeps_its_link(channel, model, pages):
    await channel.set(aiMark="[AI]", multilineMaxLines=1, longReplyTeaserMaxChars=1000)
    model.will_say(" ".join(f"word{n}" for n in range(400)))
    [line] = await channel.say("bob", "chinwag: talk")
    assert line.startswith("bob: [AI] word0")
    assert line.split()[-1].startswith(pages)


async def test_it_is_quiet_without_a_supervisor_and_a_nick_is_none(channel, model, stage):
    await channel.set(supervisors="sam")
    impostor = await channel.person("sam")
    assert await channel.say("bob", "@ask hi") == []
    assert await channel.say("bob", "@wake") == []
    assert "none of my supervisors" in (await channel.say("bob", "@ai"))[0]
    assert stage.bot.output.count(f"Quiet in {channel.name}:") == 1
    assert not model.requests
    assert impostor.nick == "sam"

    await channel.set(supervisors="sam sue")
    sue = await channel.person("sue", account=True)
    sue.send("NICK", "sue_away")
    await sue.settle()
    model.will_say("Hello.")
    assert await channel.say("bob", "@ask hi") == ["bob: Hello."]
    sue.send("PART", channel.name)
    await sue.settle()
    assert await channel.say("bob", "@ask hi") == []


@pytest.mark.parametrize(("name", "answers"), [("{}", False), ("user:{}", True)])
async def test_a_user_that_anybody_could_register_must_be_named_as_one(channel, stage, name, answers):
    await channel.whisper("carol", "@user register watcher a-test-password")
    await channel.set(supervisors=name.format("watcher"))
    assert bool(await channel.say("bob", "@wake")) is answers
    await stage.command("user unregister watcher")


@pytest.mark.parametrize("leaving", ["QUIT", "QUIT :#gone", "ACCOUNT *"])
async def test_a_supervisor_who_quits_or_logs_out_is_missed_at_once(channel, model, leaving):
    await channel.set(supervisors="sue $a:")
    await channel.person("bob")
    await channel.inject(f"@account=sue :sue!s@h JOIN {channel.name} sue :Sue")
    assert await channel.say("bob", "@wake") == ["bob: I wasn't asleep."]
    await channel.inject(f":sue!s@h {leaving}")
    assert f"Quiet in {channel.name}:" in channel.stage.bot.output
    assert await channel.say("bob", "@wake") == []


async def test_no_tool_shows_a_model_the_topic_or_members_of_a_channel_that_is_off(channel, stage, model):
    async with stage.channel(f"{channel.name}-off") as off:
        await off.say(OWNER, "@ai off")
        stage.owner.send("TOPIC", off.name, "swordfish")
        await off.person("marlin")
        for kind in ("topic", "channels", "names", "who"):
            told = str(await channel.use(OWNER, "irc_lookup", kind=kind, target=off.name))
            assert "AI is not on in" in told
        assert not re.search("swordfish|marlin", str([request.body for request in model.requests]))
        assert "marlin" in await stage.command(f"names {off.name}")


async def test_a_passive_reply_is_marked_and_has_an_account(channel, model):
    await channel.set(aiMark="[AI]", privacyOptInOnly=False)
    await channel.set(passive_mode="smart", passive_probability=1, passive_wait=0)
    model.will_say("Use git revert.")
    assert await channel.say("alice", "how do I undo a git commit?") == ["alice: [AI] Use git revert."]
    told = " ".join(await channel.say("bob", "@why"))
    assert "because passive mode took up their line" in told and "Model: openai/gpt-4, 1 call" in told


async def test_a_storys_title_is_marked(channel, model, pages):
    await channel.set(aiMark="[AI]", verseStorybookMaxImages=0, privacyOptInOnly=False)
    await channel.person("tess", account=True)
    model.will_say(json.dumps({"title": "Mist", "story_markdown": "It was late.", "illustrations": []}))
    assert (await channel.say("tess", "@story a fox"))[0].startswith("tess: [AI] “Mist”")
    await channel.say("tess", "chinwag: thanks")
    assert "Mist" in model.requests[-1].text and "\ufdd0" not in model.requests[-1].text


async def test_a_models_words_are_marked_when_a_command_lists_them(channel, model):
    await channel.set(aiMark="[AI]")
    await channel.person("mona", account=True)
    assert await channel.say("mona", "@memories") == ["mona: I have no memories of you here."]
    model.will_call("save_memory", text="keeps a ferret")
    await channel.say("mona", "chinwag: remember that I keep a ferret")
    assert (await channel.say("mona", "@memories"))[0].startswith("mona: [AI] ")
