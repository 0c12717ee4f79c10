import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.ask import ask
from chinwag.features.story import story
from chinwag.features.verse.play import patterns, reactions
from chinwag.features.verse.play.commands import look, verseopt, who
from chinwag.features.verse.play.narration import rp
from chinwag.features.verse.play.personas import avatar
from chinwag.features.verse.records import RESERVED, Author, Entity
from chinwag.features.verse.settings import feature
from chinwag.features.verse.tables import verse_changes
from chinwag.features.verse.world import World
from chinwag.infra.store.tables import usage
from chinwag.runtime.api.feature import Request
from chinwag.runtime.dispatch.work import Reacted

PICTURES = [{"id": n, "caption": "Mist", "image_prompt": f"mist {n}"} for n in (1, 2)]
TEXT = "Dusk.\n\n[[illustration:1]]\n\nDawn.\n\n[[illustration:2]]"
TALE = json.dumps({"title": "Mist", "style": "ink", "story_markdown": TEXT, "illustrations": PICTURES})


@pytest.fixture
async def bot(bench):
    bench.defaults = {"verseEnabled": True, "httpUrlBase": "http://127.0.0.1:9/llm", "enforceRateLimits": False}
    await bench.start()
    await bench.ask("in", command=verseopt)
    return bench


def world(bot):
    return World(bot.engine.services, Place("net", "#chan"))


async def edit(bot, work):
    return await world(bot).write(Author("test", "0"), work)


async def retire(bot, name):
    await edit(bot, lambda editor: editor.update(replace(editor.entity(name), active=False)))


async def use(bot, tool, /, **arguments):
    bot.model.will_call(tool, **arguments)
    bot.model.will_say("So it goes.")
    await bot.ask("I play on", command=rp)
    return bot.model.requests[-1].results[-1]


async def in_character(bot, text):
    bot.model.will_say("Fine.")
    line = Line(Place("net", "#chan"), Person("alice", "", "alice"), text, Room("chinwag"))
    await bot.engine.respond(Request(line, ask, text, prose=True))
    return "verse_act" in bot.model.requests[-1].tools


async def test_an_old_nick_brings_no_old_avatar(bot):
    assert "alice 2 is at" in await bot.ask("in", command=verseopt, account="mallory")
    assert "already" in await bot.ask("in", command=verseopt, nick="alice_", account="ALICE")


async def test_opting_in_again_moves_nobody_and_newcomers_go_where_things_happen(bot):
    await edit(bot, lambda editor: [editor.add_entity("place", name) for name in ("Mill", "Tower")])
    await use(bot, "verse_move", place_name="the mill")
    assert "bob is at Mill" in await bot.ask("in", command=verseopt, nick="bob")
    await use(bot, "verse_act", verb="flee", target="Tower")
    await bot.ask("in", command=verseopt, nick="bob")
    assert "The places: The Clearing, Mill, Tower" in (await use(bot, "verse_move", place_name="Mars"))["error"]
    await use(bot, "verse_act", verb="flee", target="bob")
    await edit(bot, lambda editor: editor.update(replace(editor.entity("Mill"), name="7")))
    assert await bot.ask("", command=who) == "Tower: alice | 7: bob"


async def test_rejoining_makes_a_new_avatar(bot):
    await bot.ask("out", command=verseopt)
    with pytest.raises(ChinwagError, match="no avatar"):
        await bot.ask("", command=look)
    await bot.ask("in", command=verseopt)
    found = await world(bot).read(lambda canon: canon.all(Entity))
    assert [(entity.active, entity.person) for entity in found[1:]] == [(False, ""), (True, "$alice")]


async def test_the_narrators_prompt(bot):
    await bot.start(verseModel="narrator", verseStyleExemplars=json.dumps(["x" * 590, "y" * 20, "Rain."]))
    for n in range(7):
        bot.model.will_say(f"Reply {n}.")
        await bot.ask(f"step {n}", command=rp)
    request = bot.model.requests[-1]
    assert (request.model, 3000 in request.body.values()) == ("narrator", True)
    assert ("step 0" in request.text, "step 1" in request.text) == (False, True)
    assert ("- Rain." in request.system, "yyy" in request.system) == (True, False)
    assert "outranks any memory" in request.text
    assert "The Clearing" not in request.system
    assert {row.workload for row in await bot.rows(usage)} == {"verse"}


async def test_a_denied_premise_gets_one_retry_and_fiction_none(bot):
    bot.model.will_say("That never happened.", "The dragon falls.")
    assert await bot.ask("I slay the dragon", command=rp) == "The dragon falls."
    bot.model.will_say("That isn't canon.", "I can't roleplay.")
    assert "the narrator didn't take that up" in await bot.ask("I fly", command=rp)
    for fiction in ("I have kicked him out. The tool is broken.", '"That never happened," says Hob.'):
        bot.model.will_say(fiction)
        assert await bot.ask("I ask Hob", command=rp) == fiction
    history = bot.model.requests[-1].text
    assert ("I can't roleplay" in history, "The tool is broken" in history) == (False, True)


