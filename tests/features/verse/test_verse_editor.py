from dataclasses import replace

import pytest

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Place
from chinwag.features.verse.records import Author, Entity, Event
from chinwag.features.verse.world import World

ANN = Author("test", "turn-1", "ann", "$ann")


@pytest.fixture
def world(bench):
    return World(bench.engine.services, Place("net", "#chan"))


def begin(edit):
    fox, den = edit.add_entity("NPC", "Old Fox", "sly"), edit.add_entity("place", "The Den")
    fox = edit.update(replace(fox, aliases=("Reynard",)))
    edit.relate(fox, "lives in", den)
    edit.add_event("The fox came home.", "operator", [fox.id, den.id])
    return edit.set_attribute(fox, "Eye Colour", "amber")


@pytest.mark.databases("sqlite", "postgresql")
async def test_records_come_back_as_they_were_written_and_each_change_is_logged(world):
    fox = await world.write(ANN, begin)
    assert await world.read(lambda canon: [canon.entity(ref) for ref in ("#1", "old  FOX", "reynard")]) == [fox] * 3
    assert fox.attributes == {"eye_colour": "amber"}
    assert [event.entities for event in await world.read(lambda canon: canon.events_of(2, 5))] == [(1, 2)]
    assert [relation.kind for relation in await world.read(lambda canon: canon.relations_of([2]))] == ["lives in"]
    changes = await world.read(lambda canon: canon.changes())
    assert [(change.id, change.author) for change in changes] == [(number, ANN) for number in range(1, 7)]
    assert (changes[-1].before.attributes, changes[-1].after) == ({}, fox)
    assert not await World(world.services, Place("other", "#chan")).read(lambda canon: canon.all(Entity))


@pytest.mark.parametrize(
    ("work", "error"),
    [
        (lambda edit: edit.add_entity("item", "old fox!"), "taken"),
        (lambda edit: edit.update(replace(edit.entity("#2"), name="OLD FOX")), "taken"),
        (lambda edit: edit.add_entity("ghost", "Boo"), "one of"),
        (lambda edit: edit.set_attribute(edit.entity("#1"), "Author-Locked", "1"), "reserved"),
        (lambda edit: edit.set_attribute(edit.update(replace(edit.entity("#1"), active=False)), "a", "b"), "retired"),
        (lambda edit: edit.add_event("Who?", "llm", [9]), "no entity #9"),
    ],
)
async def test_a_refused_change_leaves_nothing_behind(world, work, error):
    await world.write(ANN, begin)
    before = await world.read(lambda canon: (canon.all(Entity), canon.all(Event), canon.changes()))
    with pytest.raises(ChinwagError, match=error):
        await world.write(ANN, work)
    assert await world.read(lambda canon: (canon.all(Entity), canon.all(Event), canon.changes())) == before
