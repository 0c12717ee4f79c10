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


def count(fields: Json | None, name: str) -> int:
    return int((fields or {}).get(name) or 0)
