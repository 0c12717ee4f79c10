"""Work that Python and Limnoria would repeat many times, mostly while a bot or a command starts."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


def few_collections() -> None:
    """For a command that mostly imports and then ends. The collector would take a fifth of its time."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def no_collections() -> Iterator[None]:
    """For making what stays until the bot stops. The collector never looks at it, then or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def one_search_for_plugins() -> Iterator[None]:
    """For each of our plugins, Limnoria would read the entry points of every installed package."""
    from supybot import plugin

    search = plugin.iter_entry_points
    plugin.iter_entry_points = cache(search)
    try:
        yield
    finally:
        plugin.iter_entry_points = search
