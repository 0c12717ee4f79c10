"""How far back somebody wants to catch up: `2h`, `1h30m`, `the last 3 days`, `since yesterday`."""

import re

from chinwag.features.recall.dates import DAY, named_days

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_PART = re.compile(
    r"(?:(\d{1,6}(?:[.,]\d+)?)\s*|\b(an?|half an?)\s+|\b(?=[a-z]{3}))"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?)(?![a-z])"
)
_PADDING = re.compile(r"\b(?:for|on|in|over|since|from|the|last|past|ago|and|please)\b|[\s,.!?]")
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?:utc)?")


def start_of(span: str, now: float) -> float | None:
    """None if the text is no span."""
    text = span.lower()
    parts = _PART.findall(text)
    if parts and not _PADDING.sub("", _PART.sub(" ", text)):
        counts = (
            float(number.replace(",", ".")) if number else 0.5 if "half" in word else 1 for number, word, _ in parts
        )
        return now - sum(count * _UNITS[unit[0]] for count, (*_, unit) in zip(counts, parts, strict=True))
    if clock := _CLOCK.fullmatch(_PADDING.sub("", text)):
        return now - (now - 3600 * int(clock[1]) - 60 * int(clock[2])) % DAY
    days, rest = named_days(f"on {text}".replace("on since ", "on "), now)
    past = [start for start, _ in days if start <= now]
    return past[-1] if past and not _PADDING.sub("", rest) else None
