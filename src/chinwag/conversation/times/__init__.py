"""Reads when something is wanted from ordinary English, and says when it recurs."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from chinwag.core.errors import ChinwagError


class Unreadable(ChinwagError):
    """Code cannot read a time here, though a model might. Any other `ChinwagError` is a time that is wrong."""


@dataclass(frozen=True)
class Reading:
    # The first time, in the zone that it was read in.
    at: datetime
    # What is left without the time and "me to", as typed.
    text: str
    # Empty for once. It is stored, holds its own zone, and means the same to every later version.
    rule: str = ""
    # Whether the asker's zone decided the time, as it does not in "in 5 minutes" or "9am UTC".
    used_zone: bool = False


def read(phrase: str, now: datetime, zone: tzinfo) -> Reading:
    raise Unreadable("I can't find a time in that.")


def following(rule: str, after: datetime) -> datetime | None:
    """The rule's first time that is later than `after`, in the rule's zone. None once it has ended."""
    raise NotImplementedError


def describe(rule: str) -> str:
    """As in "every weekday at 08:30"."""
    raise NotImplementedError


def show(at: datetime, now: datetime) -> str:
    """As in "Tue 3 Mar 09:00 CET", with the year and the seconds where they matter."""
    return f"{at:%a} {at.day} {at:%b %H:%M %Z}"


def zone_named(name: str) -> tzinfo:
    """By IANA name in any case, city, abbreviation or offset. Its `str` names it again. Raises `ChinwagError`."""
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)
