"""Standard output and standard error that cannot hold the bot up.

Limnoria writes its log to standard output on the thread that serves IRC, so a reader that stops would stop the bot. It
has no setting for another stream, so the stream of its handler is replaced.
"""

import logging
import os
import select
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import TextIOBase

from chinwag.hosts.limnoria.patches.patching import replaced

WAIT_SECONDS = 1


class LossyStream(TextIOBase):
    """A text stream that drops what its reader won't take.

    A write to a full pipe or a paused terminal blocks until somebody reads. This stream waits once for a slow reader,
    and then drops text until there is room again. The log file still has every line.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._stalled = False

    def fileno(self) -> int:
        """Return the file descriptor that is written to."""
        return self._descriptor

    def write(self, text: str) -> int:
        """Write as much of the text as the reader takes, and report all of it as written."""
        data = text.encode(errors="backslashreplace")
        with suppress(OSError):  # The reader has gone.
            if self._stalled:
                data = b"\n[Some output was dropped, because nothing read it.]\n" + data
            while data and self._has_room():
                data = data[os.write(self._descriptor, data[: select.PIPE_BUF]) :]
        return len(text)

    def _has_room(self) -> bool:
        _, writable, _ = select.select([], [self._descriptor], [], 0 if self._stalled else WAIT_SECONDS)
        self._stalled = not writable
        return not self._stalled


@contextmanager
def never_blocking() -> Iterator[None]:
    """Replace both standard streams with a `LossyStream`, also in the handlers of Limnoria's log."""
    with ExitStack() as stack:
        for name in ("stdout", "stderr"):
            stream = getattr(sys, name)
            try:
                lossy = LossyStream(stream.fileno())
            except (OSError, ValueError):  # A Limnoria that runs as a daemon keeps its output in memory.
                continue
            stack.enter_context(replaced(sys, name, lossy))
            for handler in logging.getLogger("supybot").handlers:
                if isinstance(handler, logging.StreamHandler) and handler.stream is stream:
                    stack.enter_context(replaced(handler, "stream", lossy))
        yield
