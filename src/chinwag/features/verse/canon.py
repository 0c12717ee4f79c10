"""Reads one verse, inside the caller's transaction."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Table, select

from chinwag.core.errors import ChinwagError
from chinwag.features.verse.records import Author, Change, Entity, Event, Record, Relation, folded
from chinwag.features.verse.tables import (
    verse_actors,
    verse_changes,
    verse_entities,
    verse_events,
    verse_names,
    verse_relations,
)

R = TypeVar("R", Entity, Relation, Event)

TABLES: dict[type[Record], Table] = {Entity: verse_entities, Relation: verse_relations, Event: verse_events}
NOUNS: dict[type[Record], str] = {Entity: "entity", Relation: "relation", Event: "event"}
# A name that several have means the first of these.
_BY_KIND = ("avatar", "npc", "item", "place", "faction")
_JSON = ("attributes", "aliases", "entities")


class Canon:
    def __init__(self, db: Connection, network: str, place: str) -> None:
        self.db = db
        self.key = {"network": network, "place": place}

    def here(self, table: Table) -> ColumnElement[bool]:
        return (table.c.network == self.key["network"]) & (table.c.place == self.key["place"])

    def all(self, kind: type[R], *conditions: ColumnElement[bool], latest: int | None = None) -> list[R]:
        """By id, or events by time. With `latest`, only that many from the end."""
        table = TABLES[kind]
        order = (table.c.at.desc(), table.c.id.desc()) if kind is Event else (table.c.id.desc(),)
        rows = self.db.execute(select(table).where(self.here(table), *conditions).order_by(*order).limit(latest))
        return [from_row(kind, row) for row in reversed(rows.mappings().all())]

    def get(self, kind: type[R], id: int) -> R | None:
        return next(iter(self.all(kind, TABLES[kind].c.id == id)), None) if 0 < id < 2**31 else None

    def need(self, kind: type[R], id: int) -> R:
        if (record := self.get(kind, id)) is None:
            raise ChinwagError(f"This verse has no {NOUNS[kind]} #{id}.")
        return record

    def named(self, name: str, *, active: bool = True) -> list[Entity]:
        """Those with that name, and then those with that alias."""
        ids = select(verse_names.c.entity).where(self.here(verse_names), verse_names.c.name == folded(name))
        found = self.all(Entity, verse_entities.c.id.in_(ids), verse_entities.c.active == active)
        return sorted(found, key=lambda entity: (folded(entity.name) != folded(name), _BY_KIND.index(entity.kind)))

    def entity(self, ref: str) -> Entity:
        """By `#id`, or an active one by name or alias."""
        if (ref := ref.strip()).startswith("#") and ref[1:].isdecimal() and len(ref) < 12:
            return self.need(Entity, int(ref[1:]))
        if not (found := self.named(ref)):
            raise ChinwagError(f"This verse has nothing called {ref[:80]}.")
        return found[0]

    def avatar(self, person: str) -> Entity | None:
        return next(iter(self.all(Entity, verse_entities.c.person == person)), None) if person else None

    def location(self, entity: Entity) -> Entity | None:
        at = entity.attributes.get("location", "")
        return self.get(Entity, int(at)) if at.isdecimal() else None

    def relations_of(self, ids: Iterable[int], latest: int | None = None) -> list[Relation]:
        rows, wanted = verse_relations.c, list(ids)
        # Two queries, so that each can use its index.
        found = {
            r.id: r for end in (rows.source, rows.target) for r in self.all(Relation, end.in_(wanted), latest=latest)
        }
        return [found[id] for id in sorted(found)][-latest if latest else 0 :]

    def events_of(self, entity: int, latest: int) -> list[Event]:
        links = select(verse_actors.c.event).where(self.here(verse_actors), verse_actors.c.entity == entity)
        ids = self.db.scalars(links.order_by(verse_actors.c.event.desc()).limit(latest)).all()
        return self.all(Event, verse_events.c.id.in_(ids))

    def changes(self, *conditions: ColumnElement[bool], latest: int | None = None) -> list[Change]:
        query = select(verse_changes).where(self.here(verse_changes), *conditions).order_by(verse_changes.c.id.desc())
        return [_change(row) for row in reversed(self.db.execute(query.limit(latest)).mappings().all())]


def to_row(record: Record) -> dict[str, Any]:
    return {name: json.dumps(value) if name in _JSON else value for name, value in vars(record).items()}


def from_row(kind: type[R], row: Mapping[Any, Any]) -> R:
    values = {field.name: row[field.name] for field in fields(kind)}
    for name in values.keys() & _JSON:
        value = json.loads(values[name])
        values[name] = tuple(value) if isinstance(value, list) else value
    return kind(**values)


def _change(row: Mapping[Any, Any]) -> Change:
    kind: Any = next(kind for kind, noun in NOUNS.items() if noun == row["noun"])
    before, after = (from_row(kind, json.loads(row[side])) if row[side] else None for side in ("before", "after"))
    author = Author(row["via"], row["turn"], row["nick"], row["person"])
    return Change(row["id"], row["at"], author, before, after, row["undoes"])
