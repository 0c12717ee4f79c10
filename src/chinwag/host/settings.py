"""Our settings, as entries in Limnoria's registry."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from supybot import callbacks, conf, ircdb, registry

from chinwag.catalogue import SETTINGS
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Place
from chinwag.core.setting import Scope, Setting
from chinwag.host.values import at, entry_of
from chinwag.store.database import database_url, without_password

T = TypeVar("T")

PRIVATE = tuple(setting for setting in SETTINGS if setting.private)
_SO_FAR = attrgetter("values_so_far")


def _entry(setting: Setting[Any]) -> Any:
    # Limnoria makes a channel's entry by calling its parent's class, so each setting needs one of its own.
    class Entry(registry.Value):  # type: ignore[misc]
        # Of a private setting. They are kept here since entries outlive a reload, and a replaced key may still work.
        values_so_far: frozenset[str] = frozenset()

        def __init__(self, default: object, help: str, **options: object) -> None:
            # A channel's entry doesn't inherit this, and anybody could read it by its full name.
            super().__init__(default, help, private=setting.private, **options)

        def setValue(self, value: Any) -> None:
            if setting.private:
                Entry.values_so_far |= setting.secrets(value)
            super().setValue(value)

        def set(self, text: str) -> None:
            try:
                self.setValue(setting.parse(text))
            except ChinwagError as error:
                invalid = registry.InvalidRegistryValue(str(error))
                invalid.value = self
                raise invalid from None

        def __str__(self) -> str:
            """What `config` shows."""
            return setting.show(without_password(self()) if setting is database_url else self())

        def serialize(self) -> str:
            return setting.show(self()).encode("unicode_escape").decode()

    return Entry(setting.default, setting.help)


def register() -> None:
    _add_entries()
    # Limnoria would drop a saved value that nothing has read by the time it next saves.
    for setting in SETTINGS:
        for network in conf.supybot.networks() if setting.scope is not Scope.GLOBAL else ():
            entry_of(setting).get(f":{network}")


@cache
def _add_entries() -> None:
    """Once for all our plugins, since Limnoria searches the whole configuration for each entry."""
    groups = {name: conf.registerPlugin(name) for name in dict.fromkeys(setting.plugin for setting in SETTINGS)}
    for setting in SETTINGS:
        group, entry = groups[setting.plugin], _entry(setting)
        if setting.scope is Scope.GLOBAL:
            settable = conf.supybot.commands.allowShell if setting.runs_programs else True
            conf.registerGlobalValue(group, setting.name, entry, settable=settable)
        elif setting.scope is Scope.NETWORK:
            conf.registerNetworkValue(group, setting.name, entry)
        else:
            conf.registerChannelValue(group, setting.name, entry, opSettable=setting.scope is Scope.CHANNEL)


@contextmanager
def unsearchable() -> Iterator[None]:
    """Limnoria's `config searchvalues` looks into private values for anybody, which gives them up letter by letter."""

    def refuse(plugin: Any, command: list[str], irc: Any, msg: Any, *_: object, **__: object) -> bool:
        searching = (plugin.name(), command[-1]) == ("Config", "searchvalues")
        if refused := searching and not ircdb.checkCapability(msg.prefix, "owner", ignoreDefaultAllow=True):
            irc.errorNoCapability("owner", Raise=False)
        return refused

    (checks := callbacks.Commands.pre_command_callbacks).append(refuse)
    try:
        yield
    finally:
        checks.remove(refuse)


@cache
def _private_entries() -> list[Any]:
    return [entry_of(setting) for setting in PRIVATE]


class RegistrySettings:
    if TYPE_CHECKING:

        def get(self, setting: Setting[T], place: Place | None = None) -> T: ...

    else:
        get = staticmethod(at)  # A turn calls it some 200 times.

    def private_values(self) -> frozenset[str]:
        return frozenset().union(*map(_SO_FAR, _private_entries()))
