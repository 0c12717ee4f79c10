"""An index in memory that ranks texts by their words and their meaning together."""

import threading
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from math import log
from typing import Generic, TypeVar

import numpy as np

from chinwag.infra.search.embedder import DIMENSIONS
from chinwag.infra.search.words import terms

Id = TypeVar("Id", bound=Hashable)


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

    @property
    def fits(self) -> bool:
        """Whether the text bears on the question, as opposed to being the least bad one."""
        if self.cosine is None:
            return self.words >= 0.4
        return self.cosine + self.words / 2 >= 0.5


class Index(Generic[Id]):
    """Finds texts by their ids. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._texts: dict[Id, tuple[Counter[str], bytes | None]] = {}

    def __len__(self) -> int:
        return len(self._texts)

    def __contains__(self, id: Id) -> bool:
        return id in self._texts

    def add(self, id: Id, text: str, vector: bytes | None = None) -> None:
        """Add a text with its stored vector, if it has one. It replaces any text of the same id."""
        with self._lock:
            self._texts[id] = Counter(terms(text)), vector

    def remove(self, id: Id) -> None:
        """Drop a text, if it is there."""
        with self._lock:
            self._texts.pop(id, None)

    def search(self, query: str, vector: bytes | None, top: int) -> list[Hit[Id]]:
        """Return the best texts, best first. Without a vector, only texts that share a word are found."""
        with self._lock:
            texts = dict(self._texts)
        holders = {term: sum(term in counts for counts, _ in texts.values()) for term in terms(query)}
        rarity = {term: log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for term, n in holders.items()}
        hits = []
        for id, (counts, stored) in texts.items():
            words = sum(weight for term, weight in rarity.items() if term in counts) / (sum(rarity.values()) or 1)
            cosine = None
            if vector and stored:
                rows = np.frombuffer(vector + stored, np.int8).reshape(-1, DIMENSIONS).astype(np.float32)
                rows /= np.linalg.norm(rows, axis=1, keepdims=True)
                cosine = float((rows[1:] * rows[0]).sum(axis=1).max())
            if words or cosine is not None:
                hits.append(Hit(id, (cosine or 0) + words / 2, cosine, words))
        return sorted(hits, key=lambda hit: -hit.score)[:top]
