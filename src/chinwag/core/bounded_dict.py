"""A dictionary with a size limit."""

from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class BoundedDict(OrderedDict[K, V]):
    """A dictionary that keeps only the entries written last, so that strangers cannot fill memory."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self._size:
            self.popitem(last=False)

    def drop_oldest_while(self, stale: Callable[[V], bool]) -> None:
        """Remove entries, oldest first, up to the first whose value is not stale."""
        while self and stale(next(iter(self.values()))):
            self.popitem(last=False)
