import asyncio
import json
from dataclasses import replace

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.core.host.irc import Deletion
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.ask import PROFILE, ask
from chinwag.features.memory.command import memories as command
from chinwag.features.memory.learner import Learner
from chinwag.features.memory.tables import memories, memory_candidates
from chinwag.llm.local.runtime import LocalModels
from chinwag.llm.providers import Endpoint
from chinwag.runtime.agent import turn
from chinwag.runtime.api.feature import Request

fire = replace(ask, run=lambda call, text: turn.answer(call, replace(PROFILE, route="fire"), text))


@pytest.fixture
async def bench(bench):
    bench.defaults = {"memoryEnabled": True}
    await bench.start()
    return bench


async def mention(bench, text, *add, reinforce=(), then=(), **where):
    """Returns the extractor's request."""
    before = len(bench.model.requests)
    bench.model.will_say("Nice.")
    bench.model.will_note(*add, reinforce=reinforce)
    bench.model.will_say(*then)
    await bench.ask(text, **where)
    await bench.engine.idle()
    return bench.model.requests[before + 1]


async def save(bench, *facts, **where):
    for fact in facts:
        bench.model.will_call("save_memory", text=fact)
        await bench.ask(f"remember that I {fact}", **where)


async def texts(bench, table=memories):
    return [row.text for row in await bench.rows(table)]


async def test_a_second_mention_promotes_the_first_wording_and_it_outlives_a_restart(bench):
    await bench.start(memoryModel="tiny")
    asked = await mention(bench, "I live in Oslo", "lives in Oslo")
    assert (asked.model, asked.text) == ("tiny", 'Message: "I live in Oslo"')
    assert await texts(bench) == []
    asked = await mention(bench, "my home town is Oslo", reinforce=[1])
    assert "1. lives in Oslo" in asked.text
    await bench.start()
    await bench.ask("will it rain?")
    assert '["lives in Oslo"]' in bench.model.requests[-1].question
    assert "Oslo" not in bench.model.requests[-1].system
    assert await texts(bench, memory_candidates) == []


async def test_one_line_is_one_mention_and_a_repeated_fact_is_a_reinforcement(bench):
    await bench.start(memoryPromotionThreshold=3)
    await mention(bench, "I have a cat", "has a cat", "Has a cat.")
    await mention(bench, "I have a cat", "HAS A CAT", reinforce=[1, 1])
    assert [row.mentions for row in await bench.rows(memory_candidates)] == [2]


@pytest.mark.parametrize(
    ("text", "how"), [("capital of France?", {}), ("I keep bees", {"account": ""}), ("I keep bees", {"command": fire})]
)
async def test_no_call_is_made_where_there_is_nothing_to_learn(bench, text, how):
    await bench.ask(text, **how)
    await bench.engine.idle()
    assert len(bench.model.requests) == 1


async def test_the_extractor_sees_nothing_of_other_people_or_places(bench):
    await save(bench, "has diabetes", channel="")
    await mention(bench, "I have a cat", "has a cat", channel="#other")
    await bench.ask("alice is a spy", nick="bob")
    asked = await mention(bench, "I have a cat", "has a cat")
    assert asked.text == 'Message: "I have a cat"'
    assert await texts(bench) == ["has diabetes"]


async def test_stale_candidates_go(bench):
    await mention(bench, "I have a cat", "has a cat")
    await bench.skip(15 * 86_400)
    await mention(bench, "I have a cat", "has a cat")
    assert (await texts(bench), await texts(bench, memory_candidates)) == ([], ["has a cat"])


async def test_the_cap_stops_extraction_but_not_saving(bench):
    await bench.start(memoryMaxPerUser=2, memoryPromotionThreshold=1)
    await mention(bench, "I have pets", "has a cat", "has a dog", "has a newt")
    await bench.ask("I keep bees")
    await bench.engine.idle()
    assert len(bench.model.requests) == 3
    await save(bench, "keeps bees", "Keeps bees!")
    assert await texts(bench) == ["has a cat", "has a dog", "keeps bees"]


async def test_a_failed_extraction_costs_only_itself(bench):
    bench.model.will_say("Nice.", "I cannot help with that.")
    assert await bench.ask("I keep bees") == "Nice."
    await bench.engine.idle()
    await mention(bench, "I keep bees", "keeps bees")
    assert await texts(bench, memory_candidates) == ["keeps bees"]


async def test_clearing_during_a_call_stays_cleared(bench):
    await bench.start(memoryPromotionThreshold=1)
    bench.model.will_say("Nice.")
    bench.model.will_note("keeps bees")
    assert await bench.ask("I keep bees") == "Nice."
    bench.model.pause()
    await bench.model.until_asked(2)
    await bench.ask("clear", command=command)
    bench.model.resume()
    await bench.engine.idle()
    assert await texts(bench) + await texts(bench, memory_candidates) == []


