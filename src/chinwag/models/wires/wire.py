from dataclasses import dataclass
from typing import Protocol

from chinwag.models.messages import Completion, Json, Prompt
from chinwag.models.providers import Endpoint, Model


@dataclass(frozen=True)
class Request:
    url: str
    headers: dict[str, str]
    body: Json


class Wire(Protocol):
    """What each module in this package provides."""

    def request(self, model: Model, endpoint: Endpoint, prompt: Prompt) -> Request: ...

    def read(self, body: Json) -> Completion:
        """Raises `Fault` for a refusal, and whatever Python raises for a body of the wrong shape."""


def count(fields: object, name: str) -> int:
    """A good answer is not thrown away over its token counts."""
    value = str(fields.get(name)) if isinstance(fields, dict) else ""
    return int(value) if value.isdecimal() and len(value) < 10 else 0
