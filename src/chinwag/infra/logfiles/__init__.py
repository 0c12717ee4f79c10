"""Reads the channel logs that bots, clients and bouncers write.

Each line is read by its own shape and by the lines before it, never by a later one, so a log may mix formats.
"""

from chinwag.infra.logfiles.entry import LogEntry
from chinwag.infra.logfiles.files import read_log

__all__ = ["LogEntry", "read_log"]
