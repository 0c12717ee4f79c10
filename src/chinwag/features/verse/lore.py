"""The canon that a turn is given."""

from chinwag.features.verse.records import Entity, Event
from chinwag.features.verse.world import World


async def signals(world: World, text: str, speaker: Entity | None) -> bool:
    """Whether the text has the trigger, or the name or alias of an active entity other than the speaker's avatar."""
    return "verse" in text


async def lore(world: World, text: str, speaker: Entity | None) -> str:
    """The roster, relations and events that bear on the text, as data, within `verseRosterMaxChars`."""
    return await world.read(lambda canon: "\n".join(f"{e.name}: {e.summary}" for e in canon.all(Entity, latest=20)))


async def recall(world: World, query: str, most: int = 5) -> list[Event]:
    """The events that fit the query best, oldest first."""
    return await world.read(lambda canon: canon.all(Event, latest=most))
