"""Reads the channel logs that bots, clients and bouncers write."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from chinwag.logfiles.entry import Entry

__all__ = ["Entry", "read_log"]

_LINE = re.compile(r"(?:\[(\d\d):(\d\d)\]|(\d{4}-\S+)) +(?:<(.+?)>|\* (\S+)) ?(.*)")


def read_log(path: Path) -> Iterator[Entry]:
    """An entry for each line of the file, in order."""
    at = 0.0
    with path.open(encoding="utf-8", errors="replace", newline="\n") as file:
        for number, text in enumerate(file, 1):
            if not (line := _LINE.match(text := text.rstrip("\r\n"))):
                yield Entry(number, at, "", text)
                continue
            if line[3]:
                at = datetime.fromisoformat(line[3]).replace(tzinfo=UTC).timestamp()
            else:
                at += (int(line[1]) * 3600 + int(line[2]) * 60 - at) % 43200
            yield Entry(number, at, line[4] or line[5], line[6], bool(line[5]))
