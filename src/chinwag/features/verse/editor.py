"""Changes one verse, inside the caller's transaction. Every change passes `write`, which logs it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Table

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line
from chinwag.features.verse.canon import NOUNS, TABLES, Canon, to_row
from chinwag.features.verse.records import KINDS, RESERVED, Author, Change, Entity, Event, Record, Relation, folded
from chinwag.features.verse.tables import (
    verse_actors,
    verse_changes,
    verse_counters,
    verse_entities,
    verse_names,
    verse_terms,
)
from chinwag.features.verse.terms import terms_of

# Characters.
LONGEST_NAME, LONGEST_TEXT = 80, 2000
MOST_ATTRIBUTES, MOST_ALIASES = 50, 20

Rows = dict[Table, list[dict[str, Any]]]


class Editor(Canon):
    def __init__(self, db: Connection, network: str, place: str, author: Author, now: float) -> None:
        super().__init__(db, network, place)
        self.author = author
        self.now = now

    def add_entity(
        self, kind: str, name: str, summary: str = "", attributes: Mapping[str, str] | None = None, person: str = ""
    ) -> Entity:
        """`attributes` are code's own, and may be reserved ones."""
        if (kind := kind.strip().lower()) not in KINDS:
            raise ChinwagError(f"A kind is one of {', '.join(KINDS)}.")
        name, summary = _name(name), _text(summary, "summary")
        self._check_free(name, 0)
        entity = Entity(
            self.next_id("entity"),
            kind,
            name,
            summary,
            self.now,
            self.now,
            True,
            attributes or {},
            (),
            person,
            self.now,
        )
        self.write(None, entity)
        return entity

    def update(self, entity: Entity) -> Entity:
        """Stores an entity that `dataclasses.replace` has changed. The caller answers for reserved attributes."""
        before = self.need(Entity, entity.id)
        aliases = tuple({folded(alias): _name(alias) for alias in entity.aliases}.values())
        entity = replace(entity, name=_name(entity.name), summary=_text(entity.summary, "summary"), aliases=aliases)
        if len(entity.attributes) > MOST_ATTRIBUTES or len(aliases) > MOST_ALIASES:
            raise ChinwagError(f"An entity may have {MOST_ATTRIBUTES} attributes and {MOST_ALIASES} aliases.")
        if entity.active and not (before.active and folded(before.name) == folded(entity.name)):
            self._check_free(entity.name, entity.id)
        if replace(entity, updated=before.updated) == before:
            return before
        self.write(before, entity := replace(entity, updated=self.now))
        return entity

    def set_attribute(self, entity: Entity, key: str, value: str) -> Entity:
        """For people's and models' keys. An empty value removes it."""
        if (key := folded(_name(key)).replace(" ", "_")) in RESERVED:
            raise ChinwagError(f"The key {key} is reserved.")
        attributes = {**require_active(entity).attributes, key: _text(value, "value")}
        return self.update(replace(entity, attributes={key: value for key, value in attributes.items() if value}))

    def relate(self, source: Entity, kind: str, target: Entity, note: str = "") -> Relation:
        ends = require_active(source).id, require_active(target).id
        kind, note = _name(kind), _text(note, "note")
        same = (r for r in self.relations_of(ends[:1]) if (r.source, r.target, folded(r.kind)) == (*ends, folded(kind)))
        before = next(same, None)
        relation = Relation(before.id if before else self.next_id("relation"), *ends, kind, note)
        if relation != before:
            self.write(before, relation)
        return relation

    def add_event(self, summary: str, source: str, entities: Iterable[int] = (), *, seen: bool = True) -> Event:
        """With `seen`, those whom it names count as heard of, and so don't age."""
        if not (summary := _text(summary, "summary")):
            raise ChinwagError("An event needs a summary.")
        ids = tuple(self.need(Entity, id).id for id in dict.fromkeys(entities))
        self.write(None, event := Event(self.next_id("event"), self.now, summary, source, ids))
        if seen:
            named = verse_entities.update().where(self.here(verse_entities), verse_entities.c.id.in_(ids))
            self.db.execute(named.values(seen=self.now))
        return event

    def reword_event(self, event: Event, summary: str) -> None:
        if not (summary := _text(summary, "summary")):
            raise ChinwagError("An event needs a summary.")
        if summary != event.summary:
            self.write(event, replace(event, summary=summary))

    def write(self, before: Record | None, after: Record | None, undoes: int = 0) -> None:
        """Adds, replaces or deletes a record, unchecked."""
        if before:
            self._remove(before)
        if after:
            self.insert([after])
        change = Change(self.next_id("change"), self.now, self.author, before, after, undoes)
        self.db.execute(verse_changes.insert(), self.key | change_row(change))

    def overwrite(self, before: Record, after: Record) -> None:
        """Unlogged, so nothing of `before` is kept."""
        self._remove(before)
        self.insert([after])

    def insert(self, records: Iterable[Record]) -> None:
        """With their indexes, but unlogged."""
        for table, some in rows_of(records).items():
            if some:
                self.db.execute(table.insert(), [self.key | row for row in some])

    def next_id(self, noun: str) -> int:
        counter = verse_counters.update().where(self.here(verse_counters), verse_counters.c.noun == noun)
        if last := self.db.scalar(counter.values(last=verse_counters.c.last + 1).returning(verse_counters.c.last)):
            return int(last)
        self.db.execute(verse_counters.insert(), self.key | {"noun": noun, "last": 1})
        return 1

    def _remove(self, record: Record) -> None:
        table = TABLES[type(record)]
        self.db.execute(table.delete().where(self.here(table), table.c.id == record.id))
        filed = verse_terms.delete().filter_by(**self.key, noun=NOUNS[type(record)], record=record.id)
        self.db.execute(filed.where(verse_terms.c.term.in_(terms_of(record))))
        if isinstance(record, Entity):
            self.db.execute(verse_names.delete().where(self.here(verse_names), verse_names.c.entity == record.id))
        elif isinstance(record, Event):
            self.db.execute(verse_actors.delete().where(self.here(verse_actors), verse_actors.c.event == record.id))

    def _check_free(self, name: str, own_id: int) -> None:
        for other in self.named(name):
            if other.id != own_id and folded(other.name) == folded(name):
                raise ChinwagError(f"The name {other.name} is taken, by the {other.kind} #{other.id}.")


