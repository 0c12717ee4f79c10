"""The half of an index that scores texts by their meaning."""

from array import array

import numpy as np

from chinwag.infra.search.embedder import DIMENSIONS
from chinwag.infra.search.vectors import Array, cosines, rough_cosines, signs, stacked, unit_rows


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

    def cosines(self, positions: Array, question: Array) -> tuple[Array, Array]:
        """Return the cosines of those texts' closest windows, and of the texts as wholes. They must have vectors."""
        vectors = [self._vectors[position] or b"" for position in positions]
        starts = np.cumsum([0, *(len(vector) // DIMENSIONS for vector in vectors)])[:-1]
        windows = unit_rows(stacked(vectors))
        closest = np.maximum.reduceat(cosines(windows, question), starts)
        return closest, cosines(np.add.reduceat(windows, starts), question)

    def keep(self, kept: Array) -> None:
        """Drop the texts that aren't `kept`, and move the others up."""
        owners = np.array(self._owners)
        windows_kept = kept[owners]
        self._signs = bytearray(np.frombuffer(self._signs, np.uint8).reshape(-1, DIMENSIONS // 8)[windows_kept])
        self._owners = array("I", (np.cumsum(kept) - 1)[owners[windows_kept]].tolist())
        self._vectors = [self._vectors[position] for position in np.flatnonzero(kept)]
