"""The most that a call can cost, worked out before it is made."""

import asyncio
import json
from dataclasses import dataclass
from functools import lru_cache

from chinwag.core.setting import Settings
from chinwag.models import prices
from chinwag.models.failures import Fault
from chinwag.models.messages import Completion, Json, Prompt, Tokens, ToolSpec
from chinwag.models.prices import FREE, Rates
from chinwag.models.providers import CODEX, Model
from chinwag.models.wires.images import Order, Picture

# In tokens. Text is taken at a token a byte, which no tokeniser exceeds.
AROUND_A_PROMPT = 1000
AROUND_A_MESSAGE = 10
IMAGE = 8000
SEARCH_RESULTS = 50_000
UNLIMITED_ANSWER = 64_000
MOST_SEARCHES = 3
# For a call that succeeded at a server that doesn't count.
BYTES_IN_A_TOKEN = 3
_LIMITS = ("max_tokens", "max_completion_tokens", "maxOutputTokens", "max_output_tokens")
_CHOICES = ("n", "candidateCount", "candidate_count")


@dataclass(frozen=True, slots=True)
class Quote:
    model: str
    # Dollars, or None if the price is unknown.
    most: float | None
    rates: Rates = FREE
    prompt_bytes: int = 0
    searches: bool = False

    def settled(self, outcome: Completion | Picture | Fault, cost: float | None) -> float:
        """What counts against the caps, given what the usage row says."""
        if not isinstance(outcome, Completion):
            return (self.most or 0.0) if cost is None else cost
        if cost is None:
            written = _bytes(outcome.text) + sum(len(str(call.arguments)) for call in outcome.calls)
            cost = self.rates.of(Tokens(self.prompt_bytes // BYTES_IN_A_TOKEN, -(-written // BYTES_IN_A_TOKEN))) or 0.0
        uncounted = self.searches and outcome.dollars is None and not (outcome.tokens and outcome.tokens.searches)
        return cost + self.rates.search * uncounted


class Quotes:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._looking = asyncio.Lock()

    async def for_text(self, model: Model, prompt: Prompt, searches: bool = False) -> Quote:
        rates = await self._rates(model)
        if rates is None or rates == FREE:
            # A codex server is paid for by subscription.
            return Quote(str(model), 0.0 if rates or model.provider is CODEX else None)
        size = _size(prompt)
        around = AROUND_A_PROMPT + sum([AROUND_A_MESSAGE + IMAGE * len(message.images) for message in prompt.messages])
        read = size + around + SEARCH_RESULTS * searches
        dearer = (rates.cache_written or 0) > rates.prompt
        most = rates.of(Tokens(read, _longest_answer(prompt), cache_written=read * dearer)) or 0.0
        return Quote(str(model), most + rates.search * MOST_SEARCHES * searches, rates, size, searches)

    async def for_picture(self, model: Model, order: Order) -> Quote:
        rates = await self._rates(model)
        tokens = Tokens(_bytes(order.prompt) + AROUND_A_PROMPT + IMAGE * bool(order.original), IMAGE, image=IMAGE)
        return Quote(str(model), rates.of(tokens), rates) if rates else Quote(str(model), None)

    async def _rates(self, model: Model) -> Rates | None:
        own = self._settings.get(prices.model_prices)
        if not prices.is_at_hand(model, own):
            async with self._looking:
                if not prices.is_at_hand(model, own):
                    return await asyncio.to_thread(prices.rates, model, own)
        return prices.rates(model, own)


def _size(prompt: Prompt) -> int:
    texts = prompt.texts()
    for step in prompt.steps:
        texts += (step.text, *step.results, str(step.native or step.calls))
    return _bytes("".join(texts)) + _size_of_tools(prompt.tools)


@lru_cache(32)
def _size_of_tools(tools: tuple[ToolSpec, ...]) -> int:
    return sum(len(json.dumps([tool.name, tool.description, tool.parameters])) for tool in tools)


def _bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _longest_answer(prompt: Prompt) -> int:
    """Reasoning counts toward the limit. The owner's `extra_params` may change it, or ask for several answers."""
    fields: Json = dict(prompt.extra)
    for nested in prompt.extra.values():
        fields |= nested if isinstance(nested, dict) else {}
    limits = [fields[name] if isinstance(fields[name], int) else UNLIMITED_ANSWER for name in _LIMITS if name in fields]
    choices = [fields[name] for name in _CHOICES if isinstance(fields.get(name), int)]
    longest: int = max([prompt.max_tokens, *limits]) * max([1, *choices])
    return longest
