"""Opens a log file, plain or gzipped, and refuses one that is no log."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from chinwag.core.errors import ChinwagError
from chinwag.infra.logfiles.dates import named_day
from chinwag.infra.logfiles.entry import LogEntry
from chinwag.infra.logfiles.lines import LogParser

LONGEST_LINE = 65_536
GZIP_MAGIC = b"\x1f\x8b"
GZIP_FAULTS = (EOFError, gzip.BadGzipFile, zlib.error)
_MOST_STRAY_NULS = 3


def read_log(path: Path) -> Iterator[LogEntry]:
    """Yield an entry for each line of the file, in order. A fault is raised when the reading comes to it."""
    reader, spoken, blank = LogParser(named_day(path) or 0), False, True
    for number, line in enumerate(_lines(path), 1):
        if not spoken:
            check_form(path, number, line)
        if len(line) > LONGEST_LINE and len(line.rstrip("\r\n")) > LONGEST_LINE:
            raise ChinwagError(f"{path}: line {number} is longer than the limit of {LONGEST_LINE:,} characters.")
        entry = reader.read(number, line)
        if not spoken:
            spoken, blank = bool(entry.nick), blank and line.isspace()
        yield entry
    if not spoken and not blank:
        raise ChinwagError(
            f"Nobody says anything in {path}. I read the logs of Limnoria, irssi, WeeChat and ZNC, "
            "and lines like `[12:34] <nick> text`."
        )


def check_form(path: Path, number: int, line: str) -> None:
    """Raise `ChinwagError` if a line at the file's start shows binary data, or lines that end in CR alone."""
    # A crash can leave a run of NULs before a line, which is no sign of a binary file.
    if line.lstrip("\0").count("\0") > _MOST_STRAY_NULS:
        raise ChinwagError(f"{path} is not a log in UTF-8 or gzip: line {number} holds binary data.")
    if number == 1 and not line.endswith("\n") and line.count("\r") > 1:
        raise ChinwagError(f"The lines of {path} end in CR alone: convert them to LF or CRLF.")


def _lines(path: Path) -> Iterator[str]:
    if path.is_dir():
        raise ChinwagError(f"{path} is a folder: name a log file in it.")
    try:
        with path.open("rb") as file:
            data = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
            with io.TextIOWrapper(data, "utf-8-sig", errors="replace", newline="\n") as text:
                while line := text.readline(LONGEST_LINE + len("\r\n")):
                    yield line
    except GZIP_FAULTS:
        raise ChinwagError(f"{path} is a truncated or damaged gzip file.") from None
    except OSError as error:
        raise ChinwagError(f"I can't read {path}: {error.strerror}.") from None
