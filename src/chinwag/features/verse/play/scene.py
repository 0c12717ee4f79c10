"""Who is where."""

from collections.abc import Sequence

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line
from chinwag.features.verse.canon import Canon
from chinwag.features.verse.records import Entity
from chinwag.features.verse.tables import verse_entities

MOST_LISTED = 20
LONGEST_SUMMARY = 300


def played_by(canon: Canon, person: str) -> Entity | None:
    avatar = canon.avatar(person)
    return avatar if avatar and avatar.active else None


def own_avatar(canon: Canon, person: str) -> Entity:
    if not (avatar := played_by(canon, person)):
        raise ChinwagError('You have no avatar in this verse. "verseopt in" makes one.')
    return avatar


def active(canon: Canon, kind: str, latest: int | None = None) -> list[Entity]:
    return canon.all(Entity, verse_entities.c.kind == kind, verse_entities.c.active, latest=latest)


def place_of(canon: Canon, entity: Entity) -> Entity | None:
    place = canon.location(entity)
    return place if place and place.active else None


def find(canon: Canon, name: str) -> Entity | None:
    """An active entity, by `#id`, or by name with or without its article."""
    if (name := name.strip()).startswith("#"):
        entity = canon.entity(name)
        return entity if entity.active else None
    bare = name[4:] if name.lower().startswith("the ") else name
    return next((entity for form in (name, bare, f"the {bare}") for entity in canon.named(form)), None)


def look_at(canon: Canon, person: str, target: str) -> str:
    """With no target, the scene around the person's avatar."""
    target = target.strip()
    if target.lower() in ("", "around", "here"):
        return around(canon, own_avatar(canon, person))
    entity = own_avatar(canon, person) if target.lower() in ("me", "myself") else find(canon, target)
    if not (entity := entity or (find(canon, target[3:]) if target.lower().startswith("at ") else None)):
        raise ChinwagError(f"This verse has nothing called {one_line(target, 80)}.")
    place = place_of(canon, entity)
    where = f", at {place.name}" if place else ""
    return _sentence(f"{entity.name} ({entity.kind}{where}): {entity.summary or 'nothing more is known'}")


def around(canon: Canon, avatar: Entity) -> str:
    if not (place := place_of(canon, avatar)):
        return f"{avatar.name} is nowhere in particular."
    here = avatar.attributes["location"]
    others = [a.name for a in active(canon, "avatar") if a.id != avatar.id and a.attributes.get("location") == here]
    sentences = [f"{avatar.name} is at {place.name}", place.summary[:LONGEST_SUMMARY]]
    sentences += [f"Also here: {listed(others)}"] * bool(others)
    return " ".join(map(_sentence, filter(None, sentences)))


def listed(names: Sequence[str]) -> str:
    rest = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…", '"', "”")) else f"{text}."