def rows_of(records: Iterable[Record]) -> Rows:
    records = list(records)
    rows = {table: [to_row(r) for r in records if type(r) is kind] for kind, table in TABLES.items()}
    rows[verse_names] = [
        {"entity": entity.id, "name": name}
        for entity in records
        if isinstance(entity, Entity)
        for name in {*map(folded, (entity.name, *entity.aliases))}
    ]
    rows[verse_actors] = [
        {"event": event.id, "entity": id} for event in records if isinstance(event, Event) for id in {*event.entities}
    ]
    rows[verse_terms] = [
        {"noun": NOUNS[type(r)], "term": term, "record": r.id} for r in records for term in terms_of(r)
    ]
    return rows


def change_row(change: Change) -> dict[str, Any]:
    sides = {"before": change.before, "after": change.after}
    row = {"id": change.id, "at": change.at, "noun": NOUNS[type(change.record)], "record": change.record.id}
    texts = {side: json.dumps(to_row(record)) if record else "" for side, record in sides.items()}
    return row | texts | vars(change.author) | {"undoes": change.undoes}


def require_active(entity: Entity) -> Entity:
    if not entity.active:
        raise ChinwagError(f"{entity.name} (#{entity.id}) is retired.")
    return entity


def _text(text: str, what: str, longest: int = LONGEST_TEXT) -> str:
    if len(text := one_line(text, longest + 1)) > longest:
        raise ChinwagError(f"A {what} may have {longest:,} characters.")
    return text


def _name(name: str) -> str:
    if not (name := _text(name, "name", LONGEST_NAME)) or name.startswith("#"):
        raise ChinwagError("A name can't be empty or start with #.")
    return name
