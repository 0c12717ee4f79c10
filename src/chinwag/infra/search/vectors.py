"""Cosines of the model's vectors: exact ones for a few, and quick estimates for very many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinwag.infra.search.embedder import DIMENSIONS

Array = NDArray[Any]


def stacked(vectors: Sequence[bytes | None]) -> Array:
    """Return a matrix with a row for each stored vector, and a row of zeros for each missing one."""
    return np.frombuffer(b"".join(v or bytes(DIMENSIONS) for v in vectors), np.int8).reshape(-1, DIMENSIONS)


def unit_rows(rows: Array) -> Array:
    """Scale each row to a length of 1. A row of zeros becomes NaN."""
    floats = rows.astype(np.float32)
    lengths = np.linalg.norm(floats, axis=1, keepdims=True)
    return np.asarray(floats / np.where(lengths, lengths, np.nan))


def cosines(rows: Array, vector: Array) -> Array:
    """Return each row's cosine with the vector, or NaN for a row of zeros."""
    # Not `@`, which would wake a pool of threads for a millisecond's work.
    return np.asarray((unit_rows(rows) * unit_rows(vector[None])).sum(axis=1))


def signs(rows: Array) -> Array:
    """Keep one bit of each dimension. Each row becomes a column of 64-bit words, so a scan reads memory in order."""
    return np.ascontiguousarray(np.packbits(rows > 0, axis=1).view(np.uint64).T)


def rough_cosines(columns: Array, wanted: Array) -> Array:
    """Estimate each column's cosine with the one wanted, from the share of their `signs` that differ."""
    differing = np.bitwise_count(columns ^ wanted).sum(axis=0, dtype=np.uint16)
    return np.asarray(np.cos(differing * np.float32(np.pi / DIMENSIONS)))


def highest(scores: Array, count: int) -> Array:
    """Return the positions of the highest scores, in no order. Of equal scores, the last are taken."""
    if len(scores) <= count:
        return np.arange(len(scores))
    least = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > least)
    return np.concatenate([above, np.flatnonzero(scores == least)[len(above) - count :]])
