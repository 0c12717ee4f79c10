"""What a call can cost at most and is likely to cost, worked out before it is made."""

import asyncio
import math
from dataclasses import dataclass, replace
from functools import partial

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.clock import Clock
from chinwag.core.setting import Settings
from chinwag.llm.adapters.images import Picture, PictureRequest
from chinwag.llm.billing import prices
from chinwag.llm.billing.prices import Price, PriceSource
from chinwag.llm.failures import Failure, Fault
from chinwag.llm.messages import Completion, Json, Prompt, Tokens
from chinwag.llm.providers import CODEX, Model

# In tokens. Text is taken at a token a byte, which no tokeniser exceeds.
AROUND_A_PROMPT = 1000
AROUND_A_MESSAGE = 10
IMAGE = 8000
SEARCH_RESULTS = 50_000
UNLIMITED_ANSWER = 64_000
MOST_SEARCHES = 3
# For estimates, where no server has counted.
BYTES_IN_A_TOKEN = 3
LIKELY_ANSWER = 200
LIKELY_PICTURE = 1500
# The provider may have done the work, and may bill it.
_PERHAPS_BILLED = (Failure.TIMEOUT, Failure.UNREADABLE)
_LIMITS = ("max_tokens", "max_completion_tokens", "maxOutputTokens", "max_output_tokens")
_CHOICES = ("n", "candidateCount", "candidate_count")


