"""Keeps text from being read as protocol, or as an order to a bot."""

import re
from collections.abc import Iterable

import regex

from chinwag.core.text import without_controls

# They reorder what a reader sees, so a link or command can look like another.
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")
_INVISIBLE = regex.compile(r"\p{Cf}*")


def plain(text: str) -> str:
    """Remove all control characters but tabs and line feeds. Every kind of line break becomes a line feed."""
    return _DIRECTION_OVERRIDES.sub("", without_controls("\n".join(text.splitlines())))


def starts_a_command(line: str, prefixes: Iterable[str]) -> bool:
    """Return whether the line starts with a command prefix, even behind invisible characters."""
    invisible = None if line[:1].isascii() else _INVISIBLE.match(line)
    return line.startswith(tuple(prefixes), invisible.end() if invisible else 0)
