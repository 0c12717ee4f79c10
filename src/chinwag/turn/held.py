"""Calls that wait for their asker's `approve`. They are kept in memory only."""

import asyncio
import json
from dataclasses import dataclass

from chinwag.core.line import Line
from chinwag.models.messages import Json
from chinwag.turn.call import Call, Parts

SECONDS = 120
# Characters. What would not fit in one line beside the notice cannot be shown exactly, so it is refused.
LONGEST_SHOWN = 250


@dataclass(frozen=True)
class Waiting:
    call: Call
    tool: str
    arguments: Json
    until: float


def shown(tool: str, arguments: Json) -> str:
    text = f"{tool} {json.dumps(arguments, ensure_ascii=False)}" if arguments else tool
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class Held:
    """There is one: `parts.shared(Held)`. A person has one call waiting in a place, the last that they were shown."""

    def __init__(self, parts: Parts) -> None:
        self._clock = parts.clock
        self._waiting: dict[tuple[str, str, str], tuple[Waiting, asyncio.TimerHandle]] = {}

    def keep(self, call: Call, tool: str, arguments: Json) -> str:
        """Returns the notice for the asker."""
        line, room = call.line, call.line.room
        self.take(line)
        timer = asyncio.get_running_loop().call_later(SECONDS, self.take, line)
        self._waiting[line.conversation_key] = Waiting(call, tool, arguments, self._clock.monotonic() + SECONDS), timer
        command = f"{room.prefixes[0]}approve" if room.prefixes else f'"{room.nick}: approve"'
        return f"Not done, as I can't tell that you asked for it: {shown(tool, arguments)}. Say {command} within 2 min."

    def take(self, line: Line) -> Waiting | None:
        if not (entry := self._waiting.pop(line.conversation_key, None)):
            return None
        waiting, timer = entry
        timer.cancel()
        return waiting if self._clock.monotonic() <= waiting.until else None

    async def close(self) -> None:
        for _, timer in self._waiting.values():
            timer.cancel()
