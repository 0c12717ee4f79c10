"""The half of an index that scores texts by their words, with BM25."""

from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from math import log, sqrt

import numpy as np

from chinwag.infra.search.vectors import Array

# BM25's usual k1 and b: how soon a repeated word stops counting, and how much a text's length counts against it.
SATURATION, LENGTH_WEIGHT = 1.2, 0.75
# A posting is one number: a text's position, and in its lowest bits how often the text has the term.
_COUNT_BITS = 6
_MOST_COUNTED = 2**_COUNT_BITS - 1
# A share is weighed as if there were at least this many texts. Among a few, a term that none has would outweigh all
# the terms that one has.
_FEWEST_TEXTS = 100


def rarity(holders: int, texts: int) -> float:
    """Return the inverse document frequency of a term that `holders` of all the `texts` have."""
    return log(1 + (texts - holders + 0.5) / (holders + 0.5))


class WordIndex:
    """Lists the texts that have each term. A text is known by its position, in order of arrival."""

    def __init__(self) -> None:
        self._postings: dict[str, array[int]] = {}
        self._lengths = array("I")

    def append(self, terms: Sequence[str]) -> None:
        """Add the next text."""
        position = len(self._lengths) << _COUNT_BITS
        for term, count in Counter(terms).items():
            if term not in self._postings:
                self._postings[term] = array("I")
            self._postings[term].append(position | min(count, _MOST_COUNTED))
        self._lengths.append(len(terms))

    def scores(self, terms: Collection[str], present: Array) -> tuple[Array, Array]:
        """Return each text's BM25 score and its share of the terms. Texts that aren't `present` count for nothing.

        The score is divided by the root of the terms' total rarity. So the words of a long or rare query count for
        more than those of a short one, but not for so much more that they drown its meaning.
        """
        lengths, texts = np.array(self._lengths), int(present.sum())
        average_length = float(lengths[present].mean()) or 1.0
        scores, shares = np.zeros((2, len(lengths)), np.float32)
        total = whole_share = 0.0
        for term in terms:
            postings = np.array(self._postings.get(term, ()), np.uint32)
            postings = postings[present[postings >> _COUNT_BITS]]
            holders, counts = postings >> _COUNT_BITS, postings & _MOST_COUNTED
            weight = rarity(len(holders), texts)
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths[holders] / average_length)
            scores[holders] += weight * counts * (SATURATION + 1) / (counts + damping)
            total += weight
            share = rarity(len(holders), max(texts, _FEWEST_TEXTS))
            shares[holders] += share
            whole_share += share
        return scores / sqrt(total or 1.0), shares / (whole_share or 1.0)

    def keep(self, kept: Array) -> None:
        """Drop the texts that aren't `kept`, and move the others up."""
        moved_to = (np.cumsum(kept) - 1).astype(np.uint32) << _COUNT_BITS
        old, self._postings = self._postings, {}
        for term, stored in old.items():
            postings = np.array(stored)
            postings = postings[kept[postings >> _COUNT_BITS]]
            if len(postings):
                moved = moved_to[postings >> _COUNT_BITS] | (postings & _MOST_COUNTED)
                self._postings[term] = array("I", moved.tobytes())
        self._lengths = array("I", np.array(self._lengths)[kept].tobytes())
