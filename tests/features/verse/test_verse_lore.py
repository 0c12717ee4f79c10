from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.core.line import Place
from chinwag.features.verse.lore import lore, recall, signals
from chinwag.features.verse.records import ON, Author, Entity, Event, Relation
from chinwag.features.verse.roster import Relevant, roster
from chinwag.features.verse.tables import verse_terms
from chinwag.features.verse.terms import stems
from chinwag.features.verse.trigger import triggered
from chinwag.features.verse.world import World

GM = Author("test", "turn")


def village(edit):
    inn = edit.add_entity("place", "The Wet Otter", "A low inn.")
    here = {"location": str(inn.id)}
    ann = edit.add_entity("avatar", "ann", "A tinker.", here, "$ann")
    edit.add_entity("avatar", "bob", "A monk.", here, "$bob")
    fox = edit.update(replace(edit.add_entity("npc", "Old Fox", "He forges coins."), aliases=("Reynard", "Ox")))
    edit.set_attribute(fox, "eye colour", "amber")
    edit.add_entity("item", "Sun Crown", "Lost.", {"pinned": ON})
    ghost = edit.add_entity("npc", "Ghost")
    edit.relate(fox, "owes", ann, "nine coins")
    edit.relate(ghost, "haunts", inn)
    edit.update(replace(ghost, active=False))
    for name in ("Don", "孙悟空", "Zoë O'Hara"):
        edit.add_entity("npc", name)
    edit.add_event("The mill burned down.", "operator")
    edit.add_event("He slipped away at night.", "operator", [fox.id])
    return ann


def crowd(size, first=100):
    """All of it newer than the village, and all about its inn."""
    ids = range(first, first + size)
    return [
        *(Entity(id, "npc", f"Guest {id}", "Drinks ale.", 0, 0, attributes={"location": "1"}) for id in ids),
        *(Relation(id, 1, id, "lodges") for id in ids),
        *(Relation(id + 10**6, id, 2, "greets") for id in ids),
        *(
            Event(id, 4e9 + id, f"Ale was {'drunk at night' if id % 2 else 'taken away'}, {id}.", "llm", (1,))
            for id in ids
        ),
    ]


@pytest.fixture
async def verse(bench):
    world = World(bench.engine.services, Place("net", "#chan"))
    return world, await world.write(GM, village)


async def test_a_signal_is_the_trigger_or_a_whole_name_of_somebody_else(verse):
    world, ann = verse
    yes = ["the VERSE?", "old  fox!", "Reynard’s hat", "\x0304bob\x03", "Don, tea?", "我见到孙悟空了", "ZOË o’hara"]
    no = ["universe", "old foxglove", "an ox", "ann is here", "the ghost", "I don't", "bobby", "", "?!"]
    assert [text for text in yes + no if await signals(world, text, ann)] == yes
    assert await signals(world, "ann is here", None)
    assert await signals(world, "and so on " * 900 + "Reynard", ann)
    assert not await signals(World(world.services, Place("net", "#other")), "Old Fox", None)


@pytest.mark.parametrize(
    "pattern",
    [
        "",
        "(",
        "(a|aa)+$",
        "((a{999}){999}){999}",
        "(?x)(a{9 999}){9 999}",
        "(" * 40 + "a" + ")+" * 40,
        "(?R)",
        "(?au)a",
    ],
)
async def test_an_empty_invalid_or_endless_pattern_never_matches(pattern):
    assert not await triggered(pattern, "a" * 400 + "!")


async def test_the_trigger_can_be_set(bench):
    await bench.start(verseTriggerRegex=r"saga|year \d{4}")
    world = World(bench.engine.services, Place("net", "#chan"))
    assert [await signals(world, text, None) for text in ("SAGA", "in Year 1066", "verse")] == [True, True, False]


