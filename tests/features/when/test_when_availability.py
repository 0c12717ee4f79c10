"""The calculation, from When's JSON to the words that a channel reads."""

from datetime import UTC, date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chinwag.features.when.availability import hours_and_minutes, runs
from chinwag.features.when.client import read_link
from chinwag.features.when.intervals import joined, without
from chinwag.features.when.schedule import read_schedule

BERLIN, WEDNESDAY = "Europe/Berlin", "2027-01-13"
SITE, ID = "https://when.example", "k57" + "a" * 29


def clock(minutes):
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def cells(who, day, first, last=None, zone="UTC", state="can-do", on=None):
    """A row for each half hour. With `on`, they are exceptions on that date."""
    start, end = (int(text[:2]) * 60 + int(text[3:]) for text in (first, last or first))
    extra = {"isException": True, "exceptionDate": on} if on else {}
    return [
        {"profileId": who, "dayKey": day, "timeSlot": clock(minute), "timezone": zone, "state": state, **extra}
        for minute in range(start, end + 1, 30)
    ]


def schedule(rows, **fields):
    people = dict.fromkeys(row["profileId"] for row in rows)
    profiles = [{"_id": who, "displayName": who, "timezone": "Pacific/Fiji"} for who in people]
    return {"type": "recurring", "creatorTimezone": "UTC", "profiles": profiles, "selections": rows, **fields}


def listed(value, now=f"{WEDNESDAY} 18:42", hours=1.7):
    moment = datetime.fromisoformat(now).replace(tzinfo=UTC).timestamp()
    return ", ".join(map(str, runs(read_schedule(value), moment, hours)))


ADA = cells("Ada", "3", "18:00", "20:30")
ALWAYS = [row for day in "0123456" for row in cells("Ada", day, "00:00", "23:30")]


def test_each_row_is_on_its_own_clock_and_maybe_does_not_count():
    rows = ADA + cells("Ben", "4", "05:00", "06:30", "Asia/Tokyo") + cells("Cy", "3", "18:30", "19:00", state="maybe")
    assert listed(schedule(rows)) == "Ada (for 2h18m), Ben (in 1h18m for 2h0m)"


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("2027-01-13 18:42", "Ada (for 0h18m)"),
        ("2027-01-13 19:05", "Ada (in 0h25m for 1h30m)"),
        ("2027-01-20 18:42", "Ada (for 2h18m)"),
    ],
)
def test_an_exception_in_another_zone_breaks_the_run_on_its_date_only(now, expected):
    rows = ADA + cells("Ada", "3", "20:00", zone=BERLIN, state="cant-do", on=WEDNESDAY)
    assert listed(schedule(rows), now) == expected


def test_a_one_off_respects_its_last_day_its_disallowed_slots_and_blocks():
    value = schedule(
        cells("Ada", WEDNESDAY, "21:00", "23:30") + cells("Ben", WEDNESDAY, "21:00", "23:30"),
        type="one-off",
        creatorTimezone=BERLIN,
        dateRangeEnd=WEDNESDAY,
        disallowedSlots=[{"dayKey": WEDNESDAY, "timeSlot": "22:00"}],
        blockedProfileIds=["Ben"],
    )
    assert listed(value, "2027-01-13 21:10") == "Ada (in 0h20m for 1h30m)"


@pytest.mark.parametrize(
    ("now", "lasts"), [("2027-03-20 23:30", "3h0m"), ("2027-03-27 23:30", "2h0m"), ("2027-10-30 22:30", "4h0m")]
)
def test_durations_are_elapsed_time_when_the_clocks_change(now, lasts):
    assert listed(schedule(cells("Ada", "0", "01:00", "03:30", BERLIN)), now) == f"Ada (in 0h30m for {lasts})"


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (ADA, "for 2h18m"),
        (cells("Ada", "3", "19:15", state="maybe"), "for 0h33m"),
        (cells("Ada", "3", "21:00", on=WEDNESDAY), "for 2h48m"),
        (cells("Ada", "3", "19:00", state="cant-do") + cells("Ada", "5", "19:00", on=WEDNESDAY), "for 2h18m"),
        (
            cells("Ada", "3", "19:00", on=WEDNESDAY) + cells("Ada", "3", "19:00", state="maybe", on=WEDNESDAY),
            "for 0h18m",
        ),
        ([row | {"_id": "virtual_l1_3_21:00"} for row in cells("Ada", "3", "21:00")], "for 2h48m"),
    ],
)
def test_overlapping_rows(extra, expected):
    assert listed(schedule(ADA + extra)) == f"Ada ({expected})"


@pytest.mark.parametrize(
    ("now", "hours", "expected"),
    [
        ("16:18:00", 1.7, "Ada (in 1h42m for 3h0m)"),
        ("16:17:59", 1.7, ""),
        ("13:54:00", 4.1, "Ada (in 4h6m for 3h0m)"),
        ("18:00:00", 0, "Ada (for 3h0m)"),
        ("17:59:59", 0, ""),
        ("21:00:00", 1.7, ""),
        ("21:00:00", 168, "Ada (in 165h0m for 3h0m)"),
    ],
)
def test_the_lookahead_includes_its_end_and_a_cell_does_not(now, hours, expected):
    assert listed(schedule(ADA), f"{WEDNESDAY} {now}", hours) == expected


