"""What a feature's code is handed: the request, and the engine's parts."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from chinwag.core.clock import Clock
from chinwag.core.host import Host
from chinwag.core.line import Line
from chinwag.core.setting import Setting
from chinwag.models.gateway import Gateway
from chinwag.store.database import Database
from chinwag.turn.context import Context
from chinwag.turn.floor import Floor
from chinwag.turn.outbox import Outbox

T = TypeVar("T")

# Gives a turn a sentence about its asker, as data, or nothing.
Note = Callable[["Call"], Awaitable[str | None]]


@dataclass(frozen=True)
class Parts:
    host: Host
    clock: Clock
    database: Database
    gateway: Gateway
    context: Context
    outbox: Outbox
    notes: Sequence[Note]
    floor: Floor = field(default_factory=Floor)


@dataclass(frozen=True)
class Call:
    line: Line
    parts: Parts
    # Those of owner, admin and trusted that the asker had when the request was admitted.
    standing: frozenset[str] = frozenset()

    def get(self, setting: Setting[T]) -> T:
        """The setting's value where the request was made."""
        return self.parts.host.get(setting, self.line.place)

    @property
    def by_admin(self) -> bool:
        return not self.standing.isdisjoint(("owner", "admin"))
