"""Chat Completions: OpenAI, xAI, OpenRouter, Ollama, the embedded model and compatible servers."""

import re
from typing import Any

from chinwag.models.failures import Failure, Fault
from chinwag.models.messages import Completion, Prompt, Tokens
from chinwag.models.providers import OPENAI_URL, Endpoint, Model
from chinwag.models.wires.wire import Json, Request, count

# These refuse `max_tokens` wherever they are served, and many other servers know nothing else.
_REASONING_MODEL = re.compile(r"o\d|gpt-(?:[5-9]|\d\d(?!-turbo))")


def request(model: Model, endpoint: Endpoint, prompt: Prompt) -> Request:
    newer = endpoint.base == OPENAI_URL or _REASONING_MODEL.match(model.name)
    body = {
        "model": model.name,
        "messages": [
            {"role": "system", "content": prompt.system},
            *({"role": message.role, "content": message.text} for message in prompt.messages),
        ],
        "max_completion_tokens" if newer else "max_tokens": prompt.max_tokens,
    }
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    return Request(endpoint.base.removesuffix("/chat/completions") + "/chat/completions", headers, body)


def read(body: Json) -> Completion:
    tokens = _tokens(body["usage"]) if body.get("usage") else None
    choice = body["choices"][0]
    message = choice.get("message") or {"content": choice.get("text")}
    if choice.get("finish_reason") == "content_filter" or message.get("refusal"):
        raise Fault(Failure.CONTENT_BLOCKED, message.get("refusal") or "content_filter", tokens=tokens)
    if choice.get("finish_reason") == "error":
        raise Fault(Failure.UNAVAILABLE, str(choice.get("error")), tokens=tokens)
    return Completion(_text(message.get("content")), tokens)


def _text(content: Any) -> str:
    match content:
        case None:
            return ""
        case list():
            return "".join(map(_text, content))
        case dict():
            return _text(content.get("text")) if content.get("type", "text") in ("text", "output_text") else ""
        case _:
            return str(content)


def _tokens(usage: Json) -> Tokens:
    prompt = count(usage, "prompt_tokens")
    # xAI bills reasoning but leaves it out of `completion_tokens`.
    completion = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt)
    return Tokens(prompt, completion, count(usage.get("prompt_tokens_details"), "cached_tokens"))
