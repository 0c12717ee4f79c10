"""What `verse_terms` files a record under: the stems of its words, and marks that no word can be."""

import re
from functools import lru_cache

from chinwag.core.text import UNSPACED
from chinwag.features.verse.records import Entity, Event, Record, folded

KEPT = "!kept"
# Where words are not spaced, each character is a piece.
PIECE = re.compile(rf"[{UNSPACED}]|[^ {UNSPACED}]+")
_FILLER = re.compile(
    r"[a-z]|the|an|and|or|but|of|to|in|on|at|by|for|from|with|about|as|is|are|was|were|be|been|has|had|have|do|did|does"
    r"|it|its|he|she|his|her|him|they|them|their|we|you|me|my|that|this|there|who|what|when|where|why|how|not|into"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ie[sd]|e[sd]?|(?<!s)s|y)$")
_DOUBLED = re.compile(r"(?<=\w\w)([a-z])\1$")


def stems(text: str) -> list[str]:
    """Each once. "burned" and "burning" have the same."""
    return list(dict.fromkeys(filter(None, map(_stem, PIECE.findall(folded(text))))))


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """Return the word's stem as `verse_terms` stores it, or nothing for a filler word.

    This is not the Snowball stemmer and must never change: a search would no longer find what is already stored.
    """
    if _FILLER.fullmatch(word) or not word[0].isalnum():
        return ""
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))[:40]


def present_at(place: object, *, avatars: bool) -> str:
    return f"!{'avatar' if avatars else 'other'} at {place}"


def terms_of(record: Record) -> list[str]:
    if isinstance(record, Event):
        return stems(record.summary)
    if not (isinstance(record, Entity) and record.active):
        return []
    terms = stems(" ".join((record.name, *record.aliases, record.summary)))
    if place := record.attributes.get("location"):
        terms.append(present_at(place, avatars=record.kind == "avatar"))
    return [*terms, KEPT] if record.kept else terms
