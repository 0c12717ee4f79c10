"""The price table that genai-prices bundles. That library takes half a second to import, so it is loaded on use."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from chinwag.llm.messages import Tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

# The call by whose cost models are compared.
_SAMPLE = Tokens(prompt=1000, completion=1000)
_SAMPLE_PICTURE = Tokens(prompt=100, completion=1000, image=1000)


@dataclass(frozen=True)
class ListedRates:
    """A model's prices in the table at one moment."""

    price: "ModelPrice"

    def of(self, tokens: Tokens | None) -> float | None:
        """Return the dollars for one call, or None if that takes a count of tokens and there is none."""
        from genai_prices import Usage

        if tokens is None:
            return None if self.of(_SAMPLE_PICTURE) else 0.0
        # The library refuses parts that exceed their whole, and a server may claim anything.
        cached = min(tokens.cached, tokens.prompt)
        usage = Usage(
            input_tokens=tokens.prompt,
            cache_read_tokens=cached,
            cache_write_tokens=min(tokens.cache_written, tokens.prompt - cached),
            output_tokens=tokens.completion,
            output_image_tokens=min(tokens.image, tokens.completion),
            web_searches=tokens.searches,
        )
        return float(self.price.calc_price(usage)["total_price"])

    def at_most(self, tokens: Tokens) -> float:
        """Return the most that these tokens can cost. Some models charge more for a prompt that they cache."""
        uncached = self.of(tokens) or 0.0
        if self.price.cache_write_mtok is None:
            return uncached
        return max(uncached, self.of(replace(tokens, cache_written=tokens.prompt)) or 0.0)


def listed(provider: str, name: str, now: float) -> ListedRates | None:
    """Return the model's prices at that time, or None if the table lacks it."""
    model = _find(provider, name)
    return ListedRates(model.get_prices(datetime.fromtimestamp(now, UTC))) if model else None


def dearest(provider: str, now: float, pictures: bool) -> ListedRates:
    """Return the prices of the provider's dearest model, with its dearest fee for a search.

    For `pictures` only models that draw are compared, if the table has any.
    """
    from genai_prices.types import ModelPrice

    for_tokens, for_searches = _dearest_models(provider, pictures)
    moment = datetime.fromtimestamp(now, UTC)
    search_fee = {"web_searches_kcount": for_searches.get_prices(moment).web_searches_kcount}
    return ListedRates(ModelPrice(**vars(for_tokens.get_prices(moment)) | search_fee))


@lru_cache(1000)
def _find(provider: str, name: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(name, None, provider, None)[1]
    except LookupError:
        return None


@cache
def _dearest_models(provider: str, pictures: bool) -> tuple["ModelInfo", "ModelInfo"]:
    from genai_prices.data_snapshot import get_snapshot

    def dearest_for(tokens: Tokens, among: list["ModelInfo"]) -> "ModelInfo":
        return max(among, key=lambda model: ListedRates(model.get_prices(datetime.now(UTC))).of(tokens) or 0.0)

    models = get_snapshot().find_provider(None, provider, None).models
    painters = [model for model in models if "image" in model.id]
    for_searches = dearest_for(Tokens(searches=1), [model for model in models if _has_search_fee(model)] or models)
    if pictures and painters:
        return dearest_for(_SAMPLE_PICTURE, painters), for_searches
    return dearest_for(_SAMPLE, models), for_searches


def _has_search_fee(model: "ModelInfo") -> bool:
    return model.get_prices(datetime.now(UTC)).web_searches_kcount is not None
