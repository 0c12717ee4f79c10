"""What playing does to canon. Each function runs inside one transaction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count

from sqlalchemy import select

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line
from chinwag.features.verse.editor import LONGEST_NAME, Editor
from chinwag.features.verse.play import scene
from chinwag.features.verse.records import ON, Entity, folded
from chinwag.features.verse.tables import verse_entities

FIRST_PLACE = "The Clearing", "Open grass among old trees, where every path begins."
_THE_PLAYER = ("i", "me", "myself", "you")


@dataclass(frozen=True)
class Recorded:
    event: int
    actors: list[str]
    left_out: list[str]


def join(editor: Editor, persona: str) -> str:
    person = editor.author.person
    if (avatar := editor.avatar(person)) and avatar.active:
        editor.update(replace(avatar, summary=persona or avatar.summary))
        return f"You are in the verse already. {scene.around(editor, avatar)}"
    if avatar:
        editor.update(replace(avatar, person=""))
    place = _liveliest_place(editor) or editor.add_entity("place", _free(editor, FIRST_PLACE[0]), FIRST_PLACE[1])
    name = _free(editor, editor.author.nick)
    avatar = editor.add_entity("avatar", name, persona, {"location": str(place.id)}, person)
    return f"Welcome to the verse. {scene.around(editor, avatar)}"


def leave(editor: Editor) -> str:
    avatar = scene.own_avatar(editor, editor.author.person)
    editor.update(replace(avatar, active=False, person=""))
    return f'{avatar.name} is retired. What happened stays in the timeline; "verseopt in" makes a new avatar.'


def move(editor: Editor, name: str) -> str:
    avatar = scene.own_avatar(editor, editor.author.person)
    if not (place := _destination(editor, scene.find(editor, name))):
        places = scene.listed([place.name for place in scene.active(editor, "place", scene.MOST_LISTED)])
        raise ChinwagError(f"No place is called {one_line(name, 80)}, so {avatar.name} stays. The places: {places}.")
    if place != scene.place_of(editor, avatar):
        avatar = _put(editor, avatar, place)
        editor.add_event(f"{avatar.name} goes to {place.name}.", "avatar", (avatar.id, place.id))
    return scene.around(editor, avatar)


def act(editor: Editor, verb: str, target: str, details: str) -> str:
    avatar = scene.own_avatar(editor, editor.author.person)
    if not (verb := one_line(verb, 40).lower()):
        raise ChinwagError("An act needs a verb.")
    moving = verb.split()[0].removesuffix("s")
    if moving in ("move", "go"):
        return move(editor, target)
    other = scene.find(editor, target) if target.strip() else None
    place = scene.place_of(editor, avatar)
    # One flees to a place, but from a person.
    if moving == "follow" or (moving == "flee" and other and other.kind == "place"):
        place = _destination(editor, other) or place
        avatar = _put(editor, avatar, place) if place else avatar
    effect = " ".join(filter(None, (verb, other.name if other else target.strip())))
    summary = f"{avatar.name}: {effect}" + (f" ({details.strip()})" if details.strip() else "")
    summary += f", at {place.name}" if place and place != other else ""
    return editor.add_event(summary, "avatar", (entity.id for entity in (avatar, other, place) if entity)).summary


def record(editor: Editor, summary: str, names: Sequence[str], most: int, members: Collection[str]) -> Recorded:
    """`members` are the channel's nicks: one who has not opted in is not made a character."""
    avatar = scene.own_avatar(editor, editor.author.person)
    spelt: dict[str, str] = {}
    for name in filter(None, (one_line(name, 200) for name in names)):
        spelt.setdefault(folded(name), name)
    names = list(spelt.values())
    real = set(map(folded, members))
    found = {name: avatar if name.lower() in _THE_PLAYER else _actor(editor, name, real) for name in names[:most]}
    actors = {actor.id: actor.name for actor in found.values() if actor}
    event = editor.add_event(summary, "avatar", actors)
    return Recorded(event.id, list(actors.values()), [name for name in names if not found.get(name)])


def _actor(editor: Editor, name: str, real: Collection[str]) -> Entity | None:
    if len(name) > LONGEST_NAME:
        return None
    if (known := scene.find(editor, name)) or name.startswith("#") or folded(name) in real:
        return known
    if not (retired := editor.named(name, active=False)):
        return editor.add_entity("npc", name, attributes={"auto_created": ON})
    automatic = [entity for entity in retired if entity.kind == "npc" and entity.attributes.get("auto_created") == ON]
    return editor.update(replace(automatic[-1], active=True)) if automatic else None


def _destination(editor: Editor, target: Entity | None) -> Entity | None:
    return target if target is None or target.kind == "place" else scene.place_of(editor, target)


def _put(editor: Editor, avatar: Entity, place: Entity) -> Entity:
    return editor.update(replace(avatar, attributes={**avatar.attributes, "location": str(place.id)}))


def _liveliest_place(editor: Editor) -> Entity | None:
    rows = verse_entities.c
    places = select(rows.id).where(editor.here(verse_entities), rows.kind == "place", rows.active)
    return editor.get(Entity, editor.db.scalar(places.order_by(rows.seen.desc(), rows.id.desc()).limit(1)) or 0)


def _free(editor: Editor, name: str) -> str:
    stem = name[: LONGEST_NAME - 8]
    return next(free for n in count(1) if not editor.named(free := f"{stem} {n}" if n > 1 else stem))
