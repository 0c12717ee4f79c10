import pytest

from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.chat.asked import chat
from chinwag.features.sleep import Sleeps
from chinwag.runtime.dispatch.work import Overheard
from chinwag.testing.stage import BOT, KEYS, OWNER, Stage

QUESTION = "how do I undo a git commit?"
KEY = "sk-only-for-chat-123"


@pytest.fixture
async def smart(channel):
    await channel.set(privacyOptInOnly=False, passive_mode="smart", passive_probability=1, passive_wait=0)
    return channel


async def test_chat_uses_its_own_settings_and_no_tools(channel, model):
    await channel.set(temperature=1.5)
    model.will_say("One.\nTwo.")
    assert await channel.say("alice", "@chinwag chat What is [1] of France?") == ["alice: One. / Two."]
    asked = model.requests[0]
    assert (asked.model, asked.body["max_tokens"], asked.tools) == ("gpt-4", 256, {})
    assert asked.system.endswith("You are a helpful assistant.")
    assert "temperature" not in asked.body
    await channel.say("alice", "chinwag: chat with me")
    assert model.requests[1].model == "scripted"


async def test_scrollback_needs_consent(channel, model):
    await channel.say("bob", "a private remark")
    await channel.set(privacyOptInOnly=False, scrollback_lines=2)
    for number in range(3):
        await channel.say("bob", f"remark {number}")
    await channel.say("alice", "@chat what did bob say?")
    assert model.requests[0].text.count("remark") == 2


@pytest.mark.parametrize(
    ("variable", "settings", "name", "key"),
    [
        (False, {}, "scripted", ""),
        (False, {"api_key": KEY}, "gpt-4", KEY),
        (True, {}, "gpt-4", KEYS["OPENAI_API_KEY"]),
        (False, {"model": "small"}, "small", ""),
        (True, {"model": "anthropic/claude", "api_key": KEY}, "claude", KEY),
        (True, {"model": "", "api_key": KEY}, "scripted", KEYS["OPENAI_API_KEY"]),
    ],
)
async def test_which_model_and_key(bench, monkeypatch, variable, settings, name, key):
    if not variable:
        monkeypatch.delenv("OPENAI_API_KEY")
    await bench.start(**{f"plugins.Chat.{setting}": value for setting, value in settings.items()})
    await bench.ask(command=chat)
    await bench.ask()
    ours, llms = bench.model.requests
    assert (ours.model, ours.key) == (name, key)
    assert llms.key != KEY


async def test_the_key_follows_no_refusal_to_another_provider(bench):
    await bench.start(**{"plugins.Chat.api_key": KEY}, refusalFallbackModel="xai/grok")
    bench.model.will_send({"error": {"code": "content_filter"}}, 400)
    await bench.ask(command=chat)
    assert [request.key for request in bench.model.requests] == [KEY, KEYS["XAI_API_KEY"]]


async def test_the_key_is_private_and_redacted_from_the_moment_it_is_set(channel, stage, model):
    await channel.set_globally("log.stdout.level", "DEBUG")
    await channel.set(api_key=KEY)
    for name in ("plugins.Chat.api_key", f"plugins.Chat.api_key.{channel.name}"):
        assert "capability" in (await channel.say("alice", f"@config {name}"))[0]
    model.will_say(f"It is {KEY}.")
    assert await channel.say("alice", f"@chat is {KEY} the key?") == ["alice: It is [redacted]."]
    assert (model.requests[0].key, KEY in model.requests[0].text) == (KEY, False)
    model.will_send({"error": {"code": "invalid_api_key"}}, 401)
    assert "check plugins.Chat.api_key" in (await channel.say("alice", "@chat hello"))[0]
    await stage.bot.until_it_prints("is [redacted] the key?")
    assert "plugins.Chat.api_key [redacted]" in stage.bot.output
    assert KEY not in stage.bot.output


async def test_llm_alone_answers_a_mention_which_counts_in_mid_sentence(channel, model):
    await channel.set(passive_mode="mention")
    assert await channel.say("alice", "I wonder if chinwag knows that") == ["alice: OK."]
    assert [request.model for request in model.requests] == ["scripted"]


async def test_smart_behaves_as_mention_while_the_channel_is_private(channel, stage, model):
    await channel.set(passive_mode="smart", passive_probability=1, passive_wait=0)
    assert await channel.say("alice", QUESTION) == await channel.say("bob", QUESTION) == model.requests == []
    notice = f"In {channel.name}, passive_mode smart behaves as mention"
    await stage.bot.until_it_prints(notice)
    assert stage.bot.output.count(notice) == 1


