"""What a call cost: by the owner's `modelPrices`, else by the table bundled with genai-prices."""

import re

from chinwag.core.setting import Scope, Section, Words
from chinwag.models.messages import Tokens
from chinwag.models.providers import Model

_NUMBER = r"\$?(\d+(?:\.\d*)?|\.\d+)"
_ENTRY = re.compile(rf"(.+)={_NUMBER}/(?:{_NUMBER}|call)", re.IGNORECASE)

# Dollars. The bundled table prices only tokens, which these models don't count.
_PER_PICTURE = {
    "xai/grok-imagine-image": 0.02,
    "gemini/imagen-4.0-fast-generate-001": 0.02,
    "gemini/imagen-4.0-generate-001": 0.04,
    "gemini/imagen-4.0-ultra-generate-001": 0.06,
}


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


def cost(model: Model, tokens: Tokens | None, own_prices: Words, stated: float | None = None) -> float | None:
    """Dollars, or None if the price is unknown. The first look in the table takes half a second."""
    for entry in filter(None, map(_ENTRY.fullmatch, own_prices)):
        name, first, second = entry.groups()
        if str(model).lower() in (name.lower(), f"openai/{name.lower()}"):
            if second is None:
                return float(first)
            return (tokens.prompt * float(first) + tokens.completion * float(second)) / 1e6 if tokens else None
    if stated is not None:
        return stated
    if model.provider.free:
        return 0.0
    return _from_table(model, tokens) if tokens and model.provider.priced_as else None


def per_picture(model: Model) -> float | None:
    return _PER_PICTURE.get(str(model).lower())


def _from_table(model: Model, tokens: Tokens) -> float | None:
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=tokens.prompt,
            output_tokens=tokens.completion,
            cache_read_tokens=tokens.cached,
            cache_write_tokens=tokens.cache_written,
            **({"output_image_tokens": tokens.image} if tokens.image else {}),
        )
        return float(calc_price(usage, model.name, provider_id=model.provider.priced_as).total_price)
    except (LookupError, ValueError):
        return None
