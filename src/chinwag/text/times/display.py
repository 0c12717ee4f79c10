"""Times and rules in words."""

from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise

from chinwag.text.times.rule import Rule, clock_text

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}


def show(at: datetime, now: datetime) -> str:
    """Format a time as "Tue 3 Mar 09:00 CET", with the year and the seconds where they matter."""
    day, time, zone = f"{at:%a} {at.day} {at:%b}", f"{at:%H:%M}", at.tzname() or ""
    if at.year != now.astimezone(at.tzinfo).year:
        day += f" {at.year}"
    is_near = abs(at.timestamp() - now.timestamp()) < 600
    if at.second and is_near:
        time += f":{at:%S}"
    if zone.startswith(("+", "-")):
        zone = f"UTC{zone}"
    return f"{day} {time} {zone}"


def describe(rule: str) -> str:
    """Put a stored rule into words, such as "every weekday at 08:30"."""
    parsed = Rule.parse(rule)
    if parsed.freq == "SECONDLY":
        words = _interval(parsed.interval)
    else:
        days, times = _days(parsed), _times(parsed.at)
        words = f"{days} {times}"
    if parsed.until:
        end = parsed.until.astimezone(parsed.zone)
        words += f" until {end.day} {end:%b %Y}"
        if parsed.freq == "SECONDLY" or len(parsed.at) > 1:
            words += f" {end:%H:%M}"
    return words


def _every(count: int, unit: str) -> str:
    if count == 1:
        return f"every {unit}"
    return f"every {count} {unit}s"


def _interval(seconds: int) -> str:
    size, unit = next(pair for pair in ((3600, "hour"), (60, "minute"), (1, "second")) if seconds % pair[0] == 0)
    return _every(seconds // size, unit)


def _listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def _nth(n: int) -> str:
    if n < 0:
        return "last" if n == -1 else f"{_nth(-n)} last"
    if 10 < n < 14:
        return f"{n}th"
    return str(n) + {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")


def _days(rule: Rule) -> str:
    every = _every(rule.interval, _UNITS[rule.freq])
    names = [f"the {_nth(nth)} {DAY_NAMES[day]}" if nth else DAY_NAMES[day] for nth, day in rule.weekdays]
    if names == list(DAY_NAMES[:5]):
        names = ["weekday" if every == "every week" else "weekdays"]
    names += [f"the {_nth(day)} day" if day < 0 else f"the {_nth(day)}" for day in rule.monthdays]
    if every == "every week":
        words = f"every {_listed(names)}"
    elif names:
        words = f"{every} on {_listed(names)}"
    else:
        words = every
    if rule.months:
        words += f" of {_listed(_MONTHS[month - 1] for month in rule.months)}"
    return words


def _times(at: tuple[int, ...]) -> str:
    steps = {later - earlier for earlier, later in pairwise(at)}
    if len(at) > 3 and len(steps) == 1:
        return f"from {clock_text(at[0])} to {clock_text(at[-1])}, {_interval(steps.pop())}"
    return f"at {_listed(map(clock_text, at))}"
