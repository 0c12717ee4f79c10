"""Groups questions that ask the same thing. It blocks, and imports numpy."""

from collections.abc import Sequence

import numpy as np

from chinwag.infra.search.words import terms

# Two questions are the same if their vectors' cosine, or without vectors the share of words in common, reaches this.
SAME_MEANING, SAME_WORDS = 0.62, 0.5


def grouped(texts: Sequence[str], vectors: Sequence[bytes] | None) -> list[list[int]]:
    """Return the texts' indexes in groups. Each group starts with its most typical text, which all the others are like.

    The text that is like the most others takes them, and so on with the rest. So no chain of slightly different
    questions can join two subjects.
    """
    alike = _cosines(vectors) >= SAME_MEANING if vectors else _shared_words(texts) >= SAME_WORDS
    np.fill_diagonal(alike, True)
    left = np.ones(len(texts), bool)
    groups = []
    while left.any():
        typical = int(np.argmax((alike & left).sum(axis=1) * left))
        members = np.flatnonzero(alike[typical] & left)
        groups.append([typical, *(int(index) for index in members if index != typical)])
        left[members] = False
    return groups


def _cosines(vectors: Sequence[bytes]) -> np.ndarray:
    rows = np.array([np.frombuffer(vector, np.int8) for vector in vectors], np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows @ rows.T)


def _shared_words(texts: Sequence[str]) -> np.ndarray:
    """Return the Dice coefficient of each pair of texts."""
    sets = [set(terms(text)) for text in texts]
    return np.array([[2 * len(one & other) / (len(one) + len(other) or 1) for other in sets] for one in sets])