async def test_a_small_verse_is_given_whole_without_the_retired(verse):
    world, ann = verse
    assert (await lore(world, "Where is Reynard?", ann)).splitlines() == [
        "People, places and things:",
        "- Old Fox (npc; also called Reynard, Ox; eye colour: amber): He forges coins.",
        "- ann (avatar; at The Wet Otter): A tinker.",
        "- The Wet Otter (place): A low inn.",
        "- Sun Crown (item): Lost.",
        "- bob (avatar; at The Wet Otter): A monk.",
        "- Zoë O'Hara (npc)",
        "- 孙悟空 (npc)",
        "- Don (npc)",
        "Relations:",
        "- Old Fox owes ann (nine coins)",
        "Events, oldest first:",
        "- The mill burned down.",
        "- He slipped away at night.",
    ]
    assert await lore(World(world.services, Place("other", "#chan")), "Reynard", None) == ""


async def test_a_hub_does_not_crowd_out_what_matters(verse):
    world, ann = verse
    await world.write(GM, lambda edit: edit.insert(crowd(500)))
    canon = await lore(world, "Did Reynard burn any mills?", ann)
    wanted = ("He forges", "A tinker", "A low inn", "A monk", "Sun Crown", "owes ann", "mill burned", "slipped", "599.")
    assert [text for text in wanted if text not in canon] == []
    assert len(canon) <= 4000
    assert "Old Fox" in await lore(world, "who is forging money?", None)


async def test_the_work_does_not_grow_with_the_verse(verse):
    world, ann = verse

    async def steps():
        counted = []
        await world.read(lambda c: c.db.connection.set_progress_handler(lambda: counted.append(1), 20))
        await signals(world, "no name in this line", ann)
        await lore(world, "Reynard has ale at The Wet Otter at night", ann)
        await world.read(lambda c: c.db.connection.set_progress_handler(None, 0))
        return len(counted)

    await world.write(GM, lambda edit: edit.insert(crowd(400)))
    small = await steps()
    await world.write(GM, lambda edit: edit.insert(crowd(1500, first=1000)))
    assert 0 < await steps() < 1.2 * small


async def test_old_events_are_recalled_by_their_words_or_by_who_was_in_them(verse):
    world, _ = verse
    await world.write(GM, lambda edit: edit.insert(crowd(2200)))

    async def recalled(query, most=1):
        return [event.id for event in await recall(world, query, most)]

    assert await recalled("what about the BURNING of the mills, over ale?") == [1]
    assert await recalled("away at night") == [2]  # Each word is in over a thousand later events.
    assert await recalled("Reynard") == [2]
    assert await recalled("dragons") == []
    assert await recalled("", 3) == [2297, 2298, 2299]


async def test_the_index_follows_edits(verse, bench):
    world, _ = verse

    def rewrite(edit):
        event = edit.need(Event, 1)
        edit.write(event, replace(event, summary="The bridge fell."))

    await world.write(GM, rewrite)
    assert [len(await recall(world, word)) for word in ("mill", "bridge")] == [0, 1]
    await world.write(GM, lambda edit: [edit.write(r, None) for r in (*edit.all(Entity), *edit.all(Event))])
    assert await bench.rows(verse_terms) == []


@pytest.mark.parametrize(
    "words", ["burn burns burned burning", "story stories", "stab stabbed", "horse horses", "glass glasses"]
)
def test_forms_of_a_word_share_a_stem(words):
    assert len(stems(words)) == 1


@given(st.lists(st.text("ab é", max_size=600), max_size=12), st.integers(0, 3000))
def test_the_roster_fits_and_pinned_names_come_before_details(summaries, room):
    entities = [Entity(id, "npc", f"N{id}", summary, 0, 0) for id, summary in enumerate(summaries)]
    events = [Event(id, 0, summary, "llm") for id, summary in enumerate(summaries)]
    text = roster(Relevant(entities[:4], entities[4:], [events, entities], [], {}), room)
    assert len(text) <= room
    assert room < 250 or all(f"- {entity.name} (" in text for entity in entities)
