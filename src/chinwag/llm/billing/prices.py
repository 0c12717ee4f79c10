"""What a call costs: by the owner's `modelPrices`, else by the table bundled with genai-prices.

A paid provider's model that neither has is counted at that provider's dearest price, so that the caps hold for it.
"""

import re
import time
from dataclasses import dataclass
from enum import Enum, auto

from chinwag.core.setting import Scope, Section, Words
from chinwag.core.text import one_line
from chinwag.llm.billing import price_table
from chinwag.llm.billing.price_table import ListedRates
from chinwag.llm.messages import Tokens
from chinwag.llm.providers import Model

_NUMBER = r"\$?([0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)\$?"
_ENTRY = re.compile(rf"([^=,;\"']*[^=,;\"'/])={_NUMBER}/(?:{_NUMBER}|call)", re.IGNORECASE)
# A comma between digits separates only where a name and its `=` follow, as in `a=1/2,4o=3/4`.
_BETWEEN_ENTRIES = re.compile(r"[\s;]+|(?<![0-9]),|,(?![0-9])|,(?=[0-9][^\s,;=]*=)")

# Dollars. The bundled table prices only tokens, which these models don't count.
_PER_PICTURE = {
    "xai/grok-imagine-image": 0.02,
}


def _entries(words: Words) -> Words:
    text = re.sub(r" ?([=/]) ?(?:\$ )?", r"\1", " ".join(words))
    entries: dict[str, str] = {}
    for entry in filter(None, _BETWEEN_ENTRIES.split(text)):
        match = _ENTRY.fullmatch(entry)
        if not match:
            raise ValueError(
                "a list of provider/model=IN/OUT or provider/model=PRICE/call, such as openai/my-model=0.5/1.5, "
                f"but '{one_line(entry, 80)}' {_fault(entry)}"
            )
        if entries.setdefault(match[1].lower().removeprefix("openai/"), entry) != entry:
            raise ValueError(f"a list with one price for each model, but {one_line(match[1], 80)} has two")
    return tuple(entries.values())


def _fault(entry: str) -> str:
    name, _, price = entry.partition("=")
    if not price:
        return "has no price"
    if not _ENTRY.fullmatch(f"{name}=0/0"):
        return "names no model"
    if "," in price:
        return "has a comma in a number"
    if "/" in price:
        return "has a price that I can't read"
    return "has neither /OUT nor /call"


section = Section("Prices")
model_prices = section.setting(
    "modelPrices",
    Words(),
    Scope.GLOBAL,
    "Prices that add to or replace the bundled ones: provider/model=IN/OUT in dollars per million tokens, "
    "or provider/model=PRICE/call.",
    _entries,
)


@dataclass(frozen=True)
class Rates:
    """A plain price: dollars per million tokens read and written, or dollars for each call."""

    prompt: float = 0.0
    completion: float = 0.0
    call: float = 0.0

    def of(self, tokens: Tokens | None) -> float | None:
        """Return the dollars for one call, or None if that takes a count of tokens and there is none."""
        if tokens is None:
            return None if self.prompt or self.completion else self.call
        return (tokens.prompt * self.prompt + tokens.completion * self.completion) / 1e6 + self.call

    def at_most(self, tokens: Tokens) -> float:
        """Return the most that these tokens can cost, which a provider's cache doesn't change."""
        return self.of(tokens) or 0.0


FREE = Rates()


class PriceSource(Enum):
    """Where a price comes from."""

    OWNER = auto()
    TABLE = auto()
    # The model has no price, and its provider's dearest stands in.
    DEAREST = auto()


@dataclass(frozen=True)
class Price:
    """The rates at which a model's calls count against the caps."""

    rates: Rates | ListedRates
    source: PriceSource


def price(model: Model, own_prices: Words, now: float, pictures: bool = False) -> Price | None:
    """Return what the model counts as at that time, or None if it is uncounted. A model's first look-up blocks."""
    own = _own(str(model), own_prices)
    if own:
        return Price(own, PriceSource.OWNER)
    listed = _listed(model, now)
    if listed:
        return Price(listed, PriceSource.TABLE)
    if model.behind_api_base or not model.provider.priced_as:
        return None
    return Price(_dearest(model, now, pictures), PriceSource.DEAREST)


def rates(model: Model, own_prices: Words) -> Rates | ListedRates | None:
    """Return the model's own rates today, or None if they are unknown. A model's first look-up blocks."""
    return _own(str(model), own_prices) or _listed(model, time.time())


def cost(model: Model, tokens: Tokens | None, own_prices: Words) -> float | None:
    """Return a call's dollars today, or None if the price is unknown. A model's first look-up blocks."""
    found = rates(model, own_prices)
    return found.of(tokens) if found else None


def needs_table(model: Model, own_prices: Words) -> bool:
    """Return whether the model's price has to be looked up in the bundled table."""
    return bool(model.provider.priced_as) and not _own(str(model), own_prices)


def per_clip(name: str, own_prices: Words) -> float | None:
    """Return a clip's dollars. Only the owner can price a video server's model."""
    own = _own(f"own/{name}", own_prices) or _own(f"openai/{name}", own_prices)
    return own.of(None) if own else None


def _plain(model: str) -> str:
    """Google writes its models' names both with and without `models/`."""
    return re.sub(r"^gemini/models/", "gemini/", model.lower())


def _own(model: str, own_prices: Words) -> Rates | None:
    for entry in filter(None, map(_ENTRY.fullmatch, own_prices)):
        name, first, second = entry.groups()
        if _plain(model) in (_plain(name), f"openai/{name.lower()}"):
            if second is None:
                return Rates(call=float(first))
            return Rates(float(first), float(second))
    return None


def _listed(model: Model, now: float) -> Rates | ListedRates | None:
    provider, full_name = model.provider, _plain(str(model))
    if full_name in _PER_PICTURE:
        return Rates(call=_PER_PICTURE[full_name])
    if provider.free or (provider.name == "openrouter" and full_name.endswith(":free")):
        return FREE
    if not provider.priced_as:
        return None
    return price_table.listed(provider.priced_as, full_name.partition("/")[2], now)


def _dearest(model: Model, now: float, pictures: bool) -> Rates | ListedRates:
    provider = model.provider
    per_picture = [dollars for name, dollars in _PER_PICTURE.items() if name.startswith(f"{provider.name}/")]
    # Of Google's picture models, those named gemini count tokens.
    if pictures and per_picture and "gemini" not in model.name.lower():
        return Rates(call=max(per_picture))
    return price_table.dearest(provider.priced_as, now, pictures)
