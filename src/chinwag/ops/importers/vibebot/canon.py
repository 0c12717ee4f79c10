"""One verse's database as our records. Ids are kept; what our rules forbid is mended, and each mend is reported."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from chinwag.core.line import Person, Place
from chinwag.features.verse.editor import LONGEST_NAME, LONGEST_TEXT, MOST_ALIASES, MOST_ATTRIBUTES
from chinwag.features.verse.loading import HIGHEST_ID, LATEST
from chinwag.features.verse.players import forgotten
from chinwag.features.verse.records import KINDS, RESERVED, Entity, Event, Record, Relation, folded
from chinwag.ops.importers.vibebot.move import Move, label
from chinwag.ops.importers.vibebot.source import Row, Tables, Unfit

T = TypeVar("T")

# Attributes there, and fields here.
_FIELDS = ("last_seen_ts", "status", "kind")


class Conversion:
    def __init__(self, move: Move, tables: Tables, place: Place) -> None:
        self._move, self._tables, self._place = move, tables, place
        self._attributes, self._aliases, self._links = map(self._grouped, ("attributes", "entity_alias", "avatar_link"))
        self._actors = self._grouped("event_actor", "event_id")
        self._entities: dict[int, Entity] = {}
        self._players: set[str] = set()
        self._said: set[tuple[int, int, str]] = set()

    def records(self) -> list[Record]:
        self._entities = {entity.id: entity for entity in self._each("entities", self._entity)}
        entities = list(self._named_apart(self._located()))
        if edits := sum(1 for _ in self._tables.rows("proposals")):
            self._leave("proposals", "they are VibeBot's log of edits, which can't be undone here.", *[""] * edits)
        return [*entities, *self._each("relations", self._relation), *self._each("events", self._event)]

    def _leave(self, kind: str, why: str, *labels: str) -> None:
        self._move.intake.report.leave(f"{kind} in {self._place.channel}", why, *labels)

    def _grouped(self, table: str, by: str = "entity_id") -> defaultdict[object, list[Row]]:
        groups = defaultdict(list)
        for row in self._tables.rows(table):
            groups[row.values.get(by)].append(row)
        return groups

    def _each(self, table: str, make: Callable[[Row, int], T]) -> Iterator[T]:
        for row in self._tables.rows(table):
            try:
                if not (id := int(row.number("id", HIGHEST_ID))):
                    raise Unfit("its id is damaged.")
                yield make(row, id)
            except Unfit as error:
                self._leave(table, str(error), label(row))

    def _cut(self, text: str, what: str, longest: int = LONGEST_TEXT) -> str:
        if len(text) > longest:
            self._leave("ends of long texts", f"they were cut at {longest:,} characters.", what)
        return text[:longest].strip()

    def _name(self, text: str, what: str) -> str:
        return self._cut(text.lstrip("# "), what, LONGEST_NAME)

    def _entity(self, row: Row, id: int) -> Entity:
        what = f"entity #{id}"
        if row.text("kind") not in KINDS:
            raise Unfit("its kind is unknown.")
        pairs = {one.text("key"): one.text("value") for one in self._attributes[id]}
        seen = updated = row.time("updated_at")
        with suppress(ValueError):
            seen = last if 0 <= (last := float(pairs.get("last_seen_ts", ""))) < LATEST else updated
        keys = sorted(pairs.keys() - {"", *_FIELDS}, key=lambda key: (key not in RESERVED, key))
        aliases = list(dict.fromkeys(filter(None, (self._name(one.text("alias"), what) for one in self._aliases[id]))))
        for kind, found, most in (("attributes", keys, MOST_ATTRIBUTES), ("aliases", aliases, MOST_ALIASES)):
            self._leave(kind, f"an entity may have {most}.", *[what] * (len(found) - most))
        entity = Entity(
            id,
            row.text("kind"),
            self._name(row.text("name"), what) or f"Nameless {id}",
            self._cut(row.text("summary"), what),
            row.time("created_at"),
            updated,
            row.text("status") != "retired",
            {self._cut(key, what): self._cut(pairs[key], what) for key in keys[:MOST_ATTRIBUTES]},
            tuple(aliases[:MOST_ALIASES]),
            seen=seen,
        )
        return self._played(entity) if entity.kind == "avatar" else entity

    def _played(self, avatar: Entity) -> Entity:
        link = next(iter(self._links[avatar.id]), None)
        # An avatar is named after its player's nick, which is all that a retired one has left of them.
        nick, account = (link.text("nick"), link.text("account")) if link else (avatar.name, "")
        if self._move.is_out(self._place, Person(nick, account=account)):
            self._leave("avatars", "their players have opted out, so each is now a forgotten traveller.", "")
            return replace(avatar, **forgotten(avatar.id))
        if not link or not avatar.active:
            return avatar
        person = self._move.line(self._place, Person(nick or account, account=account)).person_key if account else ""
        if not person or person in self._players:
            why = "the player has no account, or has another avatar, so this one is retired."
            self._leave("links to players", why, f"entity #{avatar.id}")
            return replace(avatar, active=False)
        self._players.add(person)
        return replace(avatar, person=person)

    def _located(self) -> Iterator[Entity]:
        """VibeBot's `location` is a place's name, and ours its id."""
        places = [entity for entity in self._entities.values() if entity.kind == "place"]
        ids = {str(place.id): place.id for place in places}
        ids |= {folded(place.name): place.id for place in sorted(places, key=lambda one: (one.active, -one.id))}
        for entity in self._entities.values():
            attributes = dict(entity.attributes)
            if name := attributes.pop("location", ""):
                if id := ids.get(folded(name)):
                    attributes["location"] = str(id)
                else:
                    self._leave("locations", "the verse has no such place.", f"entity #{entity.id}")
            yield replace(entity, attributes=attributes)

    def _named_apart(self, entities: Iterator[Entity]) -> Iterator[Entity]:
        """Of the active entities with one name, a player's keeps it, or else the oldest."""
        taken: set[str] = set()
        for entity in sorted(entities, key=lambda one: (not one.person, one.id)):
            name, number = entity.name, 1
            while entity.active and folded(name) in taken:
                number += 1
                name = f"{entity.name[: LONGEST_NAME - 10]} {number if number == 2 else f'{entity.id}.{number - 2}'}"
            if name != entity.name:
                self._leave("names", "another entity has the same, so a number was added.", f"entity #{entity.id}")
            if entity.active:
                taken.add(folded(name))
            yield replace(entity, name=name)

    def _relation(self, row: Row, id: int) -> Relation:
        source, target, what = int(row.number("from_id")), int(row.number("to_id")), f"relation #{id}"
        if not (kind := self._name(row.text("kind"), what)):
            raise Unfit("its kind is empty.")
        if source not in self._entities or target not in self._entities:
            raise Unfit("one of its entities is gone.")
        if (key := (source, target, folded(kind))) in self._said:
            raise Unfit("an earlier one says the same.")
        self._said.add(key)
        return Relation(id, source, target, kind, self._cut(row.text("note"), what))

    def _event(self, row: Row, id: int) -> Event:
        if not (summary := self._cut(row.text("summary"), f"event #{id}")):
            raise Unfit("its summary is empty.")
        # Events link to entities twice. Older versions have only the JSON, which may be corrupt.
        named = [actor.values.get("entity_id") for actor in self._actors[id]]
        with suppress(ValueError, TypeError, RecursionError):
            named = [*json.loads(row.text("entity_ids")), *named]
        actors = tuple(dict.fromkeys(one for one in named if type(one) is int and one in self._entities))
        source = row.text("source")
        return Event(id, row.time("ts"), summary, source if source in ("avatar", "operator") else "llm", actors)
