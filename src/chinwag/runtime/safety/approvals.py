"""Calls that wait for their asker's `approve`, and the sentence that asks for it. They are kept in memory only."""

import asyncio
import json
import re
from dataclasses import dataclass
from string import Formatter

from chinwag.core.clock import Clock
from chinwag.core.line import Line
from chinwag.llm.messages import Json
from chinwag.runtime.api.tool import Tool

SECONDS = 120
# Characters. What would not fit in one line cannot be shown exactly, so it is refused.
LONGEST_SHOWN = 250


@dataclass(frozen=True)
class Pending:
    """A call that waits for approval."""

    # The `route` and `question` of the turn in which the model made the call.
    route: str
    asked: str
    tool: str
    arguments: Json
    # The question that the asker was shown.
    question: str
    until: float


def question_for(tool: Tool, arguments: Json) -> str:
    """Returns the question that says what the call would do. It shows every argument that makes a difference."""
    template = tool.approval(arguments) if callable(tool.approval) else tool.approval
    template = template or _from_name(tool.name)
    defaults = {} if tool.untrusted else _defaults(tool)
    sentence, shown = "", set()
    for words, name, _, conversion in Formatter().parse(template):
        sentence += words
        if name:
            value = arguments.get(name, defaults.get(name, ""))
            sentence += _in_words(value) if conversion == "r" else str(value)
            shown.add(name)
    rest = {name: value for name, value in arguments.items() if name not in shown and value != defaults.get(name)}
    if rest and not callable(tool.approval):
        sentence += f", with {_listed(rest)}"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in f"{sentence}?")


def _from_name(name: str) -> str:
    """Returns "Add note" for `add_note`, and "Add note on wiki" for the MCP tool `wiki__add_note`."""
    server, _, action = name.rpartition("__")
    words = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", action).strip().capitalize()
    return f"{words} on {server}" if server else words


def _defaults(tool: Tool) -> Json:
    # The schema leaves out a default that is empty.
    properties = tool.spec.parameters.get("properties", {})
    return {name: schema.get("default", "") for name, schema in properties.items()}


def _listed(arguments: Json) -> str:
    entries = []
    for name, value in arguments.items():
        label = name.replace("_", " ") if re.fullmatch(r"[\w-]+", name) else _in_words(name)
        entries.append(f"{label} {_in_words(value)}")
    return " and ".join(entries)


def _in_words(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case dict() if value:
            return f"({_listed(value)})"
        case list() if value:
            return f"({', '.join(map(_in_words, value))})"
        case dict() | list() | None:
            return "empty"
    return json.dumps(value, ensure_ascii=False)


class PendingApprovals:
    """Holds for each person in a place the last call that they were shown."""

    def __init__(self, clock: Clock, command: str) -> None:
        self._clock = clock
        # The name of the command that the asker is told to say.
        self.command = command
        self._pending: dict[tuple[str, str, str], tuple[Pending, asyncio.TimerHandle]] = {}

    def keep(self, line: Line, tool: Tool, arguments: Json, *, route: str, asked: str) -> str:
        """Holds the call, and returns the sentence that asks for approval."""
        room = line.room
        self.take(line)
        question = question_for(tool, arguments)
        pending = Pending(route, asked, tool.name, arguments, question, self._clock.monotonic() + SECONDS)
        self._pending[line.conversation_key] = pending, asyncio.get_running_loop().call_later(SECONDS, self.take, line)
        if room.prefixes:
            return f"{question} Say {room.prefixes[0]}{self.command}."
        return f'{question} Say "{room.nick}: {self.command}".'

    def peek(self, line: Line) -> Pending | None:
        """Returns the call that waits for the line's speaker there, if any."""
        entry = self._pending.get(line.conversation_key)
        if entry and self._clock.monotonic() <= entry[0].until:
            return entry[0]
        return None

    def take(self, line: Line) -> Pending | None:
        """Removes and returns the call that waits for the line's speaker there, if any."""
        pending = self.peek(line)
        entry = self._pending.pop(line.conversation_key, None)
        if entry:
            entry[1].cancel()
        return pending

    async def close(self) -> None:
        """Stops the timers."""
        for _, timer in self._pending.values():
            timer.cancel()
