"""What goes to a model and what comes back, in no provider's format."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    # They start and end with a user's and alternate, as the strictest servers demand.
    messages: tuple[Message, ...]
    max_tokens: int = 4096


@dataclass(frozen=True, slots=True)
class Tokens:
    # All of the prompt, its cached parts included.
    prompt: int = 0
    completion: int = 0
    cached: int = 0
    cache_written: int = 0


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    # None if the server didn't count.
    tokens: Tokens | None = None


def alternating(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Joins neighbours that have the same role."""
    runs = groupby(messages, key=lambda message: message.role)
    return tuple(Message(role, "\n".join(message.text for message in run)) for role, run in runs)
