"""One token bucket for all that the bot sends to a network, shared fairly between its targets."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Generic, TypeVar

from chinwag.core.setting import Scope, Section, positive

T = TypeVar("T")

section = Section("Pacing")
send_burst = section.setting("sendBurst", 5, Scope.NETWORK, "Lines that may go out at once.", positive)
send_interval = section.setting(
    "sendInterval", 1.0, Scope.NETWORK, "Seconds between lines once the burst is spent; 0 turns pacing off."
)

# Lines. A target this far behind is being flooded with requests, and newer replies to it are dropped.
LONGEST_BACKLOG = 500
# The seconds of flood penalty that InspIRCd gives each command. Any other gets one, as a line of text does.
_PENALTIES = {
    **dict.fromkeys(("ADMIN", "JOIN", "MAP", "MONITOR", "TOPIC", "WHOIS", "WHOWAS"), 2),
    **dict.fromkeys(("COMMANDS", "CYCLE"), 3),
    **dict.fromkeys(("INFO", "INVITE", "MODULES", "NICK"), 4),
    **dict.fromkeys(("KNOCK", "LIST", "PART"), 5),
}


@dataclass(frozen=True)
class Pace:
    """How many lines may go at once, and the seconds between lines after that."""

    burst: int
    interval: float

    def cost(self, command: str) -> float:
        """Return how many lines a command counts as. At a slow pace, one line's wait covers more of its penalty."""
        return max(1.0, _PENALTIES.get(command.upper(), 1) / max(self.interval, 1.0))


class Priority(IntEnum):
    """A line goes only when none of an earlier priority is waiting."""

    URGENT = auto()
    NORMAL = auto()
    # A model's answers, and queries that nobody is waiting for.
    LOW = auto()
    # Such as WHO after a join. These go only when the bucket is full.
    CHORE = auto()


class Verdict(Enum):
    """What becomes of a line whose turn has come."""

    SEND = auto()
    # It stays first in line, and other targets go ahead.
    WAIT = auto()
    DROP = auto()


class Pacer(Generic[T]):
    """Decides which waiting item goes next, and when. Within a priority, targets take turns."""

    def __init__(self) -> None:
        # Each item is kept with its cost in lines.
        self._lanes: dict[Priority, dict[str, deque[tuple[T, float]]]] = {priority: {} for priority in Priority}
        # The lanes that the last `release` was told to leave waiting.
        self.blocked: set[tuple[Priority, str]] = set()
        # The bucket is kept as the moment at which it will be full again.
        self._full_at = 0.0

    def add(self, target: str, item: T, lines: float = 1, priority: Priority = Priority.NORMAL) -> bool:
        """Queue an item that costs so many lines. Return False if its target is too far behind."""
        lane = self._lanes[priority].setdefault(target, deque())
        if len(lane) >= LONGEST_BACKLOG and priority is not Priority.CHORE:
            return False
        lane.append((item, lines))
        return True

    def put_back(self, target: str, item: T, lines: float, priority: Priority) -> None:
        """Make an item that was released the first for its target again."""
        self._lanes[priority].setdefault(target, deque()).appendleft((item, lines))

    def remove(self, unwanted: Callable[[T], bool]) -> list[T]:
        """Take out the items that match, and return them."""
        removed = []
        for lanes in self._lanes.values():
            for target, lane in list(lanes.items()):
                removed += [item for item, _ in lane if unwanted(item)]
                lanes[target] = deque(entry for entry in lane if not unwanted(entry[0]))
                if not lanes[target]:
                    del lanes[target]
        return removed

    def spend(self, lines: float, pace: Pace, now: float) -> None:
        """Count lines that have gone without waiting."""
        if pace.interval:
            self._full_at = max(self._full_at, now) + lines * pace.interval
        else:  # Turning pacing off forgives what was spent before.
            self._full_at = now

    def has_spare(self, pace: Pace, now: float) -> bool:
        """Tell whether a line that nobody needs can go now without delaying a reply."""
        return not self.has_replies and self._ready_at(min(pace.burst, 4), pace) <= now

    @property
    def has_replies(self) -> bool:
        """Whether anything but chores is waiting only for its turn."""
        return any(priority is not Priority.CHORE for priority, _ in self._open_lanes())

    def seconds_to_empty(self, pace: Pace, now: float) -> float:
        """Return how long it will take to send all but the chores."""
        lines = sum(self._cost(*lane) for lane in self._open_lanes() if lane[0] is not Priority.CHORE)
        return max(self._ready_at(0, pace) - now, -pace.burst * pace.interval) + lines * pace.interval

    def lines_ahead(self, target: str, answer_lines: int) -> float:
        """Return how many lines would go before a model's answer of that length to that target had ended."""
        turns = self._cost(Priority.LOW, target) + answer_lines
        ahead = 0.0
        for priority, other in self._open_lanes():
            if priority < Priority.LOW:
                ahead += self._cost(priority, other)
            elif priority is Priority.LOW:
                ahead += min(self._cost(priority, other), turns)
        return ahead

    def release(self, pace: Pace, now: float, judge: Callable[[T], Verdict] = lambda _: Verdict.SEND) -> Iterator[T]:
        """Yield the items that are due. `judge` is asked about each at the moment when it would go."""
        self.blocked.clear()
        while (due := self.next_due(pace)) is not None and due <= now:
            priority, target = next(self._open_lanes())
            lanes = self._lanes[priority]
            item, lines = lanes[target][0]
            verdict = judge(item)
            if verdict is Verdict.WAIT:
                self.blocked.add((priority, target))
                continue
            lane = lanes.pop(target)
            lane.popleft()
            if lane:
                lanes[target] = lane
            if verdict is Verdict.SEND:
                self.spend(lines, pace, now)
                yield item

    def next_due(self, pace: Pace) -> float | None:
        """Return when the next item may go, or None if there is none that can."""
        for priority, target in self._open_lanes():
            _, lines = self._lanes[priority][target][0]
            return self._ready_at(pace.burst if priority is Priority.CHORE else lines, pace)
        return None

    def _open_lanes(self) -> Iterator[tuple[Priority, str]]:
        for priority, lanes in self._lanes.items():
            for target in lanes:
                if (priority, target) not in self.blocked:
                    yield priority, target

    def _cost(self, priority: Priority, target: str) -> float:
        return sum(lines for _, lines in self._lanes[priority].get(target, ()))

    def _ready_at(self, lines: float, pace: Pace) -> float:
        if pace.interval:
            return self._full_at - max(pace.burst - lines, 0) * pace.interval
        return 0.0
