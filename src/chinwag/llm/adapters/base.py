"""The interface of an adapter, and what the adapters share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from chinwag.llm.messages import Completion, Json, Prompt, ToolSpec
from chinwag.llm.providers import Endpoint, Model

Tools = tuple[ToolSpec, ...]


@dataclass(frozen=True)
class HttpRequest:
    """An HTTP POST with a JSON body."""

    url: str
    headers: dict[str, str]
    body: Json


class Adapter(Protocol):
    """Translates between our prompts and completions and one provider's format. A module can be one."""

    def request(self, model: Model, endpoint: Endpoint, prompt: Prompt) -> HttpRequest:
        """Return the HTTP request that asks the model."""

    def read(self, body: Json) -> Completion:
        """Return the completion in a response's body.

        Raises `Fault` for a refusal, and whatever Python raises for a body of the wrong shape.
        """


def bearer(endpoint: Endpoint) -> dict[str, str]:
    """Return the header that carries the endpoint's key, or no header if it has none."""
    if not endpoint.key:
        return {}
    return {"Authorization": f"Bearer {endpoint.key}"}


def system_messages(prompt: Prompt) -> list[Json]:
    """Return the prompt's system message in OpenAI's formats, or no message if it is empty."""
    if not prompt.system:
        return []
    return [{"role": "system", "content": prompt.system}]


def count(fields: object, name: str) -> int:
    """Return a token count, or 0 if it is missing or absurd. A good answer is not thrown away over its counts."""
    value = str(fields.get(name)) if isinstance(fields, dict) else ""
    return int(value) if value.isdecimal() and len(value) < 10 else 0


def charged(body: Json) -> float | None:
    """Return the dollars that xAI or OpenRouter says that a call cost, even a refused one."""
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
    if not all(0 <= part < 1e6 for part in parts):
        return None
    return float(sum(parts))


def in_place(calls: Iterable[Json], answer: Iterable[Json], is_call: Callable[[Json], bool]) -> list[Json]:
    """Return the answer's parts with these calls in place of its own. Signed reasoning must keep its order."""
    left = iter(calls)
    return [*filter(None, (next(left, None) if is_call(part) else part for part in answer)), *left]