def test_a_run_that_outlasts_the_scan_is_at_least_that_long():
    assert listed(schedule(ALWAYS)) == "Ada (for at least 193h42m)"
    later = schedule(ALWAYS, recurringStartDate="2027-01-14", creatorTimezone=BERLIN, dateRangeEnd="2027-01-14")
    assert listed(later, hours=5) == "Ada (in 4h18m for at least 192h42m)"


def test_locks_change_nothing_and_people_without_a_profile_are_skipped():
    locks = {"isLocked": True, "acceptParticipation": False, "lockedSlots": [{"dayKey": "3", "timeSlot": "21:00"}]}
    value = schedule(ADA, **locks) | {"selections": ADA + cells("Gone", "3", "18:30")}
    assert listed(value) == "Ada (for 2h18m)"


def test_people_are_sorted_by_start_then_name_without_control_characters():
    rows = cells("Al", "3", "19:00") + cells("\x0304Zo\x02e\r\n", "3", "18:00", "18:30") + cells("bo", "3", "18:30")
    assert listed(schedule(rows)) == "bo (for 0h18m), Zoe (for 0h18m), Al (in 0h18m for 0h30m)"


@pytest.mark.parametrize(("seconds", "text"), [(29, "0h0m"), (30, "0h1m"), (150, "0h3m"), (3599, "1h0m")])
def test_times_are_rounded_to_the_nearest_minute(seconds, text):
    assert hours_and_minutes(seconds) == text


@pytest.mark.parametrize(
    "fault",
    [
        *({"timezone": zone} for zone in ("Mars/Base", "Europe", "../x", "", "a\0", "x" * 999, None, [])),
        *({"timeSlot": slot} for slot in ("24:00", "19", "19:00+01:00", 19)),
        *({"dayKey": day} for day in ("7", WEDNESDAY, None)),
        {"state": "perhaps"},
        {"isException": True},
    ],
)
def test_a_row_that_cannot_be_read_hides_nobody_else(fault):
    assert listed(schedule([*ADA, cells("Ben", "3", "19:00")[0] | fault])) == "Ada (for 2h18m)"


def test_weekday_rows_in_a_one_off_are_skipped():
    value = schedule(ADA + cells("Ben", WEDNESDAY, "18:30"), type="one-off")
    assert listed(value | {"dateRangeStart": "0001-01-01", "dateRangeEnd": "9999-12-31"}) == "Ben (for 0h18m)"


SCALARS = st.none() | st.booleans() | st.integers() | st.text("a3/.:\0", max_size=5)
JSON = SCALARS | st.lists(SCALARS | st.just({}), max_size=2) | st.dictionaries(st.just("dayKey"), SCALARS)
FIELDS = [*schedule(ADA), "recurringStartDate", "disallowedSlots", "blockedProfileIds", "title"]


@given(st.sampled_from([*FIELDS, *ADA[0], "isException"]), JSON)
def test_any_json_is_read_or_refused(key, junk):
    value = schedule(ADA) | {"selections": [*ADA, junk, ADA[0] | {key: junk}], key: junk}
    try:
        assert listed(value) in ("Ada (for 2h18m)", "")
    except ValueError:
        assert key in FIELDS


SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=8)


@given(SPANS, SPANS)
def test_subtracting_intervals_is_subtracting_their_points(spans, holes):
    def points(intervals):
        return {point for start, end in intervals for point in range(start, end)}

    left = without(spans, holes)
    assert points(left) == points(spans) - points(holes)
    assert left == joined(left)


ZONES = ["UTC", "Asia/Kathmandu", "Pacific/Kiritimati", "Etc/GMT+12"]
# When clocks change in 2027, in UTC. Havana's change at midnight, and Lord Howe's by half an hour.
CHANGES = {
    "03-28 01:00": BERLIN,
    "10-31 01:00": BERLIN,
    "03-14 05:00": "America/Havana",
    "11-07 05:00": "America/Havana",
    "04-03 15:00": "Australia/Lord_Howe",
    "10-02 15:30": "Australia/Lord_Howe",
}


@cache
def wall(minute, zone):
    local = datetime.fromtimestamp(minute * 60, ZoneInfo(zone))
    return local.date().isoformat(), local.strftime("%w"), local.strftime("%H:%M")


