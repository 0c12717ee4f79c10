"""The half of an index that scores texts by their meaning."""

from array import array
from collections.abc import Sequence

import numpy as np

from chinwag.infra.search.embedder import DIMENSIONS
from chinwag.infra.search.vectors import Array, cosines, rough_cosines, signs, stacked, unit_rows


class Windows:
    """The vectors of a few texts, ready for exact cosines."""

    def __init__(self, vectors: Sequence[bytes]) -> None:
        self._starts = np.cumsum([0, *(len(vector) // DIMENSIONS for vector in vectors)])[:-1]
        self._rows = unit_rows(stacked(vectors))
        # For each text, the direction of all its windows together.
        self.wholes = unit_rows(np.add.reduceat(self._rows, self._starts))

    def closest(self, question: Array) -> Array:
        """Return the cosine of each text's closest window."""
        return np.maximum.reduceat(cosines(self._rows, question), self._starts)

    def meaning(self, question: Array) -> Array:
        """Return the mean of two cosines: the closest window's finds a detail, and the whole text's finds a topic."""
        return np.asarray((self.closest(question) + cosines(self.wholes, question)) / 2)


class VectorIndex:
    """Holds the vectors of each text's windows. A text is known by its position, in order of arrival."""

    def __init__(self) -> None:
        self._vectors: list[bytes | None] = []
        # For each window of each text: the signs of its vector, and its text's position.
        self._signs = bytearray()
        self._owners = array("I")

    def append(self, vector: bytes | None) -> None:
        """Add the next text. A damaged vector counts as none."""
        is_whole = vector and len(vector) % DIMENSIONS == 0 and stacked([vector]).any(axis=1).all()
        if not is_whole:
            self._vectors.append(None)
            return
        windows = stacked([vector])
        self._signs += signs(windows).T.tobytes()
        self._owners.extend([len(self._vectors)] * len(windows))
        self._vectors.append(vector)

    def estimates(self, question: Array) -> Array:
        """Estimate the cosine of every text's closest window. It is NaN for a text without a vector."""
        columns = np.frombuffer(self._signs, np.uint64).reshape(-1, DIMENSIONS // 64).T
        owners = np.array(self._owners)
        closest = np.full(len(self._vectors), np.nan, np.float32)
        closest[owners] = -1
        with np.errstate(invalid="ignore"):
            np.maximum.at(closest, owners, rough_cosines(columns, signs(question[None])))
        return closest

    def windows(self, positions: Array) -> Windows:
        """Return the windows of those texts, which must have vectors."""
        return Windows([self._vectors[position] or b"" for position in positions])

    def keep(self, kept: Array) -> None:
        """Drop the texts that aren't `kept`, and move the others up."""
        owners = np.array(self._owners)
        windows_kept = kept[owners]
        self._signs = bytearray(np.frombuffer(self._signs, np.uint8).reshape(-1, DIMENSIONS // 8)[windows_kept])
        self._owners = array("I", (np.cumsum(kept) - 1)[owners[windows_kept]].tolist())
        self._vectors = [self._vectors[position] for position in np.flatnonzero(kept)]
