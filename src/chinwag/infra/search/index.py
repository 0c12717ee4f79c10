"""An index in memory that ranks texts by their words and their meaning together.

A text's score is its closeness in meaning plus `WORD_WEIGHT` times its BM25 score. A search has three steps:

1. Every text gets an estimate, from its words and the signs of its vectors. The best make a shortlist.
2. The shortlist is scored with exact cosines.
3. The question's vector is moved a little towards the best few texts, and the shortlist is scored again. This is
   Rocchio's pseudo-relevance feedback. It finds texts on the same subject that the question names badly.
"""

import threading
from collections.abc import Hashable
from dataclasses import dataclass
from math import log10
from typing import Generic, TypeVar

import numpy as np

from chinwag.infra.search.vector_index import VectorIndex, Windows
from chinwag.infra.search.vectors import Array, highest, stacked, unit_rows
from chinwag.infra.search.word_index import WordIndex
from chinwag.infra.search.words import terms

Id = TypeVar("Id", bound=Hashable)

# What the word score counts for, beside the cosine.
WORD_WEIGHT = 0.05
# How many of the best texts move the question, and what they count for beside it.
FEEDBACK_TEXTS, FEEDBACK_WEIGHT = 3, 0.25
# From here on a text fits: by its cosine plus half its share of the words or, without vectors, by that share alone.
FIT, FIT_BY_WORDS = 0.5, 0.4
# Both rise by this much for each tenfold of texts beyond a few.
FIT_PER_TENFOLD, FEW_TEXTS = 0.05, 100
# Texts that are scored in full, after an estimate for all.
SHORTLIST = 400
# A query's further terms are ignored, so that a pasted page costs no more than a question.
MOST_TERMS = 64


@dataclass(frozen=True)
class Hit(Generic[Id]):
    """A text that a search found."""

    id: Id
    # What ranks it. It compares only with the other hits of the same search.
    score: float
    # The cosine of the question and the text's closest window, or None if either has no vector.
    cosine: float | None
    # The share of the question's words that the text has, from 0 to 1. Rare words count for more.
    words: float
    # Whether the text bears on the question, as opposed to being the least bad one.
    fits: bool


class Index(Generic[Id]):
    """Finds texts by their ids. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._words, self._vectors = WordIndex(), VectorIndex()
        # By position. A removed text keeps its position until `_compact`.
        self._ids: list[Id] = []
        self._present = bytearray()
        self._positions: dict[Id, int] = {}

    def __len__(self) -> int:
        return len(self._positions)

    def __contains__(self, id: Id) -> bool:
        return id in self._positions

    def add(self, id: Id, text: str, vector: bytes | None = None) -> None:
        """Add a text with its stored vector, if it has one. It replaces any text of the same id."""
        found = terms(text)
        with self._lock:
            self._remove(id)
            self._positions[id] = len(self._ids)
            self._ids.append(id)
            self._present.append(True)
            self._words.append(found)
            self._vectors.append(vector)

    def remove(self, id: Id) -> None:
        """Drop a text, if it is there."""
        with self._lock:
            self._remove(id)

    def search(self, query: str, vector: bytes | None, top: int) -> list[Hit[Id]]:
        """Return the best texts, best first. Without a vector, only texts that share a word are found."""
        asked = list(dict.fromkeys(terms(query)))[:MOST_TERMS]
        with self._lock:
            if not self._positions:
                return []
            return self._search(asked, vector, top)

    def _search(self, asked: list[str], vector: bytes | None, top: int) -> list[Hit[Id]]:
        present = np.array(self._present, bool)
        word_scores, shares = self._words.scores(asked, present)
        closest = np.full(len(present), np.nan, np.float32)
        if vector:
            closest = self._vectors.estimates(stacked([vector])[0])
        embedded = ~np.isnan(closest)
        # Until a text has its vector, its words speak for its meaning too.
        scores = np.where(embedded, closest, shares / 2 if vector else 0) + WORD_WEIGHT * word_scores

        candidates = np.flatnonzero(present & (embedded | (shares > 0)))
        shortlist = np.sort(candidates[highest(scores[candidates], max(SHORTLIST, top))])
        measured = shortlist[embedded[shortlist]]
        if len(measured):
            windows, question = self._vectors.windows(measured), unit_rows(stacked([vector]))[0]
            closest[measured] = windows.closest(question)
            scores[measured] = _with_feedback(windows, question, WORD_WEIGHT * word_scores[measured])

        best = shortlist[np.argsort(-scores[shortlist], kind="stable")[:top]]
        return [
            self._hit(n, float(scores[n]), float(closest[n]) if embedded[n] else None, min(float(shares[n]), 1.0))
            for n in best
        ]

    def _hit(self, position: int, score: float, cosine: float | None, words: float) -> Hit[Id]:
        # The more texts there are, the better the best of them matches by chance.
        margin = FIT_PER_TENFOLD * max(0, log10(len(self._positions) / FEW_TEXTS))
        if cosine is None:
            return Hit(self._ids[position], score, None, words, fits=words >= FIT_BY_WORDS + margin)
        return Hit(self._ids[position], score, cosine, words, fits=cosine + words / 2 >= FIT + margin)

    def _remove(self, id: Id) -> None:
        if id not in self._positions:
            return
        self._present[self._positions.pop(id)] = False
        if len(self._ids) > 2 * len(self._positions):
            self._compact()

    def _compact(self) -> None:
        """Free the memory of removed texts."""
        kept = np.array(self._present, bool)
        self._words.keep(kept)
        self._vectors.keep(kept)
        self._ids = [self._ids[position] for position in np.flatnonzero(kept)]
        self._positions = {id: position for position, id in enumerate(self._ids)}
        self._present = bytearray([True] * len(self._ids))


def _with_feedback(windows: Windows, question: Array, word_points: Array) -> Array:
    """Return the texts' scores for the question, once it has been moved towards the best of them."""
    best = highest(windows.meaning(question) + word_points, FEEDBACK_TEXTS)
    moved = question + FEEDBACK_WEIGHT * windows.wholes[best].mean(axis=0)
    return np.asarray(windows.meaning(moved) + word_points)