async def test_smart_answers_a_question_goes_on_and_stops_at_the_cap(smart, model):
    await smart.set(passive_max_replies=2, passive_prompt_addendum="Be shy.")
    model.will_say("Use git reset.", "Check who owns .git.")
    assert await smart.say("bob", "nice weather today") == []
    assert await smart.say("alice", QUESTION) == ["alice: Use git reset."]
    assert await smart.say("alice", "it says permission denied") == ["alice: Check who owns .git."]
    assert await smart.say("carol", "where is the config file?") == []
    first, second = model.requests
    assert first.system.endswith("Be shy.")
    assert (first.text.count(QUESTION), second.text.count(QUESTION)) == (1, 1)
    assert ("assistant", "Use git reset.") in second.messages


async def test_smart_leaves_alone_lines_for_others_and_from_bots_and_the_ignored(smart, model):
    await smart.set(ignore="troll")
    await smart.person("lurker")
    await smart.say("alice", "lurker how do I exit vim?")
    await smart.say("troll", QUESTION)
    await smart.inject(f"@bot :robot!r@host PRIVMSG {smart.name} :{QUESTION}")
    assert model.requests == []


async def test_silence_and_failure_say_nothing_and_cost_the_person_nothing(smart, model):
    await smart.set_globally("askUnregRateLimitCount", 2)
    model.will_say("[silent]")
    model.will_send({"error": {"code": "invalid_api_key"}}, 401)
    for _ in range(3):
        assert await smart.say("alice", QUESTION) == []
    assert len(model.requests) == 2
    assert await smart.say("alice", "chinwag: hello") == ["alice: OK."]


@pytest.mark.parametrize("meanwhile", ["answered", "buried", "left", "off", "disabled", "private"])
async def test_a_late_reply_is_neither_sent_nor_remembered(smart, stage, model, meanwhile):
    alice, bob = await smart.person("alice"), await smart.person("bob")
    model.will_say("Too late.")
    model.pause()
    alice.say(smart.name, QUESTION)
    await model.until_asked()
    changes = {"off": "Chat.passive_mode off", "disabled": "LLM.enabled off", "private": "LLM.privacyOptInOnly on"}
    if meanwhile in changes:
        stage.owner.say(BOT, f"@config channel {smart.name} plugins.{changes[meanwhile]}")
        await stage.owner.expect(lambda line: "succeeded" in line.params[-1])
    elif meanwhile == "left":
        alice.send("PART", smart.name)
        await bob.expect(lambda line: line.command == "PART")
    else:
        for text in ["alice: git reset"] if meanwhile == "answered" else ["carol: ping"] * 6:
            bob.say(smart.name, text)
    bob.say(BOT, "@more")  # Its answer shows that the bot has read all that.
    await bob.expect(lambda line: line.params[-1] == "There is no more.")
    model.resume()
    await alice.settle(BOT)
    await smart.set(enabled=True, privacyOptInOnly=False)
    await smart.say("bob", "@chat hello")
    assert "hello" in model.requests[-1].question
    assert "Too late" not in " ".join([*smart.heard, model.requests[-1].text])


async def test_nor_is_one_that_was_written_while_the_bot_fell_asleep(bench, capsys):
    await bench.start(
        privacyOptInOnly=False, **{"plugins.Chat.passive_mode": "smart", "plugins.Chat.passive_probability": 1}
    )
    line = Line(Place("net", "#chan"), Person("alice"), QUESTION, Room(BOT), bench.clock.now())
    bench.model.pause()
    bench.engine.take(Overheard(line))
    await bench.model.until_asked()
    await bench.engine.services.state(Sleeps).set(line, 60)
    bench.model.resume()
    await bench.engine.idle()
    assert (bench.clock.sleeps, capsys.readouterr().out) == ([4], "")
    assert not any(said.by_bot for said in bench.engine.services.context.history(line))


async def test_an_unasked_turn_has_what_the_asker_added_meanwhile(bench):
    await bench.start(
        privacyOptInOnly=False, **{"plugins.Chat.passive_mode": "smart", "plugins.Chat.passive_probability": 1}
    )
    for text in (QUESTION, "it is pushed already"):
        bench.clock.skipped += 1
        bench.engine.take(Overheard(Line(Place("net", "#chan"), Person("alice"), text, Room(BOT), bench.clock.now())))
    await bench.engine.idle()
    (request,) = bench.model.requests
    assert "alice says: it is pushed already" in request.text


async def test_a_second_chat_sees_the_answer_that_it_waited_for(channel, model):
    await channel.set(privacyOptInOnly=False)
    model.will_say("One.", "Two.")
    await channel.inject(*(f":alice!a@host PRIVMSG {channel.name} :@chat {text}" for text in ("first", "second")))
    assert ("assistant", "One.") in model.requests[1].messages


