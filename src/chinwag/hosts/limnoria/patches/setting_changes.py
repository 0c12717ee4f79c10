"""Tells the settings cache when any value in Limnoria's registry changes.

Limnoria has callbacks only for single entries. It makes an entry for a channel when that is first set, with none of
its parent's callbacks, and reports no removal. So the two methods through which every change passes are patched.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from supybot import registry

from chinwag.hosts.limnoria.patches.patching import wrapped


@contextmanager
def reported(on_change: Callable[[], None]) -> Iterator[None]:
    """Call `on_change` after each change to the registry, until the block ends."""

    def reporting(stock: Any) -> Any:
        def change(entry: Any, *args: Any, **options: Any) -> Any:
            try:
                return stock(entry, *args, **options)
            finally:
                # A first read at a place makes an entry, which is given its value before it has a name.
                if entry._name != "unset":
                    on_change()

        return change

    with wrapped(registry.Value, "_setValue", reporting), wrapped(registry.Group, "unregister", reporting):
        yield
