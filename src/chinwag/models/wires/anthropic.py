"""Anthropic's Messages API."""

from chinwag.models.failures import Failure, Fault
from chinwag.models.messages import Completion, Prompt, Tokens
from chinwag.models.providers import Endpoint, Model
from chinwag.models.wires.wire import Json, Request, count

_FAILED_STOPS = {
    "refusal": Failure.CONTENT_BLOCKED,
    "model_context_window_exceeded": Failure.CONTEXT_OVERFLOW,
}


def request(model: Model, endpoint: Endpoint, prompt: Prompt) -> Request:
    body = {
        "model": model.name,
        "max_tokens": prompt.max_tokens,
        "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": message.role, "content": message.text} for message in prompt.messages],
    }
    headers = {"x-api-key": endpoint.key, "anthropic-version": "2023-06-01"}
    return Request(endpoint.base.removesuffix("/v1") + "/v1/messages", headers, body)


def read(body: Json) -> Completion:
    tokens = _tokens(body["usage"]) if body.get("usage") else None
    if kind := _FAILED_STOPS.get(body.get("stop_reason", "")):
        raise Fault(kind, f"{body['stop_reason']} {body.get('stop_details') or ''}", tokens=tokens)
    return Completion("".join(block["text"] for block in body["content"] if block["type"] == "text"), tokens)


def _tokens(usage: Json) -> Tokens:
    cached, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    return Tokens(count(usage, "input_tokens") + cached + written, count(usage, "output_tokens"), cached, written)
