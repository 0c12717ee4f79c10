from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from chinwag.llm.messages import Completion, Json, Prompt, ToolSpec
from chinwag.llm.providers import Endpoint, Model

Tools = tuple[ToolSpec, ...]


@dataclass(frozen=True)
class Request:
    url: str
    headers: dict[str, str]
    body: Json


class Adapter(Protocol):
    """What each module in this package provides."""

    def request(self, model: Model, endpoint: Endpoint, prompt: Prompt) -> Request: ...

    def read(self, body: Json) -> Completion:
        """Raises `Fault` for a refusal, and whatever Python raises for a body of the wrong shape."""


def count(fields: object, name: str) -> int:
    """A good answer is not thrown away over its token counts."""
    value = str(fields.get(name)) if isinstance(fields, dict) else ""
    return int(value) if value.isdecimal() and len(value) < 10 else 0


def charged(body: Json) -> float | None:
    """The dollars that xAI or OpenRouter says that a call cost, even a refused one."""
    match body.get("usage"):
        case {"cost_in_usd_ticks": int(ticks)}:
            parts = [ticks / 1e10]
        case {"cost": int(cost) | float(cost), "is_byok": False}:
            parts = [cost]
        # With the owner's own key for the model's provider, `cost` is only OpenRouter's fee.
        case {
            "cost": int(fee) | float(fee),
            "cost_details": {"upstream_inference_cost": int(cost) | float(cost)},
            "is_byok": True,
        }:
            parts = [fee, cost]
        case _:
            return None
    return float(sum(parts)) if all(0 <= part < 1e6 for part in parts) else None


def in_place(calls: Iterable[Json], answer: Iterable[Json], is_call: Callable[[Json], bool]) -> list[Json]:
    """The answer's parts with these calls for its own. Signed reasoning is refused in any other order."""
    left = iter(calls)
    return [*filter(None, (next(left, None) if is_call(part) else part for part in answer)), *left]
