"""How each provider is asked for a picture, and how it answers."""

import base64
from dataclasses import dataclass, field
from typing import Literal

from chinwag.core.errors import ServiceError
from chinwag.llm.adapters import gemini
from chinwag.llm.adapters.base import Request, charged, count
from chinwag.llm.failures import Failure, Fault
from chinwag.llm.messages import Image, Json, Tokens
from chinwag.llm.providers import Endpoint, Model, Provider

Aspect = Literal["square", "portrait", "landscape"]

# The operator's own server. It has a key of its own, so that no provider's can reach it.
OWN = Provider("own", "openai", "ANIMATE_API_KEY", free=True)
# In place of a model's name, where an own server is left to choose.
UNNAMED = "default"

_RATIOS = {"square": "1:1", "portrait": "3:4", "landscape": "4:3"}
_SIZES = {"square": "1024x1024", "portrait": "1024x1536", "landscape": "1536x1024"}
_DALL_E_3_SIZES = {"square": "1024x1024", "portrait": "1024x1792", "landscape": "1792x1024"}


@dataclass(frozen=True)
class PictureRequest:
    prompt: str
    aspect: Aspect = "square"
    # The picture to change, instead of making a new one.
    original: Image | None = None
    # For an own server, which is left to choose what is not set.
    steps: int = 0
    size: str = ""


@dataclass(frozen=True)
class Picture:
    data: bytes = field(repr=False)
    # Where to get it, if the answer didn't hold it.
    url: str = ""
    tokens: Tokens | None = None
    # What the provider says that it charged.
    dollars: float | None = None


def check(model: Model, setting: str, *, editing: bool = False) -> None:
    """Raises a `ChinwagError` that names the setting, if the model's provider can't do that."""
    provider = model.provider.name
    if editing and (provider not in ("xai", "gemini") or _is_imagen(model)):
        raise ServiceError(f"{model} can't change pictures: set {setting} to an xAI or a Gemini image model.")
    if provider not in ("openai", "xai", "gemini", OWN.name):
        raise ServiceError(f"I have no model for pictures: set {setting} to an openai/, xai/ or gemini/ one.")


def request(model: Model, endpoint: Endpoint, wanted: PictureRequest) -> Request:
    if model.provider.api == "gemini":
        return _google_request(model, endpoint, wanted)
    body: Json = {"model": model.name, "prompt": wanted.prompt, "n": 1}
    if model.provider is OWN:
        body |= {"response_format": "b64_json", "size": _own_size(wanted), "num_inference_steps": wanted.steps}
        body = {name: value for name, value in body.items() if value and (name, value) != ("model", UNNAMED)}
    elif wanted.original:
        body |= {"response_format": "b64_json", "image": {"type": "image_url", "url": wanted.original.url}}
    elif model.provider.name == "xai":
        body |= {"response_format": "b64_json", "aspect_ratio": _RATIOS[wanted.aspect]}
    else:  # OpenAI's GPT image models refuse `response_format`.
        sizes = {"dall-e-2": {}, "dall-e-3": _DALL_E_3_SIZES}.get(model.name, _SIZES)
        body["size"] = sizes.get(wanted.aspect, _SIZES["square"])
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    return Request(f"{endpoint.base}/images/{'edits' if wanted.original else 'generations'}", headers, body)


def read(model: Model, body: Json) -> Picture:
    """Filters often withhold the picture and say nothing, so an answer without one is a refusal."""
    tokens, url = None, ""
    if _is_imagen(model):
        first = (body.get("predictions") or [{}])[0]
        encoded, reason = first.get("bytesBase64Encoded"), first.get("raiFilteredReason")
    elif model.provider.api == "gemini":
        said, candidate = gemini.read(body), body["candidates"][0]
        parts = [part for part in candidate.get("content", {}).get("parts", []) if not part.get("thought")]
        encoded = next((part["inlineData"]["data"] for part in parts if "inlineData" in part), None)
        reason = f"{candidate.get('finishReason')} {said.text}"
        if said.tokens:
            drawn = count(body["usageMetadata"], "candidatesTokenCount") if encoded else 0
            tokens = Tokens(said.tokens.prompt, said.tokens.completion, image=drawn)
    else:
        first, usage = (body["data"] or [{}])[0], body.get("usage")
        encoded, url, reason = first.get("b64_json"), first.get("url") or "", None
        if url.startswith("data:"):
            encoded, url = url.partition(",")[2], ""
        if first.get("respect_moderation") is False:
            encoded, url, reason = None, "", "withheld by moderation"
        if drawn := count(usage, "output_tokens"):
            tokens = Tokens(count(usage, "input_tokens"), drawn, image=drawn)
    if not encoded and not url:
        raise Fault(Failure.CONTENT_BLOCKED, str(reason or "no picture in the answer"), tokens=tokens)
    return Picture(base64.b64decode(encoded or ""), "" if encoded else url, tokens, charged(body))


def _is_imagen(model: Model) -> bool:
    return model.provider.api == "gemini" and "imagen" in model.name.lower()


def _google_request(model: Model, endpoint: Endpoint, wanted: PictureRequest) -> Request:
    ratio = {"aspectRatio": _RATIOS[wanted.aspect]}
    body: Json
    if _is_imagen(model):
        body = {"instances": [{"prompt": wanted.prompt}], "parameters": {"sampleCount": 1, **ratio}}
        return Request(f"{gemini.address(model, endpoint)}:predict", {"x-goog-api-key": endpoint.key}, body)
    parts: list[Json] = [{"text": wanted.prompt}]
    config: Json = {"responseModalities": ["TEXT", "IMAGE"]}
    if wanted.original:
        parts.append({"inlineData": {"mimeType": wanted.original.media_type, "data": wanted.original.base64}})
    else:
        config["imageConfig"] = ratio
    body = {"contents": [{"role": "user", "parts": parts}], "generationConfig": config}
    return Request(f"{gemini.address(model, endpoint)}:generateContent", {"x-goog-api-key": endpoint.key}, body)


def _own_size(wanted: PictureRequest) -> str:
    """The owner's size is what the server can bear, so an aspect may only turn it on its side."""
    if not wanted.size or wanted.aspect == "square":
        return wanted.size
    sides = sorted(map(int, wanted.size.split("x")), reverse=wanted.aspect == "landscape")
    return "x".join(map(str, sides))
