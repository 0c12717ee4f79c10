"""Gemini's generateContent."""

from urllib.parse import quote

from chinwag.llm.adapters.base import HttpRequest, Tools, count
from chinwag.llm.failures import Failure, Fault
from chinwag.llm.messages import Completion, Json, Message, Prompt, Step, Tokens, ToolCall
from chinwag.llm.providers import Endpoint, Model

_ROLES = {"user": "user", "assistant": "model"}
_BLOCKED = {"SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "ESCALATION"}
_BLOCKED |= {"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION"}
# From Gemini 3 on, a step's first call must be signed. Google gives this for a call that the model didn't sign.
_UNSIGNED: Json = {"thoughtSignature": "skip_thought_signature_validator"}
_NEVER_SIGN = ("gemini-1", "gemini-2", "gemma")


def request(model: Model, endpoint: Endpoint, prompt: Prompt) -> HttpRequest:
    """Return the generateContent request for the prompt."""
    signs = not model.name.removeprefix("models/").startswith(_NEVER_SIGN)
    body: Json = {
        "contents": [
            *map(_message, prompt.messages),
            *(content for step in prompt.steps for content in _step(step, signs)),
        ],
        "generationConfig": {"maxOutputTokens": prompt.max_tokens},
    }
    if prompt.system:
        body["systemInstruction"] = {"parts": [{"text": prompt.system}]}
    if prompt.temperature is not None:
        body["generationConfig"]["temperature"] = prompt.temperature
    if prompt.tools:
        body["tools"] = _tools(prompt.tools)
        if prompt.force:
            body["toolConfig"] = {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [prompt.force]}}
    return HttpRequest(f"{address(model, endpoint)}:generateContent", {"x-goog-api-key": endpoint.key}, body)


def address(model: Model, endpoint: Endpoint) -> str:
    """Return the model's URL, to which a method such as `:generateContent` is added."""
    name = quote(model.name.removeprefix("models/"), safe="")
    return f"{endpoint.base.removesuffix('/v1beta')}/v1beta/models/{name}"


def read(body: Json) -> Completion:
    """Return the completion in a response's body. Raises `Fault` for a refusal."""
    tokens = _tokens(body["usageMetadata"]) if body.get("usageMetadata") else None
    reason = body.get("promptFeedback", {}).get("blockReason")
    if reason:
        raise Fault(Failure.CONTENT_BLOCKED, reason, tokens=tokens)
    candidate = body["candidates"][0]
    if candidate.get("finishReason") in _BLOCKED:
        raise Fault(Failure.CONTENT_BLOCKED, candidate["finishReason"], tokens=tokens)
    parts = candidate.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    calls = tuple(_call(part) for part in parts if "functionCall" in part)
    return Completion(text, tokens, calls, cut=candidate.get("finishReason") in ("MAX_TOKENS", "CONTINUATION"))


def _tools(tools: Tools) -> list[Json]:
    functions = [{"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters} for t in tools]
    return [{"functionDeclarations": functions}]


def _message(message: Message) -> Json:
    images = [{"inlineData": {"mimeType": image.media_type, "data": image.base64}} for image in message.images]
    return {"role": _ROLES[message.role], "parts": [*images, {"text": message.text}]}


def _step(step: Step, signs: bool) -> list[Json]:
    said = [{"text": step.text}] if step.text.strip() else []
    calls: list[Json] = []
    results: list[Json] = []
    for call, result in zip(step.calls, step.results, strict=True):
        part = call.extra
        if signs and not calls:
            part = _UNSIGNED | part
        which = {"name": call.name, **part.get("functionCall", {})}
        calls.append(part | {"functionCall": which | {"args": call.arguments}})
        results.append({"functionResponse": which | {"response": {"output": result}}})
    return [{"role": "model", "parts": [*said, *calls]}, {"role": "user", "parts": results}]


def _call(part: Json) -> ToolCall:
    call = part["functionCall"]
    extra = {"thoughtSignature": part["thoughtSignature"]} if "thoughtSignature" in part else {}
    if call.get("id"):  # Only the model's own id goes back, with the call and with its result.
        extra["functionCall"] = {"id": call["id"]}
    return ToolCall(call.get("id", ""), call.get("name", ""), call.get("args"), extra)


def _tokens(usage: Json) -> Tokens:
    completion = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
    return Tokens(count(usage, "promptTokenCount"), completion, count(usage, "cachedContentTokenCount"))
