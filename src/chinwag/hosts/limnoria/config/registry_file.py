"""Reads and adds to a file in the format of Limnoria's registry, without touching the registry in memory.

Limnoria is imported on first use.
"""

import builtins
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from chinwag.core.errors import ChinwagError
from chinwag.hosts.limnoria.patches.patching import replace_for_good

# The parts of a name after `supybot.`, such as ("plugins", "LLM", "enabled", ":libera", "#chat").
Name = tuple[str, ...]
_NOTED_DEFAULT = re.compile(r"^# Default value:(.*(?:\n# (?!Default value:).*)*)\n###\n(supybot\.\S+): ", re.MULTILINE)


def _registry() -> Any:
    standard = builtins.format
    from supybot import registry

    from chinwag.hosts.limnoria.patches import registry_syntax

    replace_for_good(builtins, "format", standard)  # Importing Limnoria has replaced it.
    registry_syntax.read_unescaped_letters()
    return registry


def read(file: Path) -> dict[Name, str]:
    """Return the text of each entry in the file, by its name. Raise `ChinwagError` if the file can't be parsed."""
    registry = _registry()
    from chinwag.hosts.limnoria.patches import registry_syntax

    entries: dict[str, str] = {}
    try:
        with TemporaryDirectory() as folder, registry_syntax.reading_into(entries):
            copy = Path(folder, "conf")  # Without a byte order mark.
            copy.write_text(file.read_text("utf-8-sig"), "utf-8")
            registry.open_registry(copy)
        named = ((tuple(registry.split(name)), text) for name, text in entries.items())
        return {name[1:]: text for name, text in named if name[0].lower() == "supybot" and name[1:]}
    except UnicodeError:
        raise ChinwagError(f"Can't read {file}: it isn't UTF-8 text.") from None
    except registry.InvalidRegistryFile as error:  # Its message quotes the line, which may hold a password.
        start = re.search(r""" line \d+: ['"]\s*(supybot\.[\w.-]{1,80})""", str(error))
        which = f" See the one that starts with {start[1]}." if start else ""
        raise ChinwagError(
            f"Can't read {file}: each line must be 'name: value', as Limnoria writes them.{which}"
        ) from None


def changed(file: Path) -> list[Name]:
    """Return the entries that differ from the default which Limnoria notes above them, or have a value and no note."""
    registry, entries, defaults = _registry(), read(file), {}
    for noted, name in _NOTED_DEFAULT.findall(file.read_text("utf-8-sig")):
        defaults[tuple(registry.split(name))[1:]] = _bare(noted.replace("\n#", ""))
    return [name for name, text in entries.items() if _bare(text) != defaults.get(name, "")]


def _bare(text: str) -> str:
    """Drop spaces and a last ".0": Limnoria wraps a default and a value differently, and saves 0 as 0.0."""
    return "".join(text.split()).removesuffix(".0")


def extended(file: Path, entries: Mapping[Name, str]) -> bytes:
    """Return the file, if there is one, with those entries at its end. Of two lines with one name the later holds."""
    registry = _registry()
    lines = (
        registry.join(["supybot", *name]).encode() + b": " + registry.encoder(text)[0] + b"\n"
        for name, text in entries.items()
    )
    return b"".join([file.read_bytes() + b"\n" if file.exists() else b"", *lines])


def is_nick(text: str) -> bool:
    """Tell whether Limnoria would start with that nick."""
    _registry()
    from supybot import ircutils

    return bool(ircutils.isNick(text, strictRfc=False))
