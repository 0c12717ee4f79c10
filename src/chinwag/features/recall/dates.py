"""The days that a question names, in UTC: "on 3 May", "in June 2025", "yesterday", "two weeks ago"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

Span = tuple[float, float]
DAY = 86_400
# A log with no dates starts in 1970, and IRC began in 1988.
FIRST_DATED = datetime(1988, 1, 1, tzinfo=UTC).timestamp()
# A date without its year could be in any of so many.
_YEARS = 10

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "a few": 3, "a couple of": 2}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MONTH = f"(?P<month>{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS)}|sept)"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_UNIT = "(?P<unit>day|week|month|year)"


def _calendar(found: re.Match[str], today: datetime) -> list[Span]:
    year, name, day = (found.groupdict().get(part) for part in ("year", "month", "day"))
    month = 0
    if name:
        month = int(name) if name.isdecimal() else [each[:3] for each in _MONTHS].index(name[:3].lower()) + 1
    spans = []
    for each in [int(year)] if year else range(today.year - _YEARS, today.year + 1):
        with suppress(ValueError):  # There is no such day that year.
            start = datetime(each, month if name else 1, int(day or 1), tzinfo=UTC)
            end = start + timedelta(1) if day else (start + timedelta(31 if name else 366)).replace(day=1)
            spans.append((start.timestamp(), end.timestamp()))
    return spans


def _days_back(today: datetime, first: float, last: float) -> list[Span]:
    return [(today.timestamp() - first * DAY, today.timestamp() - (last - 1) * DAY)]


def _ago(found: re.Match[str], today: datetime) -> list[Span]:
    unit = _UNIT_DAYS[found["unit"].lower()]
    back = unit * (_COUNTS.get(found["count"].lower()) or int(found["count"]))
    return _days_back(today, back + unit // 2, back - unit // 2)


def _period(found: re.Match[str], today: datetime) -> list[Span]:
    unit = found["unit"].lower()
    into = {"day": 0, "week": today.weekday(), "month": today.day - 1, "year": today.timetuple().tm_yday - 1}[unit]
    if found["which"].lower() == "this":
        return _days_back(today, into, 0)
    return _days_back(today, into + _UNIT_DAYS[unit], into + 1)


def _weekday(found: re.Match[str], today: datetime) -> list[Span]:
    back = (today.weekday() - _WEEKDAYS.index(found[1].lower())) % 7 or 7
    return _days_back(today, back, back)


_FORMS: tuple[tuple[str, Callable[[re.Match[str], datetime], list[Span]]], ...] = (
    (rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)", _calendar),
    (rf"{_DAY} ?(?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH}\.? {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    # Alone, "may" and "march" are verbs.
    (rf"(?:in|of|during|last|this|since|early|late|mid)[ -]{_MONTH}", _calendar),
    (rf"(?:in|of|during) {_YEAR}", _calendar),
    (r"yesterday|last night", lambda _, today: _days_back(today, 1, 1)),
    (r"today|tonight|this (?:morning|afternoon|evening)", lambda _, today: _days_back(today, 0, 0)),
    (rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) {_UNIT}s? ago", _ago),
    (rf"(?P<which>last|this) {_UNIT}", _period),
    (rf"(?:on|last) ({'|'.join(_WEEKDAYS)})", _weekday),
)


def named_days(text: str, now: float) -> tuple[list[Span], str]:
    """The spans, and the text without the words that named them."""
    today = datetime.fromtimestamp(now - now % DAY, UTC)
    for form, read in _FORMS:
        if (found := re.search(rf"\b(?:{form})\b", text, re.IGNORECASE | re.ASCII)) and (spans := read(found, today)):
            return spans, text[: found.start()] + text[found.end() :]
    return [], text
