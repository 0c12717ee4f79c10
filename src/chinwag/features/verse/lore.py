"""The canon that a turn is given."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from chinwag.core.setting import Scope
from chinwag.core.text import without_controls
from chinwag.features.verse.finder import Finder
from chinwag.features.verse.records import Entity, Event, Record, Relation
from chinwag.features.verse.roster import Relevant, in_turn, roster
from chinwag.features.verse.schedule import Schedule
from chinwag.features.verse.settings import feature
from chinwag.features.verse.terms import KEPT, present_at, stems
from chinwag.features.verse.trigger import trigger_regex, triggered
from chinwag.features.verse.world import World

roster_max_chars = feature.setting(
    "verseRosterMaxChars", 4000, Scope.CHANNEL, "Characters of canon that a turn is given.", most=20_000
)

# Characters of a request by which canon is chosen.
MOST_READ = 2000
MOST_NAMED = 12
SHORTEST_LINE = len("- Bo (npc)\n")
# How many of each term's latest records are looked at.
TURN_DEPTH, RECALL_DEPTH = 100, 1000


async def signals(world: World, text: str, speaker: Entity | None) -> bool:
    """Whether the text has the trigger, or the name or alias of an active entity other than the speaker's avatar."""
    text = without_controls(text)
    if await triggered(world.services.host.get(trigger_regex, world.place), text):
        return True
    return bool(await world.read(lambda canon: Finder(canon).named_in(text, but=speaker.id if speaker else 0)))


async def lore(world: World, text: str, speaker: Entity | None) -> str:
    """The roster, relations and events that bear on the text, as data, within `verseRosterMaxChars`."""
    room, text = world.services.host.get(roster_max_chars, world.place), without_controls(text[:MOST_READ])
    written = await world.read(lambda canon: roster(_relevant(Finder(canon), text, speaker, room), room))
    if written:  # Another process may have loaded this verse.
        await world.services.state(Schedule).include(world.place)
    return written


async def recall(world: World, query: str, most: int = 5) -> list[Event]:
    """The events that fit the query best, oldest first. With no words to go by, they are the latest."""
    query = without_controls(query[:MOST_READ])
    return await world.read(lambda canon: _recalled(Finder(canon), query, most))


def _recalled(find: Finder, query: str, most: int) -> list[Event]:
    terms, named = stems(query), find.records(Entity, find.named_in(query)[:MOST_NAMED])
    # Events may call somebody by their name, where the query has an alias.
    wider = stems(" ".join([query, *(entity.name for entity in named.values())]))
    ids = chain(
        find.events_with_all(terms, most),
        find.matching(Event, wider, most, RECALL_DEPTH),
        in_turn(find.events_of(id, most) for id in named),
        () if wider else find.latest(Event, most),
    )
    return sorted(find.records(Event, _first(most, ids)).values(), key=lambda event: (event.at, event.id))


def _relevant(find: Finder, text: str, speaker: Entity | None, room: int) -> Relevant:
    # Enough of each sort to fill the room between them.
    most = min(max(room // 200, 5), 100)
    terms, named = stems(text), find.named_in(text)
    place = speaker.location if speaker else 0
    own = [id for id in (speaker.id if speaker else 0, place) if id]
    focus = _first(MOST_NAMED + 2, chain(named[:MOST_NAMED], own))
    kept = find.filed(Entity, KEPT, too_many := room // SHORTEST_LINE + 1)
    if len(kept) == too_many:
        kept = kept[: 2 * most]
    # Whoever is at the speaker's place, or at one that is named.
    sites = _first(4, chain(own[1:], named))
    present = _first(
        most,
        chain.from_iterable(
            in_turn(find.filed(Entity, present_at(site, avatars=avatars), most) for site in sites)
            for avatars in (True, False)
        ),
    )
    alike = _first(most, chain(named[MOST_NAMED:], find.matching(Entity, terms, most, TURN_DEPTH)))
    others = find.latest(Entity, 3 * most)

    cast = _first(MOST_NAMED + 12, chain(focus, in_turn((present, kept, alike))))
    outward = _first(most, in_turn(find.relations_of(id, most) for id in _first(MOST_NAMED + 4, chain(focus, kept))))
    relations = [*find.relations_among(cast, most), *find.records(Relation, outward).values()]
    related = [end for relation in relations for end in (relation.source, relation.target)]

    stories = (
        find.latest(Event, most // 2),
        find.matching(Event, terms, most // 4, TURN_DEPTH),
        _first(most // 2, in_turn(find.events_of(id, most // 2) for id in focus)),
    )
    events = find.records(Event, in_turn(stories))

    entities = find.records(Entity, chain(focus, kept, present, alike, related, others))
    entities |= find.records(Entity, {entity.location for entity in entities.values()} - entities.keys())
    names = {id: entity.name for id, entity in entities.items() if entity.active}

    def active(ids: Iterable[int]) -> list[Entity]:
        return [entities[id] for id in dict.fromkeys(ids) if id in names]

    queues: tuple[Sequence[Record], ...] = (
        [relation for relation in dict.fromkeys(relations) if relation.source in names and relation.target in names],
        list(events.values()),
        *(active(id for id in ids if id not in focus) for ids in (present, kept, alike, related)),
    )
    return Relevant(active(focus), active(kept), queues, active(others), names)


def _first(count: int, ids: Iterable[int]) -> list[int]:
    return list(islice(dict.fromkeys(ids), count))
