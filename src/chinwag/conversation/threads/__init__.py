"""Untangles a channel into its conversations, a line at a time."""

from collections import deque

# Lines that an untangler holds. Older ones are forgotten.
REACH = 200


class Untangler:
    """One channel. Lines are numbered from 0 in the order in which they are added."""

    def __init__(self) -> None:
        self._count = 0
        self._spoken: deque[int] = deque(maxlen=REACH)

    def add(self, at: float, nick: str, text: str, action: bool = False, parent: int | None = None) -> tuple[int, int]:
        """Returns the line's number and that of the line it answers: its own, if it starts a thread.

        A system line has no nick. A `parent` that is known, as from a reply tag, wins.
        """
        number, self._count = self._count, self._count + 1
        if parent is None:
            parent = self._spoken[-1] if nick and self._spoken else number
        if nick:
            self._spoken.append(number)
        return number, parent

    def related(self, number: int) -> list[int]:
        """The earlier spoken lines within reach, those most likely to be of that line's conversation first."""
        return [other for other in reversed(self._spoken) if other < number]
