"""Reads `s/old/new/`, with which people on IRC correct a line of their own."""

import re
from dataclasses import dataclass

_PART = r"(?:[^/\\\n]|\\.)"
_SUBSTITUTION = re.compile(rf"s/({_PART}++)/({_PART}*+)(?:/([gi]{{0,2}}))?")
# No line of IRC is longer, and a replacement is repeated for each match.
_LONGEST = 512


@dataclass(frozen=True)
class Correction:
    """A replacement of plain text. It is never a regular expression."""

    old: str
    new: str
    every_match: bool = False
    ignore_case: bool = False

    def matches(self, text: str) -> bool:
        """Return whether the text has what is to be replaced."""
        return self._pattern().search(text) is not None

    def applied(self, text: str) -> str:
        """Return the corrected text."""
        return self._pattern().sub(lambda _: self.new, text, count=0 if self.every_match else 1)

    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.old), re.IGNORECASE if self.ignore_case else re.NOFLAG)


def parse(text: str) -> Correction | None:
    """Return the correction that a whole line is, if it is one. `\\/` stands for a slash."""
    found = _SUBSTITUTION.fullmatch(text.strip()) if len(text) <= _LONGEST else None
    if not found:
        return None
    old, new = (part.replace("\\/", "/") for part in found.group(1, 2))
    flags = found[3] or ""
    return Correction(old, new, every_match="g" in flags, ignore_case="i" in flags)
