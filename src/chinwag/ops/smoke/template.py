"""The harness's configuration: a template with no secret in it, and the keys that its slots may take."""

import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from chinwag.core.errors import ChinwagError

TEMPLATE = files(__package__).joinpath("template.conf").read_text("utf-8")
LARGEST_SOURCE = 2**24
# A line of a Limnoria configuration, or of a file of variables as systemd, Docker or a shell reads it.
_ENTRY = re.compile(r"^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*[:=][ \t]*(.*?)\s*?$", re.MULTILINE)
_VALUE = re.compile(r"""(?:"([^"]*)"|'([^']*)'|(\S*))(?:\s+#.*)?""")

_ENTRIES: dict[str, str] = dict(_ENTRY.findall(TEMPLATE))
SLOTS = tuple(name for name in _ENTRIES if name.lower().endswith("api_key"))
SETTINGS = {name: value for name, value in _ENTRIES.items() if name not in SLOTS}


def keys_among(entries: Mapping[str, str]) -> dict[str, str]:
    """Those that fill a slot, under the slot's name."""
    slots = {_bare(slot): slot for slot in SLOTS}
    found = {slots[_bare(name)]: value.strip() for name, value in entries.items() if _bare(name) in slots}
    return {slot: value for slot, value in found.items() if value}


def keys_in(file: Path) -> dict[str, str]:
    with file.open("rb") as opened:
        data = opened.read(LARGEST_SOURCE + 1)
    if len(data) > LARGEST_SOURCE:
        raise ChinwagError(f"{file} is larger than 16 MiB, so it is no configuration.")
    if b"\0" in data:
        raise ChinwagError(f"{file} is not text in UTF-8. Save it as that.")
    text = "\n".join(data.decode("utf-8-sig", "replace").splitlines())
    keys = {}
    for slot, written in keys_among(dict(_ENTRY.findall(text))).items():
        if not (value := _VALUE.fullmatch(written)) or not (written.isascii() and written.isprintable()):
            raise ChinwagError(f"{slot} in {file} holds characters that no key has.")
        keys[slot] = "".join(value.groups(""))
    return keys_among(keys)


def write(file: Path, entries: Mapping[str, str]) -> None:
    """Nobody else can read it, from its first moment."""
    with open(file, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as opened:
        opened.writelines(f"{name}: {value}\n" for name, value in entries.items())


def _bare(name: str) -> str:
    return name.lower().removeprefix("supybot.")
