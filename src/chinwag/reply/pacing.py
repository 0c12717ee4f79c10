"""One token bucket for all that the bot sends to a network, shared fairly between its targets."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Pace:
    burst: int
    interval: float


class Pacer(Generic[T]):
    """Targets take turns. Chores, such as WHO after a join, go only when the bucket is full."""

    def __init__(self) -> None:
        self._lanes: dict[str, deque[tuple[T, int]]] = {}
        self._chores: deque[T] = deque()
        # The bucket is kept as the moment at which it will be full again.
        self._full_at = 0.0

    def __len__(self) -> int:
        return sum(map(len, self._lanes.values())) + len(self._chores)

    def add(self, target: str, item: T, lines: int = 1) -> bool:
        lane = self._lanes.setdefault(target, deque())
        if len(lane) >= LONGEST_BACKLOG:
            return False
        lane.append((item, lines))
        return True

    def add_chore(self, item: T) -> None:
        self._chores.append(item)

    def spend(self, lines: int, pace: Pace, now: float) -> None:
        """Counts lines that cannot wait."""
        self._full_at = max(self._full_at, now) + lines * pace.interval

    def has_spare(self, pace: Pace, now: float) -> bool:
        """Whether a line that nobody needs can go now without delaying a reply."""
        return not self._lanes and self._ready_at(min(pace.burst, 4), pace) <= now

    def release(self, pace: Pace, now: float) -> Iterator[T]:
        while (due := self.next_due(pace)) is not None and due <= now:
            if self._lanes:
                target = next(iter(self._lanes))
                lane = self._lanes.pop(target)
                item, lines = lane.popleft()
                if lane:
                    self._lanes[target] = lane
            else:
                item, lines = self._chores.popleft(), 1
            self.spend(lines, pace, now)
            yield item

    def next_due(self, pace: Pace) -> float | None:
        if self._lanes:
            _, lines = next(iter(self._lanes.values()))[0]
            return self._ready_at(lines, pace)
        return self._ready_at(pace.burst, pace) if self._chores else None

    def _ready_at(self, lines: int, pace: Pace) -> float:
        return self._full_at - max(pace.burst - lines, 0) * pace.interval if pace.interval else 0.0
