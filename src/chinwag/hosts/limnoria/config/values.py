"""Registry values by place. A turn reads over a hundred, so each is remembered until the registry changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from supybot import conf, registry, world

from chinwag.core.line import Place
from chinwag.core.setting import Setting
from chinwag.hosts.limnoria.patches.patching import wrapped

_MOST = 20_000


@dataclass(slots=True)
class _Known:
    """It is replaced, never emptied, so that a value that was read before a change is not stored after it."""

    # Reading a file in sets no value until that is asked for.
    file_read: float = field(default_factory=lambda: registry._lastModified)
    # A network's values hold only while Limnoria has that network.
    networks: list[Any] = field(default_factory=world.ircs.copy)
    values: dict[tuple[Any, str, str], Any] = field(default_factory=dict)


# None while changes would go unnoticed.
_known: _Known | None = None


def at(entry: Any, place: Place | None = None) -> Any:
    """The value of a registry entry, or of a `Setting`, at a place. Any thread may ask."""
    known, key = _known, (entry, place.network, place.channel) if place else (entry, "", "")
    if known and known.file_read == registry._lastModified and known.networks == world.ircs:
        if (value := known.values.get(key)) is not None:
            return value
        if len(known.values) < _MOST:
            value = known.values[key] = _look_up(*key)
            return value
    _forget()
    return _look_up(*key)


@contextmanager
def remembered() -> Iterator[None]:
    global _known
    with wrapped(registry.Value, "_setValue", _noticed), wrapped(registry.Group, "unregister", _noticed):
        _known = _Known()
        try:
            yield
        finally:
            _known = None


def _forget() -> None:
    global _known
    _known = _known and _Known()


def _noticed(change: Any) -> Any:
    def noticed(entry: Any, *args: Any, **options: Any) -> Any:
        try:
            return change(entry, *args, **options)
        finally:
            # A first read at a place makes an entry, which is given its value before it has a name.
            if entry._name != "unset":
                _forget()

    return noticed


def entry_of(setting: Setting[Any]) -> Any:
    return conf.supybot.plugins.get(setting.plugin).get(setting.name)


def _look_up(entry: Any, network: str, channel: str) -> Any:
    entry = entry_of(entry) if isinstance(entry, Setting) else entry
    # After a file is read in, a value reaches the channels that inherit it only once it has itself been read.
    entry()
    wider = entry.getSpecific(network or None, check=False)
    if not (channel and (_names(entry, channel) or _names(wider, channel))):
        # Limnoria would make two entries for the channel and keep them for good: 100 kB for the settings of one turn.
        return wider()
    return entry.getSpecific(network or None, channel, check=False)()


def _names(entry: Any, channel: str) -> bool:
    """Whether it has an entry for the channel, or the file that was read in has one."""
    return channel in entry._children or f"{entry._name}.{registry.escape(channel)}" in registry._cache
