"""Limnoria's capabilities and ignores, asked about the sender of a `Line`."""

from collections.abc import Collection
from types import SimpleNamespace

from supybot import callbacks, ircdb

from chinwag.core.line import Line

# Limnoria allows whatever nobody denies, so a `capabilities` list without `-admin` makes everyone an admin.
ONLY_IF_GRANTED = frozenset(("owner", "admin", "trusted"))
# Limnoria takes anything but a hostmask for a user's name, so a relayed "owner" would be the owner.
_NOBODY = "relayed!relayed@relayed.invalid"


def hostmask(line: Line) -> str:
    person = line.person
    return f"{person.nick}!{person.userhost}" if person.userhost else _NOBODY


def granted(line: Line, capabilities: Collection[str]) -> frozenset[str]:
    return frozenset(capability for capability in set(capabilities) if has(line, capability))


def has(line: Line, capability: str) -> bool:
    if capability in ONLY_IF_GRANTED:
        return bool(ircdb.checkCapability(hostmask(line), capability, ignoreDefaultAllow=True))
    sender = SimpleNamespace(prefix=hostmask(line), channel=line.place.channel)
    return not callbacks.checkCommandCapability(sender, SimpleNamespace(name=str), capability)


def is_ignored(line: Line) -> bool:
    mask = hostmask(line) if line.person.userhost else f"{line.person.nick}!relayed@relayed.invalid"
    return bool(ircdb.checkIgnored(mask, line.place.channel))
