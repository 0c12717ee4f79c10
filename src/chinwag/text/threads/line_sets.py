"""Sets of recent lines, as integers in which bit N stands for the line of age N. The new line's age is 0.

Each line needs dozens of such sets, and an operation on an integer costs far less than a call of numpy.
"""

# Spoken lines that an untangler holds. Older ones are forgotten.
REACH = 200
EVERY = (1 << REACH) - 1


def latest(lines: int) -> int:
    """Return the set that holds only the latest of the lines."""
    return lines & -lines


def latest_age(lines: int) -> int:
    """Return the age of the latest of the lines, or 0 if there are none."""
    return (lines & -lines).bit_length() - 1 if lines else 0


class LineIndex:
    """Maps each key, such as a nick or a word, to the earlier lines within reach that were entered under it."""

    def __init__(self) -> None:
        self._now = 0
        # The lines as they stood at the key's last entry, and when that was.
        self._entries: dict[str, tuple[int, int]] = {}

    def __getitem__(self, key: str) -> int:
        lines, then = self._entries.get(key, (0, self._now))
        return (lines << (self._now - then)) & EVERY

    def enter(self, *keys: str) -> None:
        """Enter the new line under these keys. It then becomes the line of age 1."""
        now = self._now
        for key in keys:
            if key:
                self._entries[key] = (self[key] | 1, now)
        self._now += 1
        if now % REACH == 0:
            self._entries = {key: entry for key, entry in self._entries.items() if entry[1] > now - REACH}
