"""A failed turn, as one of our failures. Its message can hold the upstream URL, so that is only ever detail."""

import re

from chinwag.llm.failures import Failure, Fault, kind_of
from chinwag.llm.messages import Json

_KINDS = {
    "unauthorized": Failure.LOGGED_OUT,
    "usageLimitExceeded": Failure.QUOTA,
    "sessionBudgetExceeded": Failure.QUOTA,
    "rateLimitExceeded": Failure.RATE_LIMIT,
    "contextWindowExceeded": Failure.CONTEXT_OVERFLOW,
    "modelNotFound": Failure.UNKNOWN_MODEL,
    "cyberPolicy": Failure.CONTENT_BLOCKED,
    "misalignmentPolicyViolation": Failure.CONTENT_BLOCKED,
    "inferenceHookDenied": Failure.CONTENT_BLOCKED,
    "serverOverloaded": Failure.UNAVAILABLE,
    "internalServerError": Failure.UNAVAILABLE,
    "flexUnavailable": Failure.UNAVAILABLE,
    "policyCapacityUnavailable": Failure.UNAVAILABLE,
}
# These arrive as `other`, with the provider's error code dropped.
_PHRASES = {
    Failure.CONTENT_BLOCKED: "invalid prompt|usage polic|safety reasons",
    Failure.UNKNOWN_MODEL: "model is not supported",
    Failure.UNAVAILABLE: "stream disconnected",
}


def fault(error: Json) -> Fault:
    """Return the fault for the error that ended a turn."""
    info, words = error.get("codexErrorInfo"), f"{error['message']} {error.get('additionalDetails') or ''}"[:8000]
    kind = _kind(info, words)
    # The key that was refused is the server's login, not our token.
    return Fault(Failure.LOGGED_OUT if kind is Failure.BAD_KEY else kind, f"{info}: {words}")


def _kind(info: Json | str | None, words: str) -> Failure:
    if isinstance(info, dict):
        (fields,) = info.values()
        return kind_of(fields.get("httpStatusCode") or 503, words)
    by_words = (kind for kind, phrases in _PHRASES.items() if re.search(phrases, words, re.IGNORECASE))
    return _KINDS.get(info or "") or next(by_words, None) or kind_of(400, words)
