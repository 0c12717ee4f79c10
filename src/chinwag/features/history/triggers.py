import re
from functools import lru_cache

_PREFIX = re.compile(r"\s*(?:history|log)\s*:(?!//)", re.IGNORECASE)


def query_in(question: str, triggers: str) -> str | None:
    """What to search the logs for, or None if the question doesn't call for them."""
    if prefix := _PREFIX.match(question):
        return question[prefix.end() :].strip()
    return question if _pattern(triggers).search(question) else None


@lru_cache(64)
def _pattern(triggers: str) -> re.Pattern[str]:
    entries = triggers.split(",") if "," in triggers else re.findall(r'"[^"]*"|\S+', triggers)
    phrases = [r"\s+".join(map(re.escape, words)) for entry in entries if (words := entry.strip(' "').split())]
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases) or '(?!)'})(?!\w)", re.IGNORECASE)