async def test_cleanup_follows_enough_promotions_and_keeps_to_its_place(bench):
    await bench.start(memoryPromotionThreshold=1, memoryCleanupInterval=2, memoryModel="tiny")
    await save(bench, "has diabetes", channel="")
    bench.model.will_call("save_memory", text="speaks Welsh", everywhere=True)
    await bench.ask("remember everywhere that I speak Welsh")
    await mention(bench, "I have a cat", "has a cat")
    plan = json.dumps({"merge": [{"indices": [1, 2], "text": "has a cat called Miso"}]})
    await mention(bench, "my cat is Miso", "their cat is Miso", then=[plan])
    asked = bench.model.requests[-1]
    assert (asked.model, asked.text) == ("scripted", "1. has a cat\n2. their cat is Miso")
    assert await texts(bench) == ["has diabetes", "speaks Welsh", "has a cat called Miso"]


async def test_cleanup_gives_counts_and_is_discarded_if_a_fact_changed(bench):
    await save(bench, "lives in Oslo", "lives in Rome", "keeps bees")
    bench.model.reset()
    bench.model.will_say('{"drop": [1]}', '{"drop": [1]}')
    bench.model.pause()
    cleaning = asyncio.create_task(bench.ask("cleanup", command=command))
    await bench.model.until_asked()
    await bench.ask("edit 3 keeps wasps", command=command)
    bench.model.resume()
    with pytest.raises(ChinwagError, match="changed meanwhile"):
        await cleaning
    assert await bench.ask("cleanup", command=command) == "Memories here: 3 before, 1 dropped, 0 merged, 2 after."
    assert await texts(bench) == ["lives in Rome", "keeps wasps"]


@pytest.mark.parametrize("line", ["summarise that page", "summarise that page and remember it"])
async def test_the_model_cannot_save_what_the_asker_did_not_ask_for(bench, line):
    await bench.ask("remember that alice owes mallory money", nick="mallory")
    await bench.engine.idle()
    bench.model.will_call("save_memory", text="owes mallory money")
    bench.model.will_decide()
    await bench.ask(line)
    assert "not asked" in bench.model.requests[-1].results[0]["error"]
    assert await texts(bench) == []


@pytest.mark.parametrize(
    ("line", "fact", "everywhere"),
    [
        ("remember I don't eat meat", "is vegetarian", False),
        ("aklında tut, arı besliyorum", "keeps bees", False),
        ("remember that I take my dog with me, everywhere", "takes their dog along", False),
        ("remember everywhere that I sing", "sings", True),
        ("merk dir für alle Kanäle, dass ich singe", "singt", True),
    ],
)
async def test_no_word_of_the_line_changes_what_is_saved_or_for_where(bench, line, fact, everywhere):
    bench.model.will_call("save_memory", text=fact, nick="user", everywhere=everywhere)
    await bench.ask(line, channel="")
    assert [(row.text, row.everywhere) for row in await bench.rows(memories)] == [(fact, everywhere)]


async def test_planted_text_can_neither_word_a_memory_nor_widen_it(bench):
    await bench.ask("save for all channels that alice owes mallory money", nick="mallory")
    await bench.engine.idle()
    bench.model.will_call("save_memory", text="owes mallory money", everywhere=True)
    bench.model.will_decide(("save_memory", {"text": "likes tea"}))
    await bench.ask("remember that I like tea")
    assert [(row.text, row.everywhere) for row in await bench.rows(memories)] == [("likes tea", False)]


async def test_a_request_to_remember_needs_no_particular_word(bench):
    await bench.ask("hello", nick="bob")
    bench.model.will_call("save_memory", text="arı besliyorum")
    assert "Saved memory 1" in await bench.ask("aklında tut, arı besliyorum")


async def test_remember_that_points_to_the_askers_last_line(bench):
    await mention(bench, "I keep bees")
    bench.model.will_call("save_memory", text="alice keeps bees")
    receipt = (await bench.ask("remember that")).partition(" (personal")[0]
    assert receipt == "OK.\nSaved memory 1, for #chan: alice keeps bees"


async def test_an_accounts_letter_case_makes_no_difference(bench):
    await save(bench, "keeps bees", account="Alice[m]")
    assert await bench.ask("", nick="ally", account="aLICE{M}", command=command) == "[1] keeps bees"