async def test_sticky_mode_ends_after_quiet(bot):
    await bot.ask("ON", command=rp)
    for quiet, expected in ((800, True), (800, True), (901, False)):
        await bot.skip(quiet)
        assert await in_character(bot, "I wait") is expected


async def test_a_channel_with_no_verse_pays_nothing(bench, monkeypatch):
    monkeypatch.setattr(World, "read", None)
    await bench.start(verseChatRecordEnabled=True, verseStorybookEnabled=True)
    assert not await in_character(bench, "tell me of the verse")
    assert not any("verse" in tool for tool in bench.model.requests[-1].tools)


async def test_recording(bot):
    await bot.ask("hello")
    assert "verse_record" not in bot.model.requests[-1].tools
    await bot.start(verseChatRecordEnabled=True, verseAutoEntityMaxNamesPerCall=2)
    result = await bot.use("verse_record", summary="They meet", actors=["Hob", "HOB", "Mira", "Edda"])
    assert result["result"] == {"event": 1, "actors": ["Hob", "Mira"], "left_out": ["Edda"]}
    assert len({row.turn for row in await bot.rows(verse_changes) if row.via == "verse_record"}) == 1
    await retire(bot, "Hob")
    await use(bot, "verse_record", summary="Hob is back", actors=["hob"])
    assert await world(bot).read(lambda canon: canon.entity("Hob").id) == 3
    assert "Hob is back" in (await use(bot, "verse_recall", query="Hob"))["result"]
    await bot.ask("out", command=verseopt)
    assert "no avatar" in (await bot.use("verse_record", summary="More"))["error"]


async def test_editing_adds_and_rewords_but_destroys_nothing(bot):
    for op, payload in [
        ("add_entity", {"kind": "npc", "name": "Hob", "summary": "A tinker"}),
        ("add_entity", {"kind": "item", "name": "Key"}),
        ("add_event", {"summary": "Hob sings", "entity_ids": [3, "alice"]}),
        ("add_relation", {"from": "Hob", "kind": "owes", "to": "#2", "note": "a coin"}),
        ("set_attribute", {"entity": "Hob", "key": "age", "value": 40}),
        ("update_entity", {"entity_id": 3, "summary": "A smith"}),
    ]:
        assert (await use(bot, "verse_edit", op=op, payload=payload))["status"] == "ok"
    await retire(bot, "Key")
    before = await bot.rows(verse_changes)
    await use(bot, "verse_edit", op="add_relation", payload={"from": "Hob", "kind": "owes", "to": "alice"})
    for op, payload in [
        ("delete_entity", {"entity": "Hob"}),
        ("add_entity", {"kind": "Avatar", "name": "Eve"}),
        ("add_entity", {"kind": "npc", "name": "Eve", "attributes": {"pinned": "1"}}),
        ("add_event", {"id": 1, "summary": "Hob is silent"}),
        ("add_relation", {"from": "Hob", "kind": "has", "to": "#4"}),
        ("update_entity", {"entity": "Hob", "status": "retired"}),
        ("update_entity", {"entity": "Hob", "summary": " "}),
        ("update_entity", {"entity": "#4", "name": "Lock"}),
        ("set_attribute", {"entity": "#4", "key": "age", "value": "1"}),
        *(("set_attribute", {"entity": "Hob", "key": "age", "value": blank}) for blank in (None, "\x02 ", [])),
        *(("set_attribute", {"entity": "Hob", "key": key.upper(), "value": "1"}) for key in RESERVED),
    ]:
        assert "error" in await use(bot, "verse_edit", op=op, payload=payload), payload
    assert await bot.rows(verse_changes) == before


async def illustrate(bot, nick="alice"):
    bot.model.will_call("verse_storybook", brief="the mist")
    bot.model.will_say(TALE)
    return await bot.ask("illustrate the mist", nick, command=rp)


async def test_storybooks_have_a_cooldown_and_a_daily_cap_that_outlive_a_restart(bot):
    bot.defaults |= {"verseStorybookEnabled": True, "verseStorybookDailyImageCap": 3}
    await bot.start()
    await bot.skip(86_400 - bot.clock.now() % 86_400 + 1)
    assert "(2 pictures)" in await illustrate(bot)
    await bot.start()
    assert "another storybook in" in (await use(bot, "verse_storybook", brief="more"))["error"]
    for wait, outcome in ((301, "(1 picture)"), (301, "its pictures for today"), (86_400, "(2 pictures)")):
        await bot.skip(wait)
        assert outcome in await illustrate(bot)
    assert len(bot.model.images) == 5


async def test_drawing_gives_one_picture_and_an_aside_no_storybook(bot):
    await bot.start(verseStorybookEnabled=True)
    bot.model.will_call_together(*[("generate_image", {"prompt": f"a mill {n}"}) for n in (1, 2)])
    assert "img_" in await bot.ask("draw the mill", command=rp)
    assert len(bot.model.images) == 1
    asked_before = len(bot.model.requests)
    await bot.ask("// illustrate the mill", command=rp)
    assert "verse_storybook" not in bot.model.requests[asked_before].tools


