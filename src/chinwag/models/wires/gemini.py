"""Gemini's generateContent."""

from urllib.parse import quote

from chinwag.models.failures import Failure, Fault
from chinwag.models.messages import Completion, Json, Message, Prompt, Step, Tokens, ToolCall
from chinwag.models.providers import Endpoint, Model
from chinwag.models.wires.wire import Request, count

_ROLES = {"user": "user", "assistant": "model"}
_BLOCKED = {"SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "IMAGE_SAFETY"}


def request(model: Model, endpoint: Endpoint, prompt: Prompt) -> Request:
    body: Json = {
        "systemInstruction": {"parts": [{"text": prompt.system}]},
        "contents": [*map(_message, prompt.messages), *(content for step in prompt.steps for content in _step(step))],
        "generationConfig": {"maxOutputTokens": prompt.max_tokens},
    }
    if prompt.temperature is not None:
        body["generationConfig"]["temperature"] = prompt.temperature
    if prompt.tools:
        functions = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters} for t in prompt.tools
        ]
        body["tools"] = [{"functionDeclarations": functions}]
        if prompt.force:
            body["toolConfig"] = {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [prompt.force]}}
    return Request(f"{address(model, endpoint)}:generateContent", {"x-goog-api-key": endpoint.key}, body)


def address(model: Model, endpoint: Endpoint) -> str:
    name = quote(model.name.removeprefix("models/"), safe="")
    return f"{endpoint.base.removesuffix('/v1beta')}/v1beta/models/{name}"


def read(body: Json) -> Completion:
    tokens = _tokens(body["usageMetadata"]) if body.get("usageMetadata") else None
    if reason := body.get("promptFeedback", {}).get("blockReason"):
        raise Fault(Failure.CONTENT_BLOCKED, reason, tokens=tokens)
    candidate = body["candidates"][0]
    if candidate.get("finishReason") in _BLOCKED:
        raise Fault(Failure.CONTENT_BLOCKED, candidate["finishReason"], tokens=tokens)
    parts = candidate.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    calls = tuple(_call(part) for part in parts if "functionCall" in part)
    return Completion(text, tokens, calls, cut=candidate.get("finishReason") == "MAX_TOKENS")


def _message(message: Message) -> Json:
    images = [{"inlineData": {"mimeType": image.media_type, "data": image.base64}} for image in message.images]
    return {"role": _ROLES[message.role], "parts": [*images, {"text": message.text}]}


def _step(step: Step) -> list[Json]:
    said = [{"text": step.text}] if step.text.strip() else []
    calls = [{"functionCall": {"name": call.name, "args": call.arguments}, **call.extra} for call in step.calls]
    results = [
        {"functionResponse": {"name": call.name, "response": {"output": result}}}
        for call, result in zip(step.calls, step.results, strict=True)
    ]
    return [{"role": "model", "parts": [*said, *calls]}, {"role": "user", "parts": results}]


def _call(part: Json) -> ToolCall:
    call = part["functionCall"]
    extra = {"thoughtSignature": part["thoughtSignature"]} if "thoughtSignature" in part else {}
    return ToolCall(call.get("id", ""), call.get("name", ""), call.get("args"), extra)


def _tokens(usage: Json) -> Tokens:
    completion = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
    return Tokens(count(usage, "promptTokenCount"), completion, count(usage, "cachedContentTokenCount"))
