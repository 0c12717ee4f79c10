"""What day it is in a log whose lines give only the time."""

import re
from datetime import date
from functools import lru_cache
from pathlib import PurePath

DAY = 86400
EPOCH = date(1970, 1, 1)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Any other is a damaged stamp, and date arithmetic on it could overflow.
_YEARS = range(1900, 3000)
# A step back this small is the end of summer time or a corrected clock, not a new day.
_LONGEST_SLIP = 3600
_IN_A_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?!\d)")


@lru_cache(256)
def midnight(year: str, month: str, day: str) -> int | None:
    """Return a day's start in seconds since the epoch, or None if there is no such day.

    The month is a number or an English name.
    """
    if int(year) not in _YEARS:
        return None
    try:
        number = int(month) if month.isdigit() else MONTHS.index(month[:3].lower()) + 1
        return (date(int(year), number, int(day)) - EPOCH).days * DAY
    except ValueError:
        return None


def named_day(path: PurePath) -> int | None:
    """Return the midnight of the date in a file's name, or in folders such as `2024/03/09/`, if there is one."""
    folders = [part for part in path.parts[-4:-1] if part.isdigit()]
    for name in (path.name, "/".join([*folders, path.name])):
        for year, _, month, day in reversed(_IN_A_NAME.findall(name)):
            found = midnight(year, month, day)
            if found is not None:
                return found
    return None


class Calendar:
    """Follows a log's clock. Only a line that gives its date can turn it back."""

    def __init__(self, start: int) -> None:
        self.now = self._base = start
        self._may_be_twelve_hour = True

    def set(self, day: int, seconds: int) -> None:
        """Move to a stated time: `seconds` after the midnight `day`."""
        self._base, self.now = day, day + seconds
        self._may_be_twelve_hour = False

    def advance(self, seconds: int, may_be_twelve_hour: bool) -> None:
        """Move on to a time of day that came with no date.

        One that lies well before `now` starts the next day, or the next half day while the log may have a 12-hour
        clock.
        """
        if self._may_be_twelve_hour and (seconds >= 13 * 3600 or not may_be_twelve_hour):
            self._may_be_twelve_hour = False
            self._base += self._base % DAY
        while self._base + seconds < self.now - _LONGEST_SLIP:
            self._base += DAY // 2 if self._may_be_twelve_hour else DAY
        self.now = max(self.now, self._base + seconds)
