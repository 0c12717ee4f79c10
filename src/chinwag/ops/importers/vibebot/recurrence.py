"""An RRULE of RFC 5545 as one of our rules, where that gives the same times."""

from dataclasses import replace
from datetime import UTC, datetime, time, tzinfo
from itertools import product

from chinwag.core.errors import ChinwagError
from chinwag.text.times.rule import Rule

_SECONDS = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600}
_DAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_KEYS = {"FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYSETPOS"}
_KEYS |= {f"BY{unit}" for unit in ("MONTH", "MONTHDAY", "DAY", "HOUR", "MINUTE", "SECOND")}
MOST_COUNTED = 1000


def every(seconds: int, due: datetime) -> str | None:
    return _checked(Rule("SECONDLY", seconds, _zone(due), due))


def from_rrule(text: str, due: datetime, position: int) -> str | None:
    """`due` is its next time, in its owner's zone, and `position` counts that time from 1. None if we have no rule."""
    try:
        parts = dict(part.split("=") for part in text.upper().removeprefix("RRULE:").strip("; ").split(";"))
        if parts.keys() - _KEYS:
            return None
        rule = _unending(parts, due)
        if "UNTIL" in parts:
            rule = replace(rule, until=_end(parts["UNTIL"], rule.zone))
        if "COUNT" in parts:
            if (count := int(parts["COUNT"]) - position) > MOST_COUNTED or not _checked(rule):
                return None
            last = due
            for _ in range(count):
                last = rule.following(last) or last
            rule = replace(rule, until=last)
        return _checked(rule)
    except (KeyError, ValueError, OverflowError):
        return None


def _unending(parts: dict[str, str], due: datetime) -> Rule:
    def numbers(key: str, lowest: int, highest: int) -> tuple[int, ...]:
        found = tuple(sorted({int(item) for item in parts[key].split(",")})) if key in parts else ()
        _require(all(lowest <= number <= highest for number in found))
        return found

    freq, interval = parts["FREQ"], int(parts.get("INTERVAL", 1))
    hours, minutes, seconds = numbers("BYHOUR", 0, 23), numbers("BYMINUTE", 0, 59), numbers("BYSECOND", 0, 59)
    months, monthdays = numbers("BYMONTH", 1, 12), numbers("BYMONTHDAY", -31, 31)
    days = tuple((int(day[:-2] or 0), _DAYS.index(day[-2:])) for day in parts.get("BYDAY", "").split(",") if day)
    _require(interval > 0 and 0 not in monthdays and len(seconds) < 2)
    if freq in _SECONDS:
        if not (hours or days or months or monthdays or "BYSETPOS" in parts) and len(minutes) <= (freq == "HOURLY"):
            return Rule("SECONDLY", interval * _SECONDS[freq], _zone(due), due)
        _require(freq == "HOURLY" and interval == 1)
        freq, hours = "DAILY", hours or tuple(range(24))
    clock = product(hours or [due.hour], minutes or [due.minute], seconds or [due.second])
    at = tuple(hour * 3600 + minute * 60 + second for hour, minute, second in clock)
    if "BYSETPOS" in parts:
        _require(freq == "MONTHLY" and len(days) == len(at) == 1 and not days[0][0] and not monthdays)
        days = tuple((nth, days[0][1]) for nth in numbers("BYSETPOS", -5, 5))
    if freq in ("DAILY", "WEEKLY"):
        _require(not monthdays and not any(nth for nth, _ in days))
        # Our weeks start on Monday, which matters only if some are skipped.
        _require(parts.get("WKST", "MO") == "MO" or interval == 1 or len(days) < 2)
        days = days or (((0, due.weekday()),) if freq == "WEEKLY" else ())
    elif not days and not monthdays:
        monthdays, months = (due.day,), months or ((due.month,) if freq == "YEARLY" else ())
    return Rule(freq, interval, _zone(due), due, at, days, monthdays, months)


def _end(text: str, zone: tzinfo) -> datetime:
    end = datetime.fromisoformat(text)
    end = end if "T" in text else datetime.combine(end, time(23, 59, 59))
    return end if end.tzinfo else end.replace(tzinfo=zone)


def _zone(due: datetime) -> tzinfo:
    return due.tzinfo or UTC


def _checked(rule: Rule) -> str | None:
    try:
        return str(Rule.parse(str(rule)))
    except ChinwagError:
        return None


def _require(holds: object) -> None:
    if not holds:
        raise ValueError
