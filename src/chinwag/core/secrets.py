import re
from collections.abc import Collection, Mapping

SUFFIXES = ("_API_KEY", "_TOKEN", "_SECRET", "_CREDENTIALS", "_PASSWORD")
# Shorter values are placeholders such as "ollama" or "true", and hiding them would mangle ordinary text.
SHORTEST = 16
SHORTEST_OF_OURS = 8


class Secrets:
    """The environment's secret values, and the means to keep them out of text."""

    def __init__(self, environment: Mapping[str, str], ours: Collection[str] = ()) -> None:
        found = {
            name: value.strip()
            for name, value in environment.items()
            if name.endswith(SUFFIXES) and len(value.strip()) >= (SHORTEST_OF_OURS if name in ours else SHORTEST)
        }
        self.names = sorted(found)
        longest_first = sorted(found.values(), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or r"(?!)")

    def redact(self, text: str) -> str:
        return self._pattern.sub("[redacted]", text)