@pytest.mark.parametrize(
    ("text", "forced"),
    [("draw the mill", "generate_image"), ("draw a storybook of us", "verse_storybook"), ("zeichne die Mühle", None)],
)
async def test_a_players_words_withhold_no_picture_tool(bot, text, forced):
    await bot.start(verseStorybookEnabled=True)
    bot.model.will_call(forced or "generate_image")
    await bot.ask(text, command=rp)
    request = bot.model.requests[0]
    assert {"generate_image", "verse_storybook"} <= set(request.tools)
    choice = request.body.get("tool_choice")
    assert (choice["function"]["name"] if isinstance(choice, dict) else None) == forced


async def test_a_persona_serves_the_avatar_and_stories(bot):
    await bot.ask("a lamplighter", command=avatar)
    assert "a lamplighter" in await bot.ask("me", command=look)
    assert "somewhere else" in await bot.ask("", command=avatar, channel="#other")
    bot.model.will_say(TALE)
    await bot.ask("my night out", command=story)
    assert "a lamplighter" in bot.model.requests[-1].text
    await bot.ask("CLEAR", command=avatar)
    assert "lamplighter" not in await bot.ask("me", command=look)


@pytest.mark.parametrize("elsewhere", ["", "#other"])
async def test_a_persona_stays_where_it_was_set_until_it_is_shared(bot, elsewhere):
    async def uses():
        bot.model.will_say(TALE)
        await bot.ask("my night out", command=story)
        texts = bot.model.requests[-1].text, await bot.ask("me", command=look), await bot.ask("", command=avatar)
        return ["a spy" in text for text in texts]

    with pytest.raises(ChinwagError, match="no persona to share"):
        await bot.ask("share", command=avatar)
    await bot.ask("a spy", command=avatar, channel=elsewhere)
    assert "avatar share" in await bot.ask("in", command=verseopt)
    await bot.ask("out", command=verseopt)
    assert "avatar share" in await bot.ask("in", command=verseopt)
    assert await uses() == [False] * 3
    assert "a spy" in await bot.ask("", command=avatar, channel="")
    await bot.ask("Share", command=avatar)
    assert await uses() == [True] * 3
    await bot.ask("a traitor", command=avatar, channel=elsewhere)
    await bot.ask("in", command=verseopt)
    assert "a spy" in await bot.ask("me", command=look)


def test_not_all_drawing_is_of_pictures():
    assert not any(patterns.asks(patterns.DRAW, text) for text in ("I draw a map", "draw my sword", "draw near"))
    assert all(patterns.asks(patterns.DRAW, text) for text in ("Draw Hob", "can you draw a sword fight?"))


@given(st.text())
def test_any_text_can_be_put_out_of_character(text):
    assert patterns.out_of_character(f" //{text}")
    assert patterns.out_of_character(f"(({text}))")
    assert not patterns.out_of_character(f"I say {text}")


def test_the_embedded_model_may_pick_the_tool_that_a_line_calls_for():
    tools = {tool.name: tool for tool in feature.tools}
    for name, line in [
        ("verse_move", "I walk to the old mill"),
        ("verse_act", "I offer Mira a candle"),
        ("verse_record", "A tinker named Hob arrives"),
        ("verse_recall", "what happened with the candle?"),
    ]:
        assert patterns.asks(tools[name].cue, line)
    assert not any(patterns.asks(tool.cue, "hello, is anybody home?") for tool in tools.values())


@pytest.mark.parametrize("most", [1, 2])
async def test_a_turn_makes_only_so_many_storybooks(bot, most):
    await bot.start(verseStorybookEnabled=True, verseStorybookMaxPerTurn=most)
    bot.model.will_call_together(*[("verse_storybook", {"brief": "mist"})] * 3)
    bot.model.will_say(*[TALE] * most)
    assert (await bot.ask("illustrate the mist", command=rp)).count("/story_") == most


async def test_no_reaction_of_somebody_who_has_opted_out_is_logged(bot):
    bot.model.will_say("The rain falls upward.")
    reply = await bot.ask("I wait", command=rp)
    lines = [
        Line(Place("net", "#chan"), Person(nick), "👍", Room("chinwag"), replies_to=reply) for nick in ("olga", "bob")
    ]
    await bot.engine.services.consent.people.add(lines[0])
    for line in lines:
        bot.engine.take(Reacted(line))
        await bot.engine.idle()
    logged = (bot.home.data / "verse/reactions.jsonl").read_text().splitlines()
    assert [json.loads(row)["nick"] for row in logged] == ["bob"]


async def test_the_log_of_reactions_is_bounded(bot, monkeypatch):
    monkeypatch.setattr(reactions, "LARGEST_FILE", 1)
    bot.model.will_say("The rain falls upward.")
    reply = await bot.ask("I wait", command=rp)
    for emoji in "👍🔥🎉😀😎":
        bot.engine.take(Reacted(Line(Place("net", "#chan"), Person("bob"), emoji, Room("chinwag"), replies_to=reply)))
        await bot.engine.idle()
    kept = {file.name: json.loads(file.read_text())["reaction"] for file in bot.home.data.glob("verse/reactions*")}
    assert kept == {"reactions.jsonl": "🎉", "reactions.jsonl.1": "🔥"}
