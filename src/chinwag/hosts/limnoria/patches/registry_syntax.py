"""Lets Limnoria read every configuration file that it, or a person with an editor, may have written.

Only our own commands apply these patches. A plugin in somebody else's Limnoria never does.
"""

from contextlib import AbstractContextManager
from functools import partial

from supybot import ircutils, registry

from chinwag.hosts.limnoria.config.config_file import unescape
from chinwag.hosts.limnoria.patches.patching import replace_for_good, replaced


def read_unescaped_letters() -> None:
    """Have values decoded as they were typed. Limnoria's own decoder reads an edited "é" as "Ã©"."""
    replace_for_good(registry, "decoder", unescape)


def accept_saved_nicks() -> None:
    """Let a saved nick such as zoé load. Until it has read its settings Limnoria is strict, and would refuse it."""
    replace_for_good(ircutils, "isNick", partial(ircutils.isNick, strictRfc=False))


def reading_into(entries: dict[str, str]) -> AbstractContextManager[None]:
    """Have `open_registry` fill `entries` for a block. Limnoria can read a file only into the live settings."""
    return replaced(registry, "_cache", entries)
