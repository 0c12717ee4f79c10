"""Outside edits to the configuration file: kept when Limnoria saves over them, and applied all or not at all.

An edit is an entry that differs from what the bot last read or wrote, so applying them undoes nothing that was set on
IRC since. Limnoria's own reload would, and it also logs users out and meets a bad value only when that is next read.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from supybot import conf, registry, utils, world

from chinwag.core.errors import SetupError
from chinwag.core.logs import log
from chinwag.core.text import plural
from chinwag.host.configure import unescape, unseen


class Entry(NamedTuple):
    name: str
    value: str
    # As in the file, where it may take several lines.
    written: str


class Edits:
    """On Limnoria's thread."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._note_file()
        # Edits that were waiting when our plugins were last reloaded.
        for key, value in vars(world).pop("chinwag_edits", {}).items():
            if self._known.get(key) == value:
                del self._known[key]

    @contextmanager
    def kept(self) -> Iterator["Edits"]:
        stock_open, stock_close = registry.open_registry, registry.close

        def open_registry(filename: Any, *more: Any, **options: Any) -> None:
            stock_open(filename, *more, **options)
            if filename == world.registryFilename:
                self._set_edited()
                self._note_file()

        def close(group: Any, filename: Any, *more: Any, **options: Any) -> None:
            if filename != world.registryFilename:
                stock_close(group, filename, *more, **options)
                return
            try:
                edits = self._pending(_read()) if Path(filename).exists() else {}
            except SetupError as error:
                log.warning("%s It is left as it is, and the settings are saved as %s.unsaved.", str(error), filename)
                stock_close(group, f"{filename}.unsaved", *more, **options)
                return
            stock_close(group, filename, *more, **options)
            self._note_file()
            if edits:
                _write_back(edits)

        registry.open_registry, registry.close = open_registry, close
        try:
            yield self
        finally:
            if not world.dying:  # A stock Limnoria saves once more after its plugins have died.
                registry.open_registry, registry.close = stock_open, stock_close
                with suppress(SetupError):
                    world.chinwag_edits = {key: entry.value for key, entry in self._pending(_read()).items()}

    def apply(self) -> str:
        entries, edits = self.checked()
        applied, unknown = [], []
        for key, entry in edits.items():
            registry._cache[entry.name] = entry.value  # A plugin that is loaded later finds it there.
            if (node := _node(entry.name)) is None:
                unknown.append(entry.name)
            else:
                node.set(entry.value)
                self._known[key] = entry.value
                applied.append(entry.name)
        deleted = [key for key in self._known if key not in entries]
        lists = {"Applied": applied, "No such setting now": unknown, "Deleted, which keeps the value": deleted}
        return " ".join(f"{title}: {_some(names)}." for title, names in lists.items() if names) or "Nothing was edited."

    def checked(self) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """All of the file's entries, and the edited ones."""
        edits = self._pending(entries := _read())
        for entry in edits.values():
            if (node := _node(entry.name)) is not None:
                _try(node, entry)
        return entries, edits

    def _pending(self, entries: dict[str, Entry]) -> dict[str, Entry]:
        return {key: entry for key, entry in entries.items() if self._known.get(key) != entry.value}

    def _set_edited(self) -> None:
        """Left to be read when it is next asked for, a network's new value would be overwritten by the global one."""
        with suppress(SetupError):
            for entry in self._pending(_read()).values():
                if (node := _node(entry.name)) is not None:
                    with suppress(registry.InvalidRegistryValue, ValueError):
                        node.set(entry.value)

    def _note_file(self) -> None:
        with suppress(SetupError):
            self._known = {key: entry.value for key, entry in _read().items()}


def _read() -> dict[str, Entry]:
    if not world.registryFilename:
        raise SetupError("This bot has no configuration file.")
    file = Path(world.registryFilename)
    try:
        return {entry.name.lower(): entry for entry in _entries(file.read_text("utf-8"))}
    except UnicodeError:
        raise SetupError(f"Can't read {file.name}: it is not UTF-8 text.") from None
    except (OSError, ValueError) as error:
        raise SetupError(f"Can't read {file.name}: {error}.") from None


def _entries(text: str) -> Iterator[Entry]:
    """By Limnoria's grammar, so that what passes here will also start a bot."""
    if text.startswith("\ufeff"):
        raise ValueError("Limnoria can't start from a file with a byte order mark")
    joined, written = "", ""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        written += f"{line}\n"
        if (len(line) - len(line.rstrip("\\"))) % 2:
            joined += line[:-1]
            continue
        try:
            name, value = re.split(r"(?<!\\): ", joined + line, maxsplit=1)
            yield Entry(name.strip(), unescape(value)[0], written)
        except ValueError:  # The line may hold a secret, so it isn't quoted.
            raise ValueError(f"line {number} must be 'name: value', with the space, and whole escapes") from None
        joined, written = "", ""
    if written:
        raise ValueError("it ends in the middle of a value")


def _write_back(edits: dict[str, Entry]) -> None:
    text, saved = Path(world.registryFilename).read_text("utf-8"), _read()
    for key, entry in edits.items():
        old = f"\n{saved[key].written}" if key in saved else ""
        text = text.replace(old, f"\n{entry.written}") if old and old in text else text + entry.written
    with utils.file.AtomicFile(world.registryFilename, makeBackupIfSmaller=False) as file:
        file.write(text)


def _node(name: str) -> Any:
    node = conf.supybot
    try:
        root, *path = registry.split(name)
        for part in path:
            node = node.get(part)
    except (AttributeError, ValueError, registry.RegistryException):
        return None
    return node if root.lower() == "supybot" and isinstance(node, registry.Value) else None


def _try(node: Any, entry: Entry) -> None:
    twin = type(node)(node._default, node._help, setDefault=False)
    twin.value = node()
    try:
        twin.set(entry.value)
    except (registry.InvalidRegistryValue, ValueError) as error:
        # Limnoria's own errors may quote the value.
        cause = "the value is not valid." if node._private and not hasattr(node, "values_so_far") else error
        raise SetupError(f"{entry.name}: {cause}{unseen(entry.value)}") from None
    with suppress(registry.InvalidRegistryValue):
        twin.set(str(node))  # Setting some values, such as the proxy, acts on the whole process.


def _some(names: list[str]) -> str:
    shown = ", ".join(name.removeprefix("supybot.") for name in names[:10])
    return f"{shown} and {plural(len(names) - 10, 'other')}" if len(names) > 10 else shown
