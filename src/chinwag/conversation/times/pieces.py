"""Finds every stretch of a phrase that could be part of a time. Which of them are is for `choice` to say."""

import re
from dataclasses import dataclass

from chinwag.conversation.times import clocks, days, durations, repeats
from chinwag.conversation.times.said import Said, Weight
from chinwag.conversation.times.zones import is_abbreviation, is_zone

_FORMS = [*durations.forms, *days.forms, *clocks.forms, *repeats.forms]
_START = re.compile(r"(?<![^\s(\[,;])(?=[^\s(\[,;])")
_QUOTED = re.compile(r'"[^"]*"|“[^”“]*”|`[^`]*`')
_SAME = str.maketrans("’‘–—−", "''---")
_OFFSET = re.compile(r"(?:(?:utc|gmt)\s?[+-]\s?\d\d?(?::?\d\d)?|[+-]\d\d:?\d\d)(?![\w:]|\.\d)")
_OWN_ZONE = re.compile(r"(?:in\s+)?(?:my\s+(?:local\s+)?|local\s+)time(?:\s?zone)?\b|local(?=\s+to\b|$)")
_NAME = r"[^\W\d][\w/+-]*"
_PLACES = [
    re.compile(
        rf"(?P<in>in\s+)?(?P<name>{_NAME}(?:\s+(?!time){_NAME}){{{more}}})(?P<time>\s+time(?:\s?zone)?\b)?(?![\w'/+-])"
    )
    for more in (2, 1, 0)
]
_AFTER_ZONE = re.compile(r"\s*(?:$|[,:;)\]]|[.!?]+$|-\s|(?:to|that|about|on|at|every|tomorrow|today|next|please)\b)")
_ALSO_WORDS = ("eat", "cat", "wet", "west", "wat")


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    said: Said
    weight: Weight
    words: str


def folded(phrase: str) -> str:
    """In lower case, with each character where it was."""
    return "".join(char.lower()[0] for char in phrase).translate(_SAME)


def unquoted(low: str) -> str:
    """What is in quotation marks is always text."""
    return _QUOTED.sub(lambda match: '"' * len(match[0]), low)


def pieces(phrase: str, low: str) -> list[Piece]:
    """The longest at each word, from left to right."""
    found: list[Piece] = []
    for word in _START.finditer(low):
        start = word.start()
        if found and start < found[-1].end:
            continue
        best = _zone(phrase, low, start)
        for form in _FORMS:
            match = form.pattern.match(low, start)
            if match and (not best or match.end() > best.end) and (said := form.reader(match)):
                best = Piece(start, match.end(), said, Weight.FIRM if match["lead"] else form.weight, match[0])
        if best:
            found.append(best)
    return found


def _zone(phrase: str, low: str, start: int) -> Piece | None:
    if match := _OWN_ZONE.match(low, start):
        return Piece(start, match.end(), Said(zone=""), Weight.WEAK, match[0])
    if match := _OFFSET.match(low, start):
        return Piece(start, match.end(), Said(zone=match[0]), Weight.WEAK, match[0])
    for pattern in _PLACES:
        if not (match := pattern.match(low, start)) or not is_zone(name := match["name"]):
            continue
        if name in _ALSO_WORDS:
            sure = phrase[match.start("name") : match.end("name")].isupper() and not phrase.isupper()
        else:
            sure = bool(match["time"] or "/" in name or is_abbreviation(name) or _AFTER_ZONE.match(low, match.end()))
        if sure:
            return Piece(start, match.end(), Said(zone=name), Weight.WEAK, match[0])
    return None