@dataclass(frozen=True, slots=True)
class CostEstimate:
    """The dollars that one call may cost, and the price by which its outcome is counted."""

    model: str
    # None if the model is uncounted.
    most: float | None
    likely_tokens: Tokens | None = None
    price: Price | None = None
    prompt_bytes: int = 0
    searches: bool = False

    def likely(self) -> float:
        """Return the dollars that the call will probably cost."""
        if self.price and self.likely_tokens:
            return self.price.rates.of(self.likely_tokens) or 0.0
        return self.most or 0.0

    def cost(self, outcome: Completion | Picture | Fault) -> float | None:
        """Return the dollars for the usage row, or None if they are unknown."""
        if _is_unbilled(outcome):
            return None if _is_lost(outcome) else 0.0
        if self._stated(outcome) is not None:
            return outcome.dollars
        if not self.price or self.price.source is PriceSource.DEAREST:
            return None
        return self.price.rates.of(outcome.tokens)

    def counted(self, outcome: Completion | Picture | Fault, cost: float | None) -> float | None:
        """Return the dollars that count against the caps, or None if the call was lost and may have been billed.

        They are the outcome's `cost`, unless its price or its tokens have to be guessed.
        """
        if _is_unbilled(outcome) or self._stated(outcome) is not None:
            return cost
        if not self.price:
            return 0.0
        tokens = outcome.tokens
        if isinstance(outcome, Completion):
            tokens = self._text_tokens(outcome)
        if cost is not None and tokens == outcome.tokens:
            return cost
        dollars = self.price.rates.of(tokens)
        return self.most if dollars is None else dollars

    def guesses(self, outcome: Completion | Picture | Fault) -> bool:
        """Return whether this answer counts at the provider's dearest price, for want of its own."""
        unpriced = self.price is not None and self.price.source is PriceSource.DEAREST
        return unpriced and not isinstance(outcome, Fault) and outcome.dollars is None

    def _stated(self, outcome: Completion | Picture | Fault) -> float | None:
        """Return what the provider says that it charged, unless the owner has set a price."""
        if self.price and self.price.source is PriceSource.OWNER:
            return None
        return outcome.dollars

    def _text_tokens(self, answer: Completion) -> Tokens:
        """Return the server's count, with an estimate for what it left out."""
        tokens = answer.tokens
        if tokens is None:
            written = _bytes(answer.text) + sum(len(str(call.arguments)) for call in answer.calls)
            tokens = Tokens(self.prompt_bytes // BYTES_IN_A_TOKEN, math.ceil(written / BYTES_IN_A_TOKEN))
        if self.searches:
            return replace(tokens, searches=max(tokens.searches, 1))
        return tokens


class CostEstimator:
    """Estimates calls' costs at today's prices, without holding up the event loop."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._looking = asyncio.Lock()
        self._looked_up: BoundedDict[tuple[str, bool, bool], None] = BoundedDict(500)

    async def for_text(self, model: Model, prompt: Prompt, searches: bool = False) -> CostEstimate:
        """Return the estimate for a completion, with the provider's own searches if `searches`."""
        price = await self.price(model)
        if price is None:
            # A codex server is paid for by subscription.
            return CostEstimate(str(model), 0.0 if model.provider is CODEX else None)
        size, longest = _size(prompt), _longest_answer(prompt)
        around = AROUND_A_PROMPT + sum([AROUND_A_MESSAGE + IMAGE * len(message.images) for message in prompt.messages])
        worst = Tokens(size + around, longest)
        likely = Tokens(size // BYTES_IN_A_TOKEN, min(longest, LIKELY_ANSWER))
        if searches:
            worst = replace(worst, prompt=worst.prompt + SEARCH_RESULTS, searches=MOST_SEARCHES)
            likely = replace(likely, searches=1)
        return CostEstimate(str(model), price.rates.at_most(worst), likely, price, size, searches)

    async def for_picture(self, model: Model, wanted: PictureRequest) -> CostEstimate:
        """Return the estimate for one picture."""
        price = await self.price(model, pictures=True)
        if price is None:
            return CostEstimate(str(model), None)
        size = _bytes(wanted.prompt)
        longest_prompt = size + AROUND_A_PROMPT
        if wanted.original:
            longest_prompt += IMAGE
        worst = Tokens(longest_prompt, IMAGE, image=IMAGE)
        likely = Tokens(size // BYTES_IN_A_TOKEN, LIKELY_PICTURE, image=LIKELY_PICTURE)
        return CostEstimate(str(model), price.rates.of(worst), likely, price)

    async def price(self, model: Model, pictures: bool = False) -> Price | None:
        """Return the model's price now. Its first look-up in the table is slow, and runs on a thread."""
        look_up = partial(prices.price, model, self._settings.get(prices.model_prices), self._clock.now(), pictures)
        key = str(model), model.behind_api_base, pictures
        if key not in self._looked_up and prices.needs_table(model, self._settings.get(prices.model_prices)):
            async with self._looking:
                if key not in self._looked_up:
                    await asyncio.to_thread(look_up)
                    self._looked_up[key] = None
        return look_up()


def _is_unbilled(outcome: Completion | Picture | Fault) -> bool:
    """Whether it is a failure that came with neither a count nor a charge."""
    return isinstance(outcome, Fault) and outcome.tokens is None and not outcome.dollars


def _is_lost(outcome: Completion | Picture | Fault) -> bool:
    return isinstance(outcome, Fault) and outcome.kind in _PERHAPS_BILLED


def _size(prompt: Prompt) -> int:
    texts = prompt.texts()
    for step in prompt.steps:
        texts += (step.text, *step.results, str(step.native or step.calls))
    return _bytes("".join(texts)) + sum(tool.size for tool in prompt.tools)


def _bytes(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text.encode(errors="replace"))


def _longest_answer(prompt: Prompt) -> int:
    """Return the most tokens that the model may write, with reasoning and with the owner's `extra_params`."""
    fields: Json = dict(prompt.extra)
    for nested in prompt.extra.values():
        if isinstance(nested, dict):
            fields |= nested
    limits = [fields[name] if isinstance(fields[name], int) else UNLIMITED_ANSWER for name in _LIMITS if name in fields]
    choices = [fields[name] for name in _CHOICES if isinstance(fields.get(name), int)]
    longest: int = max([prompt.max_tokens, *limits]) * max([1, *choices])
    return longest
