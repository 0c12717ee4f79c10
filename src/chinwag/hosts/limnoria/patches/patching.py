"""Applies a patch to Limnoria, and removes it without disturbing anybody else's.

Another plugin may patch the same function after us. Its patch then calls ours, and it may put ours back when it is
unloaded. So removing a patch restores the original only if ours is still the one in place, and a patch that has been
removed passes every call straight on.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any


@contextmanager
def replaced(owner: Any, name: str, value: object) -> Iterator[None]:
    """Set an attribute until the block ends. If somebody else has replaced it by then, theirs stays."""
    was_inherited = name not in vars(owner)
    original = vars(owner).get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if vars(owner).get(name) is value:
            if was_inherited:
                delattr(owner, name)
            else:
                setattr(owner, name, original)


@contextmanager
def wrapped(owner: Any, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """Have calls of a function or method go to `wrap(stock)` until the block ends. `stock` is what they went to."""
    stock = getattr(owner, name)
    target = wrap(stock)

    @wraps(stock, updated=())
    def patch(*args: Any, **options: Any) -> Any:
        return target(*args, **options)

    with replaced(owner, name, patch):
        try:
            yield
        finally:
            target = stock


def replace_for_good(owner: Any, name: str, value: object) -> None:
    """Set an attribute for the life of the process. It is for our own commands, never for a plugin."""
    setattr(owner, name, value)
