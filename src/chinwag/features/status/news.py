"""What a channel is owed, given what it knows and what a page now shows. No I/O."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum

from chinwag.features.status.feed import Incident

# Seconds. When a channel starts to follow a page, an older open incident is no news.
FRESH = 3600
# Nor is one that came and went unseen, and ended longer ago than this.
WORTH_CATCHING_UP = 86_400


class Event(Enum):
    OPENED = "Incident"
    REOPENED = "Reopened"
    RESOLVED = "Resolved"
    MISSED = "Came and went"


@dataclass(frozen=True, slots=True)
class Known:
    title: str
    ended: float | None


@dataclass(frozen=True, slots=True)
class Knowledge:
    # Since when the channel has followed the page. None at its first poll.
    since: float | None
    incidents: Mapping[str, Known]


@dataclass(frozen=True, slots=True)
class Poll:
    at: float
    incidents: tuple[Incident, ...]
    # They are sure to include every open one. A history holds only the latest, so absence from it proves nothing.
    complete: bool
    history: tuple[Incident, ...] = ()
    # The page as a whole reports no trouble.
    all_clear: bool = False


@dataclass(frozen=True, slots=True)
class News:
    event: Event
    incident: Incident
    # It is recorded, but not announced.
    quiet: bool = False


def news(knowledge: Knowledge, poll: Poll) -> list[News]:
    """Oldest first."""
    found = [*_openings(knowledge, poll), *_endings(knowledge, poll)]
    return sorted(found, key=lambda one: one.incident.ended or one.incident.began or 0)


def vanished(knowledge: Knowledge, poll: Poll) -> list[str]:
    listed = {one.id for one in poll.incidents}
    return [id for id, known in knowledge.incidents.items() if known.ended is None and id not in listed]


def _openings(knowledge: Knowledge, poll: Poll) -> Iterator[News]:
    for one in (one for one in poll.incidents if not one.over):
        if not (known := knowledge.incidents.get(one.id)):
            yield News(Event.OPENED, one, quiet=knowledge.since is None and poll.at - (one.began or 0) > FRESH)
        # With no later update, it is an old copy of the page from some cache.
        elif known.ended is not None and (one.updated or 0) > known.ended:
            yield News(Event.REOPENED, one, quiet=knowledge.since is None)


def _endings(knowledge: Knowledge, poll: Poll) -> Iterator[News]:
    shown = {one.id: one for one in (*poll.history, *poll.incidents)}
    # An incident that newer ones have pushed off a history is over once the whole page is well.
    if poll.complete or (poll.incidents and poll.all_clear):
        shown = {id: Incident(id, knowledge.incidents[id].title) for id in vanished(knowledge, poll)} | shown
    for one in (one for one in shown.values() if one.over):
        if known := knowledge.incidents.get(one.id):
            if known.ended is None:
                yield News(Event.RESOLVED, replace(one, status="resolved"), quiet=knowledge.since is None)
        elif knowledge.since is not None and (one.ended or 0) > max(knowledge.since, poll.at - WORTH_CATCHING_UP):
            yield News(Event.MISSED, replace(one, status="resolved"))
