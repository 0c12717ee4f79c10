"""What a call cost: by the owner's `modelPrices`, else by the table bundled with genai-prices."""

import re

from chinwag.core.setting import Scope, Section, Words
from chinwag.models.messages import Tokens
from chinwag.models.providers import Model

_NUMBER = r"\$?(\d+(?:\.\d*)?|\.\d+)"
_ENTRY = re.compile(rf"(.+)={_NUMBER}/(?:{_NUMBER}|call)", re.IGNORECASE)


def _entries(words: Words) -> Words:
    if not all(map(_ENTRY.fullmatch, words)):
        raise ValueError("a list of provider/model=IN/OUT or provider/model=PRICE/call")
    return words


section = Section("Prices")
model_prices = section.setting(
    "modelPrices",
    Words(),
    Scope.GLOBAL,
    "Prices that add to or replace the bundled ones: provider/model=IN/OUT in dollars per million tokens, "
    "or provider/model=PRICE/call.",
    _entries,
)


def cost(model: Model, tokens: Tokens | None, own_prices: Words) -> float | None:
    """Dollars, or None if the price is unknown. The first look in the table takes half a second."""
    for entry in filter(None, map(_ENTRY.fullmatch, own_prices)):
        name, first, second = entry.groups()
        if str(model).lower() in (name.lower(), f"openai/{name.lower()}"):
            if second is None:
                return float(first)
            return (tokens.prompt * float(first) + tokens.completion * float(second)) / 1e6 if tokens else None
    if model.provider.free:
        return 0.0
    return _from_table(model, tokens) if tokens and model.provider.priced_as else None


def _from_table(model: Model, tokens: Tokens) -> float | None:
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=tokens.prompt,
            output_tokens=tokens.completion,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_written,
        )
        return float(calc_price(usage, model.name, provider_id=model.provider.priced_as).total_price)
    except (LookupError, ValueError):
        return None
