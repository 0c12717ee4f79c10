"""The providers' wire formats as their servers see them, written apart from our clients so as to check them."""

import re
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]
PROMPT_TOKENS, CACHED_TOKENS, COMPLETION_TOKENS = 1000, 200, 50


class Invalid(Exception):
    """A request that a strict server would refuse."""


@dataclass(frozen=True)
class Conversation:
    system: str
    # Pairs of "user" or "assistant" and the text.
    messages: list[tuple[str, str]]


class Dialect(Protocol):
    key_header: str

    def read(self, body: Json) -> Conversation: ...

    def answer(self, text: str) -> Json: ...


def _require(condition: object, rule: str) -> None:
    if not condition:
        raise Invalid(rule)


def _checked(system: str, messages: list[tuple[str, str]]) -> Conversation:
    roles = [role for role, _ in messages]
    _require(
        roles == ["user", "assistant"] * (len(roles) // 2) + ["user"],
        "roles must alternate, from user to user",
    )
    _require(all(text.strip() for _, text in messages), "a message is empty")
    return Conversation(system, messages)


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class ChatCompletions:
    key_header = "Authorization"

    def read(self, body: Json) -> Conversation:
        system, *messages = body["messages"]
        _require(body["model"] and system["role"] == "system", "the first message must be the system's")
        _require(all(re.fullmatch(r"[\w-]+", m.get("name", "x"), re.ASCII) for m in messages), "invalid name")
        return _checked(_text(system["content"]), [(m["role"], _text(m["content"])) for m in messages])

    def answer(self, text: str) -> Json:
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {
                "prompt_tokens": PROMPT_TOKENS,
                "completion_tokens": COMPLETION_TOKENS,
                "total_tokens": PROMPT_TOKENS + COMPLETION_TOKENS,
                "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            },
        }


class Messages:
    key_header = "x-api-key"

    def read(self, body: Json) -> Conversation:
        _require(body["model"] and body["max_tokens"] > 0, "model and max_tokens are required")
        return _checked(_text(body["system"]), [(m["role"], _text(m["content"])) for m in body["messages"]])

    def answer(self, text: str) -> Json:
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {
                "input_tokens": PROMPT_TOKENS - CACHED_TOKENS,
                "cache_read_input_tokens": CACHED_TOKENS,
                "cache_creation_input_tokens": 0,
                "output_tokens": COMPLETION_TOKENS,
            },
        }


class GenerateContent:
    key_header = "x-goog-api-key"

    def read(self, body: Json) -> Conversation:
        roles = {"user": "user", "model": "assistant"}
        messages = [(roles[content["role"]], _text(content["parts"])) for content in body["contents"]]
        return _checked(_text(body["systemInstruction"]["parts"]), messages)

    def answer(self, text: str) -> Json:
        return {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": PROMPT_TOKENS,
                "cachedContentTokenCount": CACHED_TOKENS,
                "candidatesTokenCount": COMPLETION_TOKENS,
                "totalTokenCount": PROMPT_TOKENS + COMPLETION_TOKENS,
            },
        }


ROUTES: dict[str, Dialect] = {
    "/v1/chat/completions": ChatCompletions(),
    "/v1/messages": Messages(),
    "/v1beta/models/{model}:generateContent": GenerateContent(),
}
