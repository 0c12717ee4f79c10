"""A schedule, and how it is read from the JSON of When's `schedules:get`.

A row that cannot be placed in time is skipped, since one person's row must not hide everybody else. A fault in
what applies to everybody, such as the date limits, is a `ValueError`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from typing import Any
from zoneinfo import ZoneInfo

from chinwag.core.text import one_line

LONGEST_NAME = 60
LONGEST_TITLE = 200
# When sends no more stored selections than this, and doesn't say that it left any out.
MOST_SELECTIONS = 5000
_CAN_DO = {"can-do": True, "maybe": False, "cant-do": False}
_TIME = re.compile(r"[0-9]{2}:[0-9]{2}")
_WEEKDAY = re.compile("[0-6]")


@dataclass(frozen=True, slots=True)
class Slot:
    """A cell of the grid, on the wall clock of `zone`."""

    # A date, or a day of every week from 0 for Sunday.
    day: date | int
    start: time
    zone: ZoneInfo


@dataclass(frozen=True, slots=True)
class Selection:
    slot: Slot
    can_do: bool
    exception: bool


@dataclass(frozen=True)
class Participant:
    name: str
    selections: tuple[Selection, ...]


@dataclass(frozen=True)
class Schedule:
    title: str
    # The creator's, in which the first and last days are counted.
    zone: ZoneInfo
    first_day: date | None
    last_day: date | None
    disallowed: tuple[Slot, ...]
    # Without those who are blocked.
    participants: tuple[Participant, ...]
    may_be_cut: bool = False


def read_schedule(value: Any) -> Schedule:
    match value:
        case {"type": "recurring" | "one-off" as kind, "profiles": list(profiles), "selections": list(rows)}:
            recurring, zone = kind == "recurring", _zone(value.get("creatorTimezone"))
        case _:
            raise ValueError("it lacks its type, profiles or selections")
    first_day = value.get("recurringStartDate" if recurring else "dateRangeStart")
    last_day = None if recurring else value.get("dateRangeEnd")
    blocked = {id for id in _list(value, "blockedProfileIds") if isinstance(id, str)}
    names = {id: name for id, name in _names(profiles) if id not in blocked}
    selections: dict[str, list[Selection]] = {}
    for row in rows:
        match row:
            case {"profileId": str(id), "state": str(state)} if id in names and state in _CAN_DO:
                with suppress(ValueError):
                    slot = _slot(row, _zone(row.get("timezone")), recurring)
                    selections.setdefault(id, []).append(Selection(slot, _CAN_DO[state], _is_exception(row)))
    disallowed = []
    for row in _list(value, "disallowedSlots"):
        if isinstance(row, dict):
            with suppress(ValueError):
                disallowed.append(_slot(row, zone, recurring))
    return Schedule(
        one_line(str(value.get("title") or ""), LONGEST_TITLE),
        zone,
        _date(first_day) if first_day else None,
        _date(last_day) if last_day else None,
        tuple(disallowed),
        tuple(Participant(names[id], tuple(theirs)) for id, theirs in selections.items()),
        may_be_cut=len(rows) >= MOST_SELECTIONS,
    )


def _list(value: dict[str, Any], key: str) -> list[Any]:
    items = value.get(key) or []
    if not isinstance(items, list):
        raise ValueError(f"its {key} is not a list")
    return items


def _names(profiles: list[Any]) -> Iterator[tuple[str, str]]:
    for profile in profiles:
        match profile:
            case {"_id": str(id), "displayName": str(name)}:
                yield id, one_line(name, LONGEST_NAME).rstrip() or "Unnamed"


def _is_exception(row: dict[str, Any]) -> bool:
    return row.get("isException") is True


def _slot(row: dict[str, Any], zone: ZoneInfo, recurring: bool) -> Slot:
    day: date | int
    if _is_exception(row):
        day = _date(row.get("exceptionDate"))
    else:
        day = int(_matching(_WEEKDAY, row.get("dayKey"))) if recurring else _date(row.get("dayKey"))
    return Slot(day, time.fromisoformat(_matching(_TIME, row.get("timeSlot"))), zone)


def _matching(pattern: re.Pattern[str], text: object) -> str:
    if not isinstance(text, str) or not pattern.fullmatch(text):
        raise ValueError("a slot is malformed")
    return text


def _date(text: Any) -> date:
    try:
        return date.fromisoformat(text)
    except (TypeError, ValueError):
        raise ValueError("a date is malformed") from None


def _zone(name: Any) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, OSError, TypeError, ValueError):
        raise ValueError("its time zone is unknown") from None
