"""The trained network. training/threads.py has the same arithmetic in a form that can be differentiated."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Ranker:
    """A small neural network that scores earlier lines as the one that a new line answers."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: np.array(values, np.float32) for name, values in weights.items()}
        self.width = len(weights["traits_bias"])

    def summary(self, traits: Floats, cues: list[int]) -> Floats:
        """Return a line's traits and cues as a vector of `width` numbers."""
        summary: Floats = np.tanh(self._layer("traits", traits) + self._weights["cues"].take(cues, 0).sum(0))
        return summary

    def odds(self, pairs: Floats, summaries: Floats) -> Floats:
        """Return the log odds that the line answers each candidate. The first candidate is the line itself."""
        weights = self._weights
        # OpenBLAS wakes its thread pool for a product of over 2**18 steps, which costs more than it saves here.
        first = (np.concatenate((pairs, summaries), 1).reshape(2, len(pairs) // 2, -1) @ weights["pairs"]).reshape(
            len(pairs), -1
        )
        first += summaries[0] @ weights["own"] + weights["pairs_bias"]
        odds: Floats = np.maximum(self._layer("hidden", np.maximum(first, 0)), 0) @ weights["link"]
        return odds

    def _layer(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._weights[name] + self._weights[f"{name}_bias"]


@cache
def trained() -> Ranker:
    """Return the ranker with the weights that ship in the package."""
    with files(__package__).joinpath("weights.npz").open("rb") as file:
        return Ranker(np.load(file, allow_pickle=False))
