"""Keeps keys and passwords out of text, and compares them safely."""

import hashlib
import hmac
import re
from collections.abc import Callable, Collection, Mapping
from copy import copy

SUFFIXES = ("_API_KEY", "_TOKEN", "_SECRET", "_CREDENTIALS", "_PASSWORD")
# Shorter values are placeholders such as "ollama" or "true", and hiding them would mangle ordinary text.
SHORTEST = 16
SHORTEST_OF_OURS = 8
_OURS = re.compile(r"CHINWAG_.*|.*_API_KEY")


class Secrets:
    """Finds the secret values in the environment, and removes them from text."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        found = {name: value.strip() for name, value in environment.items() if _is_secret(name, value.strip())}
        self.names = sorted(found)
        self._fixed = frozenset(found.values())
        self._changing: Callable[[], frozenset[str]] = frozenset
        self._compiled = frozenset[str](), _any_of(self._fixed)

    def including(self, values: Callable[[], frozenset[str]]) -> "Secrets":
        """Return a copy that also redacts whatever `values` gives at the moment of each redaction."""
        wider = copy(self)
        wider._changing = values
        return wider

    def redact(self, text: str) -> str:
        """Return the text with each secret replaced by "[redacted]"."""
        values = self._changing()
        known, pattern = self._compiled
        if values != known:
            pattern = _any_of(self._fixed | {value for value in values if len(value) >= SHORTEST_OF_OURS})
            self._compiled = values, pattern
        return pattern.sub("[redacted]", text) if pattern else text


def _is_secret(name: str, value: str) -> bool:
    shortest = SHORTEST_OF_OURS if _OURS.fullmatch(name) else SHORTEST
    return name.endswith(SUFFIXES) and len(value) >= shortest


def _any_of(values: Collection[str]) -> re.Pattern[str] | None:
    """Return a pattern for any of the values, even with backticks inside, since those stay in a reply."""
    patterns = ["`*".join(map(re.escape, value)) for value in sorted(values, key=len, reverse=True)]
    return re.compile("|".join(patterns)) if patterns else None


def matches(given: str, secret: str) -> bool:
    """Compare a given value with a secret, in constant time. Nothing matches an empty secret."""
    # Digests, since `compare_digest` gives away a difference in length.
    first, second = (hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in (given, secret))
    return hmac.compare_digest(first, second) and bool(secret)


def is_bearer(authorization: str, secret: str) -> bool:
    """Return whether the value of an Authorization header holds the secret as a bearer token."""
    scheme, _, token = authorization.partition(" ")
    return matches(token.strip(), secret) and scheme.lower() == "bearer"
