"""Reads as much of a verse as a page holds. Players' keys and reserved attributes get no further than this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, func, select

from chinwag.features.verse.canon import TABLES, Canon, R, from_row
from chinwag.features.verse.records import ON, RESERVED, Entity, Event, Relation
from chinwag.features.verse.tables import verse_changes, verse_entities, verse_events, verse_relations

SECTIONS = {"people": ("avatar", "npc"), "places": ("place",), "factions": ("faction",), "things": ("item",)}
# In each section.
MOST_ENTITIES = 250
MOST_RELATIONS, MOST_EVENTS = 1000, 500
# For each section, for the relations and for the events. The largest entity has about half as many.
MOST_CHARACTERS = 200_000


@dataclass(frozen=True)
class Survey:
    entities: Sequence[Entity]
    # Whoever is somewhere, and that place. Both are among the entities, as are the ends of each relation.
    locations: Mapping[int, int]
    relations: Sequence[Relation]
    # The latest first.
    events: Sequence[Event]
    # How many the whole verse has: in each section, and of `relations`, `events` and `retired`.
    totals: Mapping[str, int]
    changed: float


def survey(canon: Canon) -> Survey:
    entity, relation, event = verse_entities.c, verse_relations.c, verse_events.c
    kept = entity.attributes.contains(f'"pinned": "{ON}"') | entity.attributes.contains(f'"author_locked": "{ON}"')
    entities, totals = list[Entity](), dict[str, int]()
    for section, kinds in SECTIONS.items():
        wanted = entity.active & entity.kind.in_(kinds)
        occupied = entity.id.in_({one.location for one in entities})
        order = (entity.kind == "avatar", kept, occupied, entity.seen, entity.id)
        entities += _foremost(canon, Entity, MOST_ENTITIES, order, wanted)
        totals[section] = _count(canon, Entity, wanted)

    ids, places = [one.id for one in entities], {one.id for one in entities if one.kind == "place"}
    # The sum keeps the database from looking up every pair of ids in an index.
    between = relation.source.in_(ids) & (relation.target + 0).in_(ids)
    relations = _foremost(canon, Relation, MOST_RELATIONS, [relation.id], between)
    events = _foremost(canon, Event, MOST_EVENTS, [event.at, event.id])
    totals["relations"], totals["events"] = _count(canon, Relation), _count(canon, Event)
    totals["retired"] = _count(canon, Entity, ~entity.active)
    last = select(verse_changes.c.at).where(canon.here(verse_changes)).order_by(verse_changes.c.id.desc()).limit(1)
    times = [canon.db.scalar(last) or 0, *(one.updated for one in entities), *(one.at for one in events)]
    locations = {one.id: at for one in entities if (at := one.location) in places}
    # By id, so that being heard of alone doesn't make it another page.
    entities.sort(key=lambda one: one.id)
    return Survey([*map(_public, entities)], locations, relations[::-1], events, totals, max(times))


def _public(entity: Entity) -> Entity:
    attributes = {key: value for key, value in entity.attributes.items() if key not in RESERVED}
    return replace(entity, person="", seen=0, attributes=attributes)


def _count(canon: Canon, kind: type[R], *conditions: ColumnElement[bool]) -> int:
    table = TABLES[kind]
    return canon.db.scalar(select(func.count()).select_from(table).where(canon.here(table), *conditions)) or 0


def _foremost(
    canon: Canon, kind: type[R], most: int, order: Sequence[ColumnElement[Any]], *conditions: ColumnElement[bool]
) -> list[R]:
    """The highest by `order`, until there are `most` of them or their text is too long."""
    table, found, room = TABLES[kind], list[R](), MOST_CHARACTERS
    query = select(table).where(canon.here(table), *conditions).order_by(*(key.desc() for key in order)).limit(most)
    with canon.db.execute(query) as rows:
        for row in rows.mappings():
            if room <= 0:
                break
            found.append(record := from_row(kind, row))
            room -= sum(len(str(value)) for value in vars(record).values())
    return found
