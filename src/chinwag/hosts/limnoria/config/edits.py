"""Keeps Limnoria's registry and its configuration file in step, while both may change.

A change is a value in memory that differs from what was last saved. An edit is an entry in the file that differs from
what the bot last read or wrote. Saving writes the changes into the file line by line, so edits stay in it, even bad
ones. Reloading applies the edits, all or none, so changes are never undone. Where one entry has both, the change wins.

Limnoria itself saves over edits. Its reload undoes changes, and meets a bad value only when that is next read.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from supybot import conf, ircutils, registry, utils, world

from chinwag.core.errors import SetupError
from chinwag.core.logs import log
from chinwag.core.text import plural
from chinwag.hosts.limnoria.access import owner_limits
from chinwag.hosts.limnoria.config import config_file
from chinwag.hosts.limnoria.config.config_file import ConfigEntry


class Edits:
    """The state of the configuration file, as the bot last knew it. Use it on Limnoria's thread."""

    def __init__(self) -> None:
        # The file may have been edited since `chinwag run` read it, or before our plugins were reloaded.
        self._known: dict[str, str] = vars(world).pop("chinwag_known_entries", None) or _values(_text())
        self._saved = lines_of(conf.supybot)

    def close(self) -> None:
        """If edits are waiting, let the next `Edits` recognise them."""
        if self._pending(config_file.readable(_text())):
            world.chinwag_known_entries = self._known

    def has_changes(self) -> bool:
        """Tell whether a value has changed since the last save."""
        return bool(world.registryFilename) and lines_of(conf.supybot) != self._saved

    def save(self) -> None:
        """Write the values in memory into the file, and leave its other lines alone. It may raise `OSError`."""
        file = Path(world.registryFilename)
        text = config_file.read_text(file) if file.exists() else ""
        in_file, in_memory = config_file.readable(text), lines_of(conf.supybot)
        edits, values = self._pending(in_file), _values("\n".join(in_memory.values()))
        lines: dict[str, str | None] = dict.fromkeys(self._saved.keys() - in_memory.keys() - edits.keys())
        for key, value in values.items():
            if key in in_file and in_file[key].value == value:
                continue
            if key in edits:
                if in_memory[key] == self._saved.get(key) or value == self._known.get(key):
                    continue
                log.warning("%s was set on IRC, which replaces the edit of it in %s.", edits[key].name, file.name)
            lines[key] = in_memory[key]
        with utils.file.AtomicFile(str(file), "wb", makeBackupIfSmaller=False) as draft:
            draft.write(config_file.updated(text, lines).encode("utf-8", "surrogateescape"))
        self._saved = in_memory
        # Limnoria sets every value from its cache again after a plugin has read any file of its format.
        for key, line in lines.items():
            if line is None:
                registry._cache.pop(key, None)
            elif key in registry._cache:
                registry._cache[line.partition(": ")[0]] = values[key]
        self._known = {key: value for key, value in self._known.items() if key not in lines}
        self._known |= {key: values[key] for key, line in lines.items() if line}

    def save_whole(self, write: Callable[[], None]) -> None:
        """Have Limnoria `write` the file anew, with each setting's help, unless that would lose an edit."""
        text = _text()
        if self._pending(config_file.readable(text)) or any(entry.fault for entry in config_file.entries(text)):
            self.save()
            return
        in_memory = lines_of(conf.supybot)
        write()
        self._known, self._saved = _values(_text()), in_memory

    def apply(self) -> str:
        """Apply all edits and say which. Raise `SetupError`, and apply none, if one is wrong."""
        entries, edits = self.checked()
        applied, unknown = [], []
        for key, entry in edits.items():
            registry._cache[entry.name] = entry.value  # A plugin that is loaded later finds it there.
            node = node_named(entry.name)
            if node is None:
                unknown.append(entry.name)
            else:
                node.set(entry.value)
                self._known[key] = entry.value
                self._saved[key] = _line(node)
                applied.append(entry.name)
        owner_limits.withdraw_excess()
        deleted = [key for key in self._known if key not in entries]
        lists = {"Applied": applied, "No such setting now": unknown, "Deleted, which keeps the value": deleted}
        return " ".join(f"{title}: {_some(names)}." for title, names in lists.items() if names) or "Nothing was edited."

    def checked(self) -> tuple[dict[str, ConfigEntry], dict[str, ConfigEntry]]:
        """Return all of the file's entries, and the edited ones. Raise `SetupError` if one is wrong."""
        if not world.registryFilename:
            raise SetupError("This bot has no configuration file.")
        file = Path(world.registryFilename)
        entries = config_file.read(file)
        edits = self._pending(entries)
        for entry in edits.values():
            node = node_named(entry.name)
            try:
                if node is not None:
                    as_saved(node, entry.value)
            except (registry.InvalidRegistryValue, ValueError, TypeError) as error:
                raise config_file.refusal(file, entry, error, node) from None
        return entries, edits

    def _pending(self, entries: dict[str, ConfigEntry]) -> dict[str, ConfigEntry]:
        return {key: entry for key, entry in entries.items() if self._known.get(key) != entry.value}


def lines_of(group: Any) -> dict[str, str]:
    """Return the line that Limnoria would save for each value in a group, by its name in lower case."""
    lines = {}
    for name, node in group.getValues(getChildren=True):
        if hasattr(node, "value"):
            with suppress(Exception):  # Limnoria, too, saves the rest when another plugin's value can't be written.
                lines[name.lower()] = _line(node)
    return lines


def _line(node: Any) -> str:
    return f"{node._name}: {node.serialize()}"


def _text() -> str:
    try:
        return config_file.read_text(Path(world.registryFilename or ""))
    except OSError:
        return ""


def _values(text: str) -> dict[str, str]:
    return {key: entry.value for key, entry in config_file.readable(text).items()}


def node_named(name: str) -> Any:
    """Return the registry's value of that full name, or None if there is none."""
    node = conf.supybot
    try:
        root, *path = registry.split(name)
        for part in path:
            # A channel setting makes up an entry for any name that it is asked for.
            if not (node.__hasattr__(part) or part.startswith(":") or ircutils.isChannel(part)):
                return None
            node = node.get(part)
    except (AttributeError, UnicodeError, registry.InvalidRegistryName):
        return None
    return node if root.lower() == "supybot" and isinstance(node, registry.Value) else None


def as_saved(node: Any, text: str) -> str:
    """Return what would be saved if the value were set to that text, without setting it. A bad text raises."""
    twin = type(node)(node._default, node._help, setDefault=False)
    twin.value = node.value
    try:
        twin.set(text)
        twin()  # A list of servers is parsed only when it is read.
        return str(twin.serialize())
    finally:
        with suppress(registry.InvalidRegistryValue):
            twin.set(str(node))  # Setting some values, such as the proxy, acts on the whole process.


def _some(names: list[str]) -> str:
    shown = ", ".join(name.removeprefix("supybot.") for name in names[:10])
    return f"{shown} and {plural(len(names) - 10, 'other')}" if len(names) > 10 else shown
