"""Keeps text from being read as protocol, or as an order to a bot."""

import re
from collections.abc import Iterable

import regex

from chinwag.core.text import without_controls

# They reorder what a reader sees, so a link or command can look like another.
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")
_INVISIBLE = regex.compile(r"\p{Cf}*")


def plain(text: str) -> str:
    """Text whose only control characters are tabs and line feeds. Every kind of line break is one."""
    return _DIRECTION_OVERRIDES.sub("", without_controls("\n".join(text.splitlines())))


def starts_a_command(line: str, prefixes: Iterable[str]) -> bool:
    invisible = None if line[:1].isascii() else _INVISIBLE.match(line)
    return line.startswith(tuple(prefixes), invisible.end() if invisible else 0)
