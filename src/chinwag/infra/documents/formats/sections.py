"""A document's sections, and how long ones are split."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

LONGEST_PASSAGE = 1000
LONGEST_HEADING = 100
LONGEST_TITLE = 250
# The places to cut at, best first: a paragraph's end, a sentence's, a line's and a word's.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s|[。！？]", r"\n", r"\s")]


@dataclass
class Section:
    """The text between one heading and the next. `headings` ends with its own, after those above it."""

    headings: tuple[str, ...] = ()
    anchor: str = ""
    text: str = ""
    page: int | None = None

    @property
    def title(self) -> str:
        """Return the headings as one line. If that is too long, the outer ones are left out."""
        headings = [" ".join(heading.split())[:LONGEST_HEADING] for heading in self.headings if heading.strip()]
        while len(" > ".join(headings)) > LONGEST_TITLE:
            del headings[0]
        return " > ".join(headings)


@dataclass
class Outline:
    """Keeps track of the headings above the place that a parser has reached."""

    _open: list[tuple[int, str]] = field(default_factory=list)

    def enter(self, level: int, heading: str) -> tuple[str, ...]:
        """Note a heading, and return it after the headings that it comes under."""
        self._open = [above for above in self._open if above[0] < level] + [(level, heading)]
        return tuple(text for _, text in self._open)


def split(text: str) -> Iterator[str]:
    """Yield the text in parts of at most `LONGEST_PASSAGE` characters, cut at the most natural places."""
    text = text.strip()
    start = 0
    while start < len(text):
        end = _end_of_part(text, start)
        part = text[start:end].strip()
        if part:
            yield part
        start = end


def _end_of_part(text: str, start: int) -> int:
    if len(text) - start <= LONGEST_PASSAGE:
        return len(text)
    shortest = LONGEST_PASSAGE // 4
    latest = min(start + LONGEST_PASSAGE, len(text) - shortest)
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, start + shortest, latest)]
        if ends:
            return ends[-1]
    return latest
