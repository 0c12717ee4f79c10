"""Limnoria's files of users, channels and ignores, saved and reloaded by the rules that `edits.py` describes.

The unit here is a record: one user, one channel or one ignore. Limnoria itself saves over edits, and after a bad line
it goes on with part of the file, which it then saves.
"""

import re
import time
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

from supybot import ircdb, unpreserve, utils

from chinwag.core.errors import SetupError
from chinwag.hosts.limnoria.config.config_file import read_text

# A line that is not indented, with the indented and empty lines that follow it.
_RECORD = re.compile(r"^\S.*\n(?:[ \t].*\n|\n)*", re.MULTILINE)


class AccessFile:
    """One of `ircdb.users`, `ircdb.channels` and `ircdb.ignores`, with its file."""

    def __init__(self, store: Any) -> None:
        self.store = store
        self._file = Path(store.filename)
        self._known, self._saved = self._in_file(), self.in_memory()

    def has_changes(self) -> bool:
        """Tell whether a record has changed since the last save."""
        return self.in_memory() != self._saved

    def save(self) -> None:
        """Write the records in memory, but for those that were only edited. It may raise `OSError`."""
        in_memory = self.in_memory()
        in_file = self._in_file() if self._file.exists() else self._known
        merged, known = {}, {}
        for key in in_memory | in_file | self._known:
            edited = in_file.get(key) != self._known.get(key)
            changed = in_memory.get(key) != self._saved.get(key)
            if edited and not changed:
                merged[key], known[key] = in_file.get(key), self._known.get(key)
            else:
                merged[key] = known[key] = in_memory.get(key)
        with utils.file.AtomicFile(str(self._file), "wb") as draft:
            draft.write("".join(filter(None, merged.values())).encode("utf-8", "surrogateescape"))
        self._known, self._saved = {key: record for key, record in known.items() if record}, in_memory

    def is_edited(self) -> bool:
        """Tell whether the file differs from what the bot last read or wrote."""
        return self._file.exists() and self._in_file() != self._known

    def reload(self) -> None:
        """Read the file in. For the users, this ends all logins by password."""
        self._known = self._in_file()
        self.store.reload()
        self._saved = self.in_memory()

    def check(self) -> None:
        """Raise `SetupError` if Limnoria could not read all of the file."""
        number = 0

        def lines() -> Iterator[str]:
            nonlocal number
            for line in self._file.read_bytes().splitlines():
                number += 1
                yield line.decode()

        try:
            self._parse(lines())
        except OSError as error:
            raise SetupError(f"Can't read {self._file}: {error.strerror}.") from None
        except Exception:  # Limnoria's readers raise all kinds, and may quote a password's hash.
            raise SetupError(f"Can't read {self._file}: line {number} is not as Limnoria writes it.") from None

    def _parse(self, lines: Iterator[str]) -> None:
        scratch = type(self.store)()
        if self.store is ircdb.ignores:
            for line in utils.file.nonCommentNonEmptyLines(lines):
                words = line.split()
                expiry = int(float(words[1])) if len(words) > 1 else 0
                scratch.add(words[0], expiry)
            return
        scratch.noFlush = True
        creator = ircdb.IrcUserCreator if self.store is ircdb.users else ircdb.IrcChannelCreator
        # The readers keep an unfinished record in their classes.
        ircdb.IrcUserCreator.u = ircdb.IrcChannelCreator.name = None
        unpreserve.Reader(creator, scratch).read(lines)

    def _in_file(self) -> dict[str, str]:
        return self._records(read_text(self._file) if self._file.exists() else "")

    def in_memory(self) -> dict[str, str]:
        """Return the records as Limnoria would save them."""
        text = StringIO()
        if self.store is ircdb.ignores:
            for hostmask, expiry in list(self.store.hostmasks.items()):
                if not expiry or time.time() < expiry:
                    text.write(f"{hostmask} {expiry}\n")
        else:
            kind = "user" if self.store is ircdb.users else "channel"
            untouched_channel = _preserved(ircdb.IrcChannel())
            for name, record in sorted(self.store.items()):
                # Limnoria makes a record for any channel that anybody names in a command, which is no change to save.
                body = _preserved(record)
                if body != untouched_channel:
                    text.write(f"{kind} {name}\n{body}")
        return self._records(text.getvalue())

    def _records(self, text: str) -> dict[str, str]:
        """Return the records by their first lines."""
        end = "\n" if self.store is ircdb.ignores else "\n\n"
        return {record.partition("\n")[0]: record.rstrip("\n") + end for record in _RECORD.findall(text + "\n")}


def _preserved(record: Any) -> str:
    text = StringIO()
    record.preserve(text, indent="  ")
    return text.getvalue()


def all_files() -> list[AccessFile]:
    """Return the files of users, channels and ignores."""
    return [AccessFile(store) for store in (ircdb.users, ircdb.channels, ircdb.ignores) if store.filename]
