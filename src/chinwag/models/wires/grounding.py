"""Wires on which a provider searches the web itself, and cites the pages that it used."""

from dataclasses import replace

from chinwag.models.failures import Failure, Fault
from chinwag.models.messages import Completion, Json, Prompt, Tokens
from chinwag.models.providers import OPENAI, OPENAI_URL, Endpoint, Model
from chinwag.models.wires import anthropic, gemini
from chinwag.models.wires.wire import Request, Wire, count


class Responses:
    """OpenAI's and xAI's."""

    def request(self, model: Model, endpoint: Endpoint, prompt: Prompt) -> Request:
        messages = [{"role": message.role, "content": message.text} for message in prompt.messages]
        body = {
            "model": model.name,
            "input": [{"role": "system", "content": prompt.system}, *messages],
            "tools": [{"type": "web_search"}],
            "max_output_tokens": prompt.max_tokens,
            "store": False,
        }
        return Request(f"{endpoint.base}/responses", {"Authorization": f"Bearer {endpoint.key}"}, body)

    def read(self, body: Json) -> Completion:
        tokens = None
        if usage := body.get("usage"):
            cached = count(usage.get("input_tokens_details"), "cached_tokens")
            tokens = Tokens(count(usage, "input_tokens"), count(usage, "output_tokens"), cached)
        parts = [part for item in body["output"] if item["type"] == "message" for part in item["content"]]
        filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
        refusal = next((part["refusal"] for part in parts if part["type"] == "refusal"), None)
        if filtered or refusal is not None:
            raise Fault(Failure.CONTENT_BLOCKED, refusal or "content_filter", tokens=tokens)
        notes = [note for part in parts for note in part.get("annotations") or ()]
        sources = tuple(note["url"] for note in notes if note["type"] == "url_citation")
        return Completion("\n".join(part["text"] for part in parts), tokens, sources=sources)


class AnthropicSearch:
    """A completion has `native` only if the search paused. Given back in a `Step`, that resumes it."""

    MOST_USES = 3

    def request(self, model: Model, endpoint: Endpoint, prompt: Prompt) -> Request:
        request = anthropic.request(model, endpoint, replace(prompt, steps=()))
        request.body["tools"] = [{"type": "web_search_20250305", "name": "web_search", "max_uses": self.MOST_USES}]
        if so_far := [block for step in prompt.steps for block in step.native]:
            request.body["messages"].append({"role": "assistant", "content": so_far})
        return request

    def read(self, body: Json) -> Completion:
        completion, blocks = anthropic.read(body), body["content"]
        cited = [citation for block in blocks if block["type"] == "text" for citation in block.get("citations") or ()]
        return replace(
            completion,
            native=blocks if body.get("stop_reason") == "pause_turn" else None,
            sources=tuple(citation["url"] for citation in cited if "url" in citation),
        )


class GoogleSearch:
    def request(self, model: Model, endpoint: Endpoint, prompt: Prompt) -> Request:
        request = gemini.request(model, endpoint, prompt)
        request.body["tools"] = [{"google_search": {}}]
        return request

    def read(self, body: Json) -> Completion:
        completion = gemini.read(body)
        chunks = body["candidates"][0].get("groundingMetadata", {}).get("groundingChunks", ())
        return replace(completion, sources=tuple(chunk["web"]["uri"] for chunk in chunks if "web" in chunk))


WIRES: dict[str, Wire] = {
    "openai": Responses(),
    "xai": Responses(),
    "anthropic": AnthropicSearch(),
    "gemini": GoogleSearch(),
}


def is_grounded_at(model: Model, endpoint: Endpoint) -> bool:
    """A compatible server behind `apiBase` speaks only Chat Completions."""
    return model.provider is not OPENAI or endpoint.base == OPENAI_URL
