"""An operator's adjustments to the requests for `assistantModel`. What is not set is not sent."""

import json
import re
from dataclasses import replace

from chinwag.core.line import Place
from chinwag.core.setting import Scope, Settings
from chinwag.llm.messages import Json, Prompt
from chinwag.llm.providers import LOCAL, OPENAI, Model
from chinwag.llm.workloads import section

# In any provider's format, and in either of Gemini's spellings.
_OURS = re.compile(
    r"messages|contents|input|instructions|system(?:_?instruction)?|tools|functions|stream(?:_options)?", re.IGNORECASE
)
# Providers refuse these in a request that has no tools, as a turn's last one may.
_ABOUT_TOOLS = ("tool_choice", "parallel_tool_calls", "toolConfig", "tool_config")
# OpenAI refuses a request with both.
_LIMITS = ("max_tokens", "max_completion_tokens")


def _temperature(text: str) -> str:
    if text and not (re.fullmatch(r"\d++\.?\d*|\.\d+", text) and float(text) <= 2):
        raise ValueError("a number from 0 to 2, or empty")
    return text


def _json_object(text: str) -> str:
    try:
        fields = json.loads(text or "{}")
        json.dumps(fields, allow_nan=False)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError(r'a JSON object. On IRC, quote it like this: "{\"top_p\": 0.9}"')
    ours = next(filter(_OURS.fullmatch, fields), None)
    if ours:
        raise ValueError(f'without "{ours}": the messages, the tools and streaming are the bot\'s to set')
    if "model" in fields and not (isinstance(fields["model"], str) and fields["model"]):
        raise ValueError('an object whose "model", if it has one, is a name')
    return text


temperature = section.setting(
    "temperature", "", Scope.CHANNEL, "How freely `assistantModel` picks words, 0 to 2. Empty sends none.", _temperature
)
max_completion_tokens = section.setting(
    "max_completion_tokens",
    0,
    Scope.CHANNEL_BY_OWNER,
    "Tokens that an answer of `assistantModel` may take. 0 leaves the bot's own limit, 4096.",
)
extra_params = section.setting(
    "extra_params",
    "",
    Scope.CHANNEL_BY_OWNER,
    "A JSON object to merge into each request for an answer of `assistantModel`, in its provider's format.",
    _json_object,
)


def tuned(model: Model, prompt: Prompt, settings: Settings, place: Place) -> tuple[Model, Prompt]:
    """Return the model and the prompt with the operator's parameters applied.

    A model named in `extra_params` becomes the model, so that it is also the one that is logged and priced.
    """
    extra: Json = json.loads(settings.get(extra_params, place) or "{}")
    name = extra.pop("model", None)
    if name and model.provider is not LOCAL:
        model = replace(model, name=name)
    limit = settings.get(max_completion_tokens, place)
    if limit:
        prompt = replace(prompt, max_tokens=limit)
        if model.provider is OPENAI and extra.keys().isdisjoint(_LIMITS):
            extra["max_completion_tokens"] = limit
    chosen_temperature = settings.get(temperature, place)
    if chosen_temperature:
        prompt = replace(prompt, temperature=float(chosen_temperature))
    return model, replace(prompt, extra=extra)


def merged(body: Json, extra: Json) -> Json:
    """Return a request's body with the extra fields merged in, leaving out those that its provider would refuse."""
    if not extra.keys().isdisjoint(_LIMITS):
        body = {name: value for name, value in body.items() if name not in _LIMITS}
    return _patched(body, {name: value for name, value in extra.items() if "tools" in body or name not in _ABOUT_TOOLS})


def _patched(target: Json, patch: Json) -> Json:
    """Apply a JSON merge patch (RFC 7386): objects merge, and null removes."""
    result = dict(target)
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict) and isinstance(result.get(name), dict):
            result[name] = _patched(result[name], value)
        else:
            result[name] = value
    return result
