"""A feature declares its settings and commands; the host's commands and the reference are derived."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from chinwag.core.errors import ChinwagError
from chinwag.core.setting import Section
from chinwag.turn.call import Call, Note
from chinwag.turn.limits import COMMAND, Bucket

# Takes the text after the command's name, as typed, and returns the reply, if any.
Handler = Callable[[Call, str], Awaitable[str | None]]


class WrongArguments(ChinwagError):
    """Raised by a handler to have its command's syntax shown."""


@dataclass(frozen=True)
class Command:
    plugin: str
    name: str
    syntax: str
    help: str
    run: Handler
    capability: str
    bucket: Bucket
    # For free text, which fits any syntax: the arguments that make it a command without the prefix.
    spoken: re.Pattern[str] | None


@dataclass
class Feature(Section):
    commands: list[Command] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def command(
        self, syntax: str = "", *, capability: str = "", bucket: Bucket = COMMAND, spoken: str = ""
    ) -> Callable[[Handler], Command]:
        """The function's name is the command's, and its docstring the help."""

        def declare(run: Handler) -> Command:
            help = " ".join((inspect.getdoc(run) or "").split())
            pattern = re.compile(spoken, re.IGNORECASE) if spoken else None
            command = Command(self.plugin, run.__name__, syntax, help, run, capability, bucket, pattern)
            self.commands.append(command)
            return command

        return declare

    def note(self, note: Note) -> Note:
        self.notes.append(note)
        return note
