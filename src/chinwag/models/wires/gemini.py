"""Gemini's generateContent."""

from urllib.parse import quote

from chinwag.models.failures import Failure, Fault
from chinwag.models.messages import Completion, Prompt, Tokens
from chinwag.models.providers import Endpoint, Model
from chinwag.models.wires.wire import Json, Request, count

_ROLES = {"user": "user", "assistant": "model"}
_BLOCKED = {"SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "IMAGE_SAFETY"}


def request(model: Model, endpoint: Endpoint, prompt: Prompt) -> Request:
    body = {
        "systemInstruction": {"parts": [{"text": prompt.system}]},
        "contents": [{"role": _ROLES[message.role], "parts": [{"text": message.text}]} for message in prompt.messages],
        "generationConfig": {"maxOutputTokens": prompt.max_tokens},
    }
    name = quote(model.name.removeprefix("models/"), safe="")
    url = f"{endpoint.base.removesuffix('/v1beta')}/v1beta/models/{name}:generateContent"
    return Request(url, {"x-goog-api-key": endpoint.key}, body)


def read(body: Json) -> Completion:
    tokens = _tokens(body["usageMetadata"]) if body.get("usageMetadata") else None
    if reason := body.get("promptFeedback", {}).get("blockReason"):
        raise Fault(Failure.CONTENT_BLOCKED, reason, tokens=tokens)
    candidate = body["candidates"][0]
    if candidate.get("finishReason") in _BLOCKED:
        raise Fault(Failure.CONTENT_BLOCKED, candidate["finishReason"], tokens=tokens)
    parts = candidate.get("content", {}).get("parts", [])
    return Completion("".join(part.get("text", "") for part in parts if not part.get("thought")), tokens)


def _tokens(usage: Json) -> Tokens:
    completion = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
    return Tokens(count(usage, "promptTokenCount"), completion, count(usage, "cachedContentTokenCount"))
