"""Writes our log, and libraries' warnings, through Limnoria's handlers a moment late, so that no reply waits."""

import logging
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from queue import SimpleQueue

from chinwag.core.logs import unquoted

# Seconds. An error is written at once, after all that came before it.
LINGER = 0.05


def report_failure(_record: logging.LogRecord) -> None:
    """In the place of `handleError`, which would print the error that is being logged too, with no redaction."""
    if error := sys.exception():
        with suppress(OSError):
            print(f"Can't write the log: {unquoted(error)}", file=sys.stderr)


class LogWriter(logging.Handler):
    """It skips the handlers' levels, so `logLevel` alone decides what of ours is written."""

    def __init__(self) -> None:
        super().__init__()
        self._held: deque[logging.LogRecord] = deque()
        # Unlike an event, it may be rung from a destructor, which is where asyncio logs from.
        self._bell: SimpleQueue[bool] = SimpleQueue()
        threading.Thread(target=self._write_behind, name="chinwag-log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if not record.name.startswith("supybot"):
            record.msg, record.args = record.getMessage(), ()
            self._held.append(record)
            if record.levelno >= logging.ERROR:
                self.flush()
            elif len(self._held) == 1:
                self._bell.put(True)

    def keep_order(self, record: logging.LogRecord) -> bool:
        """A filter for Limnoria's handlers, so that its own lines don't overtake ours."""
        if record.name.startswith("supybot"):
            self.flush()
        return True

    def flush(self) -> None:
        self.acquire()
        try:
            while self._held:
                record = self._held.popleft()
                for handler in logging.getLogger("supybot").handlers:
                    try:
                        handler.handle(record)
                    except Exception:  # Such as a file that can't be opened again.
                        report_failure(record)
        finally:
            self.release()

    def close(self) -> None:
        self.flush()
        self._bell.put(False)
        super().close()

    def _write_behind(self) -> None:
        while self._bell.get():
            time.sleep(LINGER)
            self.flush()