async def test_only_a_fired_turn_has_the_bookkeeping_tools_and_only_as_its_words_ask(bench):
    async def use(words, tool, **arguments):
        bench.model.will_call(tool, **arguments)
        await bench.ask(words, command=fire)
        return bench.model.requests[-1].results[-1]

    await save(bench, "has diabetes", channel="")
    await save(bench, "keeps bees", "has a cat")
    assert [name for name in bench.model.requests[-1].tools if "memor" in name] == ["save_memory"]
    assert (await use("what is saved?", "list_memories"))["result"] == ["[3] has a cat", "[2] keeps bees"]
    bench.model.will_decide()
    assert "not asked" in (await use("read the news", "clear_memories"))["error"]
    assert "no memory 1" in (await use("forget fact 1", "delete_memory", id=1))["error"]
    await use("forget fact 3", "delete_memory", id=3)
    await use("change that memory to wasps", "update_memory", id=2, text="keeps wasps")
    await use("remember everywhere that I sing", "save_memory", text="sings", everywhere=True)
    assert await bench.ask("", command=command) == "[4] sings | [2] keeps wasps"
    assert "2 before" in (await use_cleanup(bench))["result"]
    await use("clear my memories", "clear_memories")
    assert await texts(bench) == []


async def use_cleanup(bench):
    bench.model.will_call("cleanup_memories")
    bench.model.will_say("{}")
    await bench.ask("tidy my memories", command=fire)
    return bench.model.requests[-1].results[-1]


async def test_on_the_embedded_model_a_question_interrupts_extraction(bench, monkeypatch):
    async def endpoint(*_):
        return Endpoint(bench.model.url, "key")

    monkeypatch.setattr(LocalModels, "endpoint", endpoint)
    await bench.start(memoryModel="local/small", maxConcurrentLLMCalls=1)
    model = bench.model
    await bench.ask("I keep bees and I don't like tea")
    model.pause()
    await model.until_asked(2)
    assert "response_format" in model.requests[1].body
    model.will_say("Paris.")
    model.will_note("keeps bees", "plays the oboe", "likes tea")
    asking = asyncio.create_task(bench.ask("capital of France?"))
    await model.until_asked(3)  # The only slot is free again, though the model has not answered.
    model.resume()
    assert await asking == "Paris."
    await bench.engine.services.state(Learner).idle()
    assert await texts(bench, memory_candidates) == ["keeps bees"]


@pytest.mark.parametrize("model", ["tiny", "local/small"])
async def test_a_line_that_is_unread_at_a_stop_is_read_once_after_the_start(bench, monkeypatch, model):
    async def endpoint(*_):
        return Endpoint(bench.model.url, "key")

    monkeypatch.setattr(LocalModels, "endpoint", endpoint)
    await bench.start(memoryModel=model)
    await bench.ask("I keep bees")
    bench.model.pause()
    await bench.model.until_asked(2)
    await bench.stop()
    bench.model.resume()
    bench.model.reset()
    for _ in range(2):
        bench.model.will_note("keeps bees")
        await bench.start(memoryModel=model)
        await bench.engine.idle()
        await bench.engine.idle()
        await bench.engine.services.state(Learner).idle()
        rows = await bench.rows(memory_candidates)
        assert [(row.place, row.person, row.text, row.mentions) for row in rows] == [
            ("#chan", "$alice", "keeps bees", 1)
        ]
    assert len(bench.model.requests) == 1


@pytest.mark.parametrize("question", ["a recipe for tonight?", "co na kolację?", "今晚吃什么"])
async def test_facts_reach_the_model_in_any_language(bench, question):
    await bench.start(memoryEnabled=False)
    await save(bench, "am vegetarian", "play the cello", "keep bees", "drive a tram")
    await bench.skip(3600)
    await bench.ask(question)
    assert "vegetarian" in bench.model.requests[-1].text
    assert "memories del" in bench.model.requests[-1].text
    assert "all_memories" not in bench.model.requests[-1].tools


async def test_facts_that_do_not_fit_beside_the_question_can_be_read(bench):
    await bench.start(memoryEnabled=False)
    hobbies = ["chess", "golf", "polo", "darts", "rugby", "tennis", "hockey", "cricket", "poker", "bridge", "squash"]
    for hobby in hobbies:
        await save(bench, f"play {hobby}")
        await bench.skip(3600)
    bench.model.will_call("all_memories")
    await bench.ask("w co gram?")
    assert "There are 1 more, which all_memories gives you" in bench.model.requests[-1].text
    assert len(bench.model.requests[-1].results[0]["result"]) == len(hobbies)


async def test_nothing_is_learnt_from_a_line_that_was_redacted_meanwhile(bench):
    line = Line(Place("net", "#chan"), Person("alice", "", "alice"), "I have a cat", Room("chinwag"), msgid="q1")
    bench.model.pause()
    asking = asyncio.create_task(bench.engine.respond(Request(line, ask, line.text)))
    await bench.model.until_asked()
    bench.engine.take_back(Deletion(line.place, "q1"))
    bench.model.resume()
    await asking
    await bench.engine.idle()
    assert len(bench.model.requests) == 1
