"""Excerpts are outside text that a feature has looked up for a turn. Code names the one that the answer rests on.

A feature adds each excerpt that it gives the model to `call.excerpts`. The injection guard then treats it as it does a
page, and the turn appends its source to an answer that draws on it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from chinwag.infra.search.words import terms

# The share of an answer's words that an excerpt must have, unless the search was sure of it.
LEAST_SHARE = 0.4
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
_NAMES_THE_DOCS = re.compile(r"\b(?:docs|documentation|manual|passages?)\b", re.IGNORECASE)
_FOUND_NOTHING = re.compile(
    r"(?:n['’]t|not) (?:\w+ ){0,2}?(?:cover|say|mention|speci|contain|address|explain|find|see|in the)"
    r"|\bnothing\b|\bno (?:mention|information)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Excerpt:
    """A piece of outside text that the model was given."""

    text: str
    # A link or a name that any reader of the answer may see.
    source: str
    # It matches the question so well that an answer in other words, or in another language, still rests on it.
    sure: bool = False


def credit_for(answer: str, excerpts: Sequence[Excerpt]) -> str:
    """Return the words that name the answer's source, or nothing if it rests on no excerpt or has the link already."""
    excerpt = _drawn_on(answer, excerpts)
    if excerpt is None or ("://" in excerpt.source and excerpt.source in answer):
        return ""
    return f"Source: {excerpt.source}"


def _drawn_on(answer: str, excerpts: Sequence[Excerpt]) -> Excerpt | None:
    """Return the excerpt that shares most words with the answer. Of equals, the one that was given first wins."""
    if not excerpts or _says_the_docs_lack_it(answer):
        return None
    said = set(terms(answer))
    shared = {excerpt: said.intersection(terms(excerpt.text)) for excerpt in excerpts}
    # A word that all the excerpts have says little about which was used.
    holders = Counter(word for words in shared.values() for word in words)
    quoted = [excerpt for excerpt, words in shared.items() if words and len(words) >= LEAST_SHARE * len(said)]
    candidates = quoted or [excerpt for excerpt in shared if excerpt.sure]
    return max(candidates, key=lambda excerpt: sum(1 / holders[word] for word in sorted(shared[excerpt])), default=None)


def _says_the_docs_lack_it(answer: str) -> bool:
    """Return whether the answer opens by saying so. Such an answer repeats the question's words, as the excerpts do."""
    opening = _SENTENCE_END.split(answer, maxsplit=1)[0]
    return bool(_NAMES_THE_DOCS.search(opening) and _FOUND_NOTHING.search(opening))
