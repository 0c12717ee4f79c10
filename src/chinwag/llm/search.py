"""A web search that the model's provider does itself."""

from dataclasses import replace

from chinwag.core.errors import ServiceError
from chinwag.core.line import Place
from chinwag.core.setting import Settings
from chinwag.llm import providers
from chinwag.llm.adapters.grounding import SEARCH_ADAPTERS, is_grounded_at
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.gateway import Gateway
from chinwag.llm.messages import Completion, Prompt, Step
from chinwag.llm.providers import Model

MOST_REQUESTS = 4


def can_search(model: Model, settings: Settings, place: Place) -> bool:
    """Return whether the model's provider can search here. Raises `ChinwagError` if only a key is missing."""
    if model.provider.name not in SEARCH_ADAPTERS:
        return False
    return is_grounded_at(model, providers.endpoint(model.provider, settings, place))


async def search(gateway: Gateway, model: Model, prompt: Prompt, purpose: Purpose) -> list[Completion]:
    """Have the provider search, and return its answer, in several parts if the search paused."""
    provider = model.provider.name
    prefix = "xai_responses" if provider == "xai" else "grounded"
    purpose = replace(purpose, op=f"{prefix}_{purpose.op}")
    parts = []
    for _ in range(MOST_REQUESTS):
        latest = await gateway.complete(prompt, purpose, model, SEARCH_ADAPTERS[provider])
        parts.append(latest)
        if not latest.native:
            return parts
        prompt = replace(prompt, steps=(*prompt.steps, Step(latest.text, (), (), latest.native)))
    raise ServiceError("The search did not finish. Try a narrower query.")
