"""Describes the capabilities that commands and tools ask for."""

from dataclasses import dataclass

# What a tool needs unless it names another capability.
ASKING = "llm.ask"


@dataclass(frozen=True)
class Capability:
    """A feature's capability. One that is not declared is had by everybody who isn't denied it."""

    name: str
    # Nobody has it until it is granted.
    needs_grant: bool = False
    # Tools that need it are also offered to a replayed line, such as a scheduled task, whose asker is not there.
    replayable: bool = False