async def test_smart_without_a_cap_still_leaves_a_loop(smart, model):
    await smart.set(passive_max_replies=-1, botLoopReplyLimit=1)
    answered = [bool(await smart.say("parrot", QUESTION)) for _ in range(10)]
    assert answered == [True] * 8 + [False] * 2
    assert await smart.say("alice", "where is the config file?")


async def test_smart_takes_a_nick_that_ends_like_an_adverb_for_a_nick(smart, model):
    await smart.person("emily")
    for line in ("emily, is the build green?", "kelly: is the build green?"):
        assert await smart.say("alice", line) == []
    assert await smart.say("bob", "seriously, is the build green?")


async def test_no_typing_notice_goes_before_an_unasked_reply(smart, model):
    model.delay = 0.3
    assert await smart.say("alice", QUESTION) == ["alice: OK."]
    assert [line for line in smart.sent if line.command == "TAGMSG"] == []


OLD_CONFIGURATION = r"""
supybot.plugins.LLM: False
supybot.plugins.Chat: True
supybot.plugins.Chat.public: True
supybot.plugins.Chat.api_key: sk-only-for-chat-123
supybot.plugins.Chat.model: gpt-3.5-turbo
supybot.plugins.Chat.max_tokens: 512
supybot.plugins.Chat.system_prompt: "You are a \\"pirate\\"."
supybot.plugins.Chat.join_string:  |{space}
supybot.plugins.Chat.join_string.#old: ' ~ '
supybot.plugins.Chat.passive_mode: off
supybot.plugins.Chat.passive_mode.#old: mention
supybot.plugins.Chat.passive_max_replies: -1
supybot.plugins.Chat.passive_probability: 0.25
supybot.plugins.Chat.passive_trigger_words:{space}{space}
supybot.plugins.Chat.passive_prompt_addendum: Be shy.
""".format(space=" ")


async def test_an_old_configuration_works_with_chat_alone(tmp_path):
    (tmp_path / "chinwag.conf").write_text(OLD_CONFIGURATION)
    async with Stage.open(tmp_path) as stage, stage.channel("#old") as old, stage.channel("#new") as new:
        model = stage.model
        model.will_say("a\nb", "c\nd?", "e\nf", "g")
        assert await new.say("alice", "I wonder if chinwag knows that") == []
        assert await new.say("alice", "@chat more detail please") == ["alice: a | b"]
        assert await new.say("alice", "and then?") == []
        assert await old.say("bob", "I wonder if chinwag knows that") == ["bob: c ~ d?"]
        assert await old.say("bob", "and then?") == ["bob: e ~ f"]
        direct, mention, _ = model.requests
        assert (direct.model, direct.key, direct.body["max_tokens"]) == ("gpt-3.5-turbo", KEY, 512)
        assert direct.system.endswith('You are a "pirate".')
        assert mention.system.endswith("Be shy.")
        assert "-1" in await stage.command("config plugins.Chat.passive_max_replies")
        assert "succeeded" in await stage.command("reload Chat")
        model.reset()
        model.will_say(f"{KEY}\nb")
        assert await new.say("alice", "@chat hello") == ["alice: [redacted] | b"]
    assert "supybot.plugins.Chat.join_string: ' | '" in (tmp_path / "chinwag.conf").read_text()


async def test_chat_alone_takes_no_talk_for_a_command_and_never_sleeps(tmp_path):
    async with Stage.open(tmp_path) as stage, stage.channel("#alone") as alone:
        model = stage.model
        await alone.use("alice", "sleep")
        assert "succeeded" in await stage.command("unload LLM")
        for line in ("chinwag is broken", "I like chinwag", "thanks chinwag", "any ideas, chinwag?"):
            assert await alone.say("bob", line) == []
        model.reset()
        model.will_say("[sleep 300] Fine.")
        assert await alone.say("bob", "@chat shut up") == ["bob: Fine."]
        assert "[sleep N]" not in model.requests[0].system + model.requests[0].text
        assert await alone.say("bob", 'chinwag: chat about rows[0] and "x') == ["bob: OK."]
        assert model.requests[1].question.endswith('about rows[0] and "x')
        assert "Model: openai/gpt-4, 1 call" in " ".join(await alone.say("bob", "chinwag: why"))
        assert "(gpt-4)" in " ".join(await alone.say("bob", "@ai"))
        assert "optout" in " ".join(await alone.say("bob", "@privacy"))
        await alone.say(OWNER, "@ai off")
        assert "AI is off here" in (await alone.say("bob", "@chat still there?"))[0]
        assert len(model.requests) == 2
