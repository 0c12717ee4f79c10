"""Fits words into a width, without knowing the reader's fonts. The picture stretches each line to its estimate."""

import unicodedata
from dataclasses import dataclass

import regex

LINE_HEIGHT = 1.2


@dataclass(frozen=True)
class Lettering:
    # Each line, and its width.
    lines: tuple[tuple[str, float], ...]
    size: float

    @property
    def width(self) -> float:
        return max(width for _, width in self.lines)

    @property
    def height(self) -> float:
        return len(self.lines) * self.size * LINE_HEIGHT


def letter(text: str, size: float, room: float) -> Lettering:
    """On one line or two, and cut short if need be."""
    first, rest = _split(regex.findall(r"\X", text), room / size)
    if rest and " " in first[1:] and rest[0] != " ":
        space = len(first) - first[::-1].index(" ")
        first, rest = first[:space], first[space:] + rest
    second, beyond = _split(rest[rest[:1] == [" "] :], room / size)
    if beyond:
        second = [*_split(second, room / size - _ems("…"))[0], "…"]
    lines = [line for part in (first, second) if (line := "".join(part).strip())] or ["?"]
    return Lettering(tuple((line, size * sum(map(_ems, regex.findall(r"\X", line)))) for line in lines), size)


def _split(characters: list[str], ems: float) -> tuple[list[str], list[str]]:
    for count, character in enumerate(characters):
        if (ems := ems - _ems(character)) < 0:
            return characters[:count], characters[count:]
    return characters, []


def _ems(character: str) -> float:
    """Roughly Helvetica's widths."""
    base = unicodedata.normalize("NFD", character)[0]
    if unicodedata.east_asian_width(base) in "WF" or base == "…":
        return 1.05
    if base in " iljtfrI.,:;'’!|()[]-":
        return 0.29
    return 0.87 if base in "mwMW@" else 0.7 if base.isupper() else 0.56
