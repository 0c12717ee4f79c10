"""Tells which lines are one paste. IRC sends a paste as separate lines, each soon after the last.

A question opens a paste, and its sender's lines join it until they pause. Once the bot has answered the question, a
single plain line may just as well be a remark to the room, which must not reach a model. So it joins only when a
second one follows it in time. The same holds after a follow-up, which did not name the bot.
"""

import threading
from dataclasses import dataclass

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line

# A longer pause between two lines ends a paste.
PAUSE_SECONDS = 2.5
# The most of a paste that a model is given.
MOST_LINES, MOST_CHARACTERS = 60, 6000


def is_indented(text: str) -> bool:
    """Return whether a line is indented as code is. A single space may be a slip."""
    return text.startswith(("  ", "\t", " \t"))


def announces_more(text: str) -> bool:
    """Return whether a question ends in a colon or opens a code fence, and so is not yet whole."""
    return text.rstrip().endswith((":", "：")) or text.count("```") == 1


def with_gap_marked(text: str, most: int) -> str:
    """Shorten text to `most` characters. One of several lines loses its middle, since an error is often at the end."""
    if len(text) <= most or "\n" not in text:
        return text[:most]
    gap = "\n[part of this paste is left out]\n"
    half = (most - len(gap)) // 2
    return text[:half] + gap + text[-half:]


@dataclass(slots=True)
class _Open:
    # When the question came, and the latest line.
    asked: float
    last: float
    # The question has had its answer, or was a follow-up, so the next line may be a remark to the room.
    wary: bool = False
    # It is known to be a paste.
    confirmed: bool = False
    # A line that came after the answer, and joins only if another follows.
    doubtful: Line | None = None


class Pastes:
    """The pastes that may still go on. The host's thread adds lines, and the engine's tells of answers."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: BoundedDict[tuple[str, str, str], _Open] = BoundedDict(10_000)
        self._last_overheard: BoundedDict[tuple[str, str, str], float] = BoundedDict(10_000)

    def open(self, question: Line) -> None:
        """Let the sender's next lines join this question."""
        with self._lock:
            self._open[question.conversation_key] = _Open(question.at, question.at, wary=question.follow_up)

    def close(self, line: Line) -> None:
        """End the sender's paste, if they have one."""
        with self._lock:
            self._open.pop(line.conversation_key, None)

    def close_all(self) -> None:
        """End every paste, as a pause would."""
        with self._lock:
            self._open.clear()
            self._last_overheard.clear()

    def note_answer(self, question: Line) -> None:
        """Record that the bot has dealt with this question."""
        with self._lock:
            paste = self._open.get(question.conversation_key)
            if paste and paste.asked == question.at:
                paste.wary = True

    def is_in_doubt(self, line: Line) -> bool:
        """Return whether the line comes in time for a paste, but may be a remark to the room."""
        with self._lock:
            paste = self._going_on(line)
            return paste is not None and paste.wary and not paste.confirmed

    def add(self, line: Line, for_the_bot: bool) -> list[Line]:
        """Return the lines that join the sender's question now. `for_the_bot` lines would reach a model anyway."""
        with self._lock:
            paste = self._going_on(line)
            if not paste:
                return []
            paste.last = line.at
            self._open[line.conversation_key] = paste
            if not paste.wary or paste.doubtful or line.place.private or is_indented(line.text):
                paste.confirmed = True
            if not (paste.confirmed or for_the_bot):
                paste.doubtful = line
                return []
            joining = [paste.doubtful, line] if paste.doubtful else [line]
            paste.doubtful = None
            return joining

    def continues_overheard(self, line: Line) -> bool:
        """Record an overheard line, and return whether it is of one paste with its sender's last."""
        with self._lock:
            self._last_overheard.drop_oldest_while(lambda at: _paused(at, line))
            last = self._last_overheard.get(line.conversation_key)
            self._last_overheard[line.conversation_key] = line.at
            return last is not None and not _paused(last, line)

    def _going_on(self, line: Line) -> _Open | None:
        self._open.drop_oldest_while(lambda paste: _paused(paste.last, line))
        paste = self._open.get(line.conversation_key)
        if paste and not _paused(paste.last, line):
            return paste
        return None


def _paused(since: float, line: Line) -> bool:
    return abs(line.at - since) > PAUSE_SECONDS
