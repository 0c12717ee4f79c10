"""Reads and updates the lines of Limnoria's configuration file. It does not import Limnoria.

Limnoria's own reader stops at the first bad line, miscounts the lines, and quotes the bad one, secret and all.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from chinwag.core.errors import SetupError

_NAME = re.compile(r"\s*(supybot(?:\.[\w-]+)+)")
# A line ends in an odd number of backslashes if the next one continues it.
_CONTINUED = re.compile(r"(?<!\\)(?:\\\\)*\\$")


class ConfigEntry(NamedTuple):
    """One `name: value` of the file, which may take several lines. One that can't be read has a `fault`."""

    name: str
    value: str
    # The numbers of its lines, counted from 1.
    lines: range
    fault: str = ""


def unescape(text: str | bytes) -> tuple[str, int]:
    """Decode a value's escapes, and leave its other letters as they are. The result has the form of a codec's."""
    escaped = text.encode("ascii", "backslashreplace") if isinstance(text, str) else text
    return escaped.decode("unicode_escape"), len(text)


def read_text(file: Path) -> str:
    """Return the file's text. Bytes that aren't UTF-8 are kept as surrogates."""
    return file.read_text("utf-8", "surrogateescape")


def read(file: Path) -> dict[str, ConfigEntry]:
    """Return the file's entries by their names in lower case. Raise `SetupError` if any line is wrong."""
    try:
        text = read_text(file)
    except OSError as error:
        raise SetupError(f"Can't read {file}: {error.strerror}.") from None
    if text.startswith("\ufeff"):
        raise SetupError(f"Can't read {file}: it starts with a byte order mark, so save it as UTF-8 without one.")
    not_utf8 = re.search("[\udc80-\udcff]", text)
    if not_utf8:
        number = text.count("\n", 0, not_utf8.start()) + 1
        raise SetupError(f"Can't read {file}: line {number} is not UTF-8 text.")
    for entry in entries(text):
        if entry.fault:
            raise SetupError(f"Can't read {file}: line {entry.lines.start}{entry.fault}.")
    return readable(text)


def refusal(file: Path, entry: ConfigEntry, error: Exception, node: Any) -> SetupError:
    """Return the error for an entry whose value the registry's `node` has refused."""
    # Limnoria's own errors may quote the value. Those of our settings never quote a private one.
    may_quote_a_secret = node is not None and node._private and not hasattr(node, "values_so_far")
    explains_nothing = isinstance(error, TypeError)  # Limnoria's ValidChannel fails while it words its refusal.
    cause = "the value is not valid." if may_quote_a_secret or explains_nothing else error
    unseen = " Its line ends in a space." if entry.value != entry.value.rstrip() else ""
    return SetupError(f"{entry.name} in {file}, line {entry.lines.start}: {cause}{unseen}")


def readable(text: str) -> dict[str, ConfigEntry]:
    """Return the entries that have no fault, by their names in lower case. Of two with one name, the later holds."""
    return {entry.name.lower(): entry for entry in entries(text) if not entry.fault}


def entries(text: str) -> Iterator[ConfigEntry]:
    """Split a file by Limnoria's grammar, so that what passes here will also start a bot."""
    joined, first = "", 0
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        first = first or number
        if line.endswith("\\") and _CONTINUED.search(line):
            joined += line[:-1]
            continue
        yield _entry(joined + line, range(first, number + 1))
        joined, first = "", 0
    if first:
        yield ConfigEntry("", "", range(first, len(lines) + 1), " ends in the middle of a value")


def _entry(text: str, lines: range) -> ConfigEntry:
    try:
        name, value = re.split(r"(?<!\\): ", text, maxsplit=1)
        return ConfigEntry(name.strip(), unescape(value)[0], lines)
    except ValueError:
        # The rest of the line may be a secret.
        start = _NAME.match(text)
        which = f", which starts with '{start[1][:80]}'," if start else ""
        return ConfigEntry("", "", lines, f"{which} must be 'name: value', with the space, and whole escapes")


def updated(text: str, changes: Mapping[str, str | None]) -> str:
    """Return the text with those entries replaced, added or, for None, removed. All other lines stay as they are.

    `changes` has the whole new line for each name in lower case.
    """
    lines: list[str | None] = [*text.split("\n")]
    if not lines[-1]:
        lines.pop()
    end, unplaced = len(lines), dict(changes)
    for entry in reversed(list(entries(text))):
        first = entry.lines.start - 1
        if entry.fault and entry.lines.stop > end:  # It may be unfinished, and would then swallow what follows.
            end = first
        elif entry.name.lower() in changes:
            lines[first : first + len(entry.lines)] = [None] * len(entry.lines)
            lines[first] = unplaced.pop(entry.name.lower(), None)
    lines[end:end] = unplaced.values()
    return "".join(f"{line}\n" for line in lines if line is not None)