def oracle(value, now, lookahead):
    """Reads the wall clocks at every minute, and so never converts a wall time to an instant."""
    recurring, home = value["type"] == "recurring", value["creatorTimezone"]
    first = value.get("recurringStartDate" if recurring else "dateRangeStart", "0")
    last = "9" if recurring else value.get("dateRangeEnd", "9")

    def covers(row, minute):
        for began in range(minute - 29, minute + 1):
            day, weekday, time = wall(began, row.get("timezone", home))
            wanted = row["exceptionDate"] if row.get("isException") else row["dayKey"]
            if time == row["timeSlot"] and wanted == (weekday if recurring and not row.get("isException") else day):
                return True
        return False

    def free(who, minute):
        rows = [row for row in value["selections"] if row["profileId"] == who and covers(row, minute)]
        deciding = [row for row in rows if row.get("isException")] or rows
        return (
            {row["state"] for row in deciding} == {"can-do"}
            and first <= wall(minute, home)[0] <= last
            and not any(covers(row, minute) for row in value["disallowedSlots"])
        )

    found = []
    for who in {profile["_id"] for profile in value["profiles"]} - set(value["blockedProfileIds"]):
        start = end = next((minute for minute in range(now, now + lookahead + 1) if free(who, minute)), None)
        if start is not None:
            while free(who, end):
                end += 1
            found.append((start - now, who.casefold(), end - start))
    return sorted(found)


@st.composite
def cases(draw):
    """Rows crowd round one moment, so that they overlap each other and the change of clocks."""
    change = draw(st.sampled_from(list(CHANGES)))
    moment = datetime.fromisoformat(f"2027-{change}+00:00")
    zones = st.just(CHANGES[change]) | st.sampled_from(ZONES)
    recurring, home = draw(st.booleans()), draw(zones)

    def slots(zone):
        # By the offset of the day before, so that times which the clocks skip come up too.
        start = moment + (moment - timedelta(days=1)).astimezone(ZoneInfo(zone)).utcoffset()
        start += timedelta(minutes=draw(st.integers(-4, 4)) * 30 + draw(st.sampled_from([0, 0, 0, 15, 7])))
        for step in range(draw(st.integers(1, 4))):
            at = start + timedelta(minutes=30 * step)
            key = at.strftime("%w" if recurring else "%F")
            yield {"dayKey": key, "timeSlot": at.strftime("%H:%M")}, at.strftime("%F")

    rows = []
    for _ in range(draw(st.integers(2, 8))):
        zone, exception = draw(zones), draw(st.booleans())
        who = draw(st.sampled_from(["ada", "Ben"]))
        state = draw(st.sampled_from(["can-do", "can-do", "can-do", "maybe", "cant-do"]))
        for slot, day in slots(zone):
            extra = {"isException": exception, "exceptionDate": day}
            rows.append(slot | extra | {"profileId": who, "timezone": zone, "state": state})
    near = st.integers(-1, 1).map(lambda days: str(date.fromordinal(moment.toordinal() + days)))
    limits = st.dictionaries(st.sampled_from(["recurringStartDate", "dateRangeStart", "dateRangeEnd"]), near)
    value = schedule(
        rows,
        type="recurring" if recurring else "one-off",
        creatorTimezone=home,
        disallowedSlots=[slot for slot, _ in slots(home)][: draw(st.integers(0, 2))],
        blockedProfileIds=draw(st.sampled_from([[], [], [], ["Ben"]])),
        **draw(limits),
    )
    return value, int(moment.timestamp()) // 60 + draw(st.integers(-150, 90)), draw(st.integers(0, 200))


@settings(max_examples=100)
@given(cases())
def test_it_agrees_with_a_check_of_every_minute(case):
    value, now, lookahead = case
    found = runs(read_schedule(value), now * 60, lookahead / 60)
    assert [(run.starts_in / 60, run.name.casefold(), run.lasts / 60) for run in found] == oracle(value, now, lookahead)


@pytest.mark.parametrize(
    "form", ["{}", "{}/", "{}?a=b#c", "{}/#c", "<{}>", "HTTPS://When.Example:443/schedule/" + ID.upper()]
)
def test_a_link_is_reduced_to_its_plain_form(form):
    assert read_link(form.format(f"{SITE}/schedule/{ID}"), SITE).url == f"{SITE}/schedule/{ID}"


@pytest.mark.parametrize(
    "form",
    [
        *("http://when.example/schedule/{}", "https://when.example.org/schedule/{}", "when.example/schedule/{}"),
        *("https://me@when.example/schedule/{}", "https://@when.example/schedule/{}", "https://[/schedule/{}"),
        *("https://when.example:8/schedule/{}", "https://when.example:x/schedule/{}", "{}"),
        *(SITE + path for path in ("/schedule/{}/edit", "/x/schedule/{}", "/schedule/{}a", "/schedule/{}//")),
        *(SITE + path for path in ("/schedule/{}?a b", "/sche\tdule/{}", "/schedule/{}\n", "/schedule/abc")),
    ],
)
def test_other_links_are_refused(form):
    assert read_link(form.format(ID), SITE) is None


@given(st.text(max_size=8), st.integers(0, 70))
def test_whatever_is_put_in_a_link_it_stays_on_the_site(junk, at):
    url = f"{SITE}/when/schedule/{ID}"
    link = read_link(url[:at] + junk + url[at:], f"{SITE}/when")
    assert link is None or (link.url == f"{SITE}/when/schedule/{link.id}" and link.id.isalnum() and len(link.id) == 32)
