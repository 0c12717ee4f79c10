"""Reads the registry's values by place. A turn reads over a hundred, so each is cached until the registry changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from supybot import conf, registry, world

from chinwag.core.line import Place
from chinwag.core.setting import Setting
from chinwag.hosts.limnoria.patches import setting_changes

_MOST_VALUES = 20_000


@dataclass(slots=True)
class _Cache:
    """The cached values. A change replaces the whole cache, so a value read before it is never stored after it."""

    # Reading a file in sets no value until that is asked for.
    file_read: float = field(default_factory=lambda: registry._lastModified)
    # A network's values hold only while Limnoria has that network.
    networks: list[Any] = field(default_factory=world.ircs.copy)
    values: dict[tuple[Any, str, str], Any] = field(default_factory=dict)

    def is_current(self) -> bool:
        return bool(self.file_read == registry._lastModified and self.networks == world.ircs)


# None while changes would go unnoticed.
_cache: _Cache | None = None


def at(entry: Any, place: Place | None = None) -> Any:
    """Return the value of a registry entry, or of a `Setting`, at a place. Any thread may ask."""
    key = (entry, place.network, place.channel) if place else (entry, "", "")
    cache = _cache
    if cache is None or not cache.is_current() or len(cache.values) >= _MOST_VALUES:
        _forget()
        return _look_up(*key)
    if key not in cache.values:
        cache.values[key] = _look_up(*key)
    return cache.values[key]


@contextmanager
def remembered() -> Iterator[None]:
    """Cache the values that `at` reads, until the block ends."""
    global _cache
    with setting_changes.reported(_forget):
        _cache = _Cache()
        try:
            yield
        finally:
            _cache = None


def _forget() -> None:
    global _cache
    if _cache is not None:
        _cache = _Cache()


def entry_of(setting: Setting[Any]) -> Any:
    """Return the registry's global entry for one of our settings."""
    return conf.supybot.plugins.get(setting.plugin).get(setting.name)


def _look_up(entry: Any, network: str, channel: str) -> Any:
    if isinstance(entry, Setting):
        entry = entry_of(entry)
    # After a file is read in, a value reaches the channels that inherit it only once it has itself been read.
    entry()
    wider = entry.getSpecific(network or None, check=False)
    channel_has_its_own = channel and (_has_entry_for(entry, channel) or _has_entry_for(wider, channel))
    if not channel_has_its_own:
        # Limnoria would make two entries for the channel and keep them for good: 100 kB for the settings of one turn.
        return wider()
    return entry.getSpecific(network or None, channel, check=False)()


def _has_entry_for(entry: Any, channel: str) -> bool:
    """Tell whether the registry, or the file that was read in, has the channel's own entry under this one."""
    return channel in entry._children or f"{entry._name}.{registry.escape(channel)}" in registry._cache
