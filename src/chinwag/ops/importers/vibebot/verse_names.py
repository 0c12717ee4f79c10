"""A verse's file is named by a hash of its channel, so a channel can be tried against it but not read from it."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product

from chinwag.core.line import is_channel
from chinwag.core.names import fold

# What an underscore in a file's name most often stands for.
_HIDDEN = "_#.+&!{}|^'/"
_MOST_GUESSES = 25_000


def channel_of(stem: str, known: Iterable[str]) -> str | None:
    safe, _, digest = stem.rpartition("_")
    folded = (form for name in known for form in (fold(name, "rfc1459"), name.lower()))
    for name in chain(folded, islice(_spellings(safe), _MOST_GUESSES)):
        fits = is_channel(name) and re.sub(r"[^a-z0-9_-]", "_", name) == safe
        if fits and hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8] == digest:
            return name
    return None


def _spellings(safe: str) -> Iterator[str]:
    return map("".join, product("#", *(_HIDDEN if letter == "_" else letter for letter in safe[1:])))
