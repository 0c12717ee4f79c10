import runpy
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chinwag.core.errors import ChinwagError
from chinwag.text.times import Unreadable, describe, following, read, show, zone_named

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 10, 14, 20, tzinfo=BERLIN)
zones = st.sampled_from(["UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "UTC+5:45"]).map(zone_named)
instants = st.integers(1_750_000_000, 2_000_000_000).map(lambda stamp: datetime.fromtimestamp(stamp, UTC))
thorough = settings(deadline=None, derandomize=True, max_examples=200)


def fires(phrase, now, count, zone=BERLIN):
    reading = read(phrase, datetime.fromisoformat(now), zone)
    times = [reading.at]
    while len(times) < count:
        times.append(following(reading.rule, times[-1]))
    return [at and f"{at.astimezone(UTC):%m-%d %H:%M}" for at in times]


@pytest.mark.parametrize("path", sorted((BENCHMARKS / "time_phrases").glob("*.txt")), ids=lambda path: path.stem)
def test_nine_phrases_in_ten_are_read_and_none_wrongly(path):
    benchmark = runpy.run_path(str(BENCHMARKS / "times.py"))
    results = [(case.phrase, benchmark["judge"](case)[0]) for case in benchmark["cases"](path)]
    assert [result for result in results if result[1].startswith("wrong")] == []
    verdicts = [verdict for _, verdict in results]
    assert verdicts.count("right") >= 9 * verdicts.count("unread")


def test_a_daily_time_follows_the_wall_clock():
    assert fires("daily at 09:00", "2026-10-23T12:00Z", 2) == ["10-24 07:00", "10-25 08:00"]


def test_six_pm_is_today_where_the_asker_is():
    assert fires("at 6pm", "2026-11-08T22:00Z", 1, ZoneInfo("America/New_York")) == ["11-08 23:00"]


def test_a_skipped_time_fires_an_hour_on_and_a_repeated_one_once():
    assert fires("daily at 02:30", "2027-03-26T12:00Z", 3) == ["03-27 01:30", "03-28 01:30", "03-29 00:30"]
    assert fires("daily at 02:30", "2026-10-24T12:00Z", 2) == ["10-25 00:30", "10-26 01:30"]


def test_hours_are_elapsed_time_when_the_clocks_change():
    assert fires("every hour", "2026-10-24T23:30Z", 3) == ["10-25 00:30", "10-25 01:30", "10-25 02:30"]
    assert fires("in 24h", "2026-10-24T12:00Z", 1) == ["10-25 12:00"]
    assert fires("in 1 day", "2026-10-24T12:00Z", 1) == ["10-25 13:00"]


def test_the_31st_is_the_last_day_of_a_shorter_month():
    assert fires("monthly on the 31st at noon UTC", "2027-01-01T00:00Z", 3) == [
        "01-31 12:00",
        "02-28 12:00",
        "03-31 12:00",
    ]


def test_a_count_ends_the_rule():
    assert fires("every day at 9am UTC 2 times", "2027-01-01T00:00Z", 3) == ["01-01 09:00", "01-02 09:00", None]


def test_an_interval_with_no_clock_time_counts_from_now():
    assert fires("every 3 days", "2027-01-01T10:15:40Z", 2) == ["01-04 10:15", "01-07 10:15"]
    assert fires("every month", "2027-01-31T10:15Z", 2, UTC) == ["02-28 10:15", "03-31 10:15"]


@pytest.mark.parametrize(
    ("rule", "words", "in_9000"),
    [
        ("FREQ=SECONDLY;INTERVAL=60", "every minute", "01-01 00:01"),
        ("FREQ=DAILY;AT=08:00,20:00", "every day at 08:00 and 20:00", "01-01 08:00"),
        ("FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR;AT=08:30", "every weekday at 08:30", "01-01 08:30"),
        ("FREQ=MONTHLY;BYDAY=-1FR;AT=09:00", "every month on the last Friday at 09:00", "01-31 09:00"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;AT=09:00", "every year on the 29th of Feb at 09:00", "02-28 09:00"),
    ],
)
def test_stored_rules_keep_their_meaning(rule, words, in_9000):
    rule += ";TZ=UTC;START=2027-01-01T00:00:00+00:00"
    assert describe(rule) == words
    assert f"{following(rule, datetime(9000, 1, 1, tzinfo=UTC)):%m-%d %H:%M}" == in_9000


@pytest.mark.parametrize("rule", ["", "FREQ=DAILY", "FREQ=SECONDLY;INTERVAL=0;TZ=UTC;START=2027-01-01T00:00Z"])
def test_a_damaged_rule_is_refused(rule):
    with pytest.raises(ChinwagError, match="not a recurrence rule"):
        following(rule, NOW)


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("3/4 dentist", "ambiguous"),
        ("9am IST call", "Asia/Kolkata"),
        ("next friday call", "12 Mar or 19 Mar"),
        ("at 5pm call at 6pm", "two different times"),
        ("today at 9am call", "in the past"),
        ("30 February call", "no such date"),
        ("at 25:00 call", "not a time of day"),
        ("28 March 2:30am call", "clocks go forward"),
        ("Tuesday 15 March call", "is a Monday"),
        ("in 9 seconds go", "10 seconds"),
        ("in 13 months go", "a year"),
        ("every 59 seconds go", "60 seconds"),
        ("in 1h " + "x" * 1000, "1000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_time_names_its_cause_and_is_not_for_a_model(phrase, cause):
    with pytest.raises(ChinwagError, match=cause) as raised:
        read(phrase, NOW, BERLIN)
    assert not isinstance(raised.value, Unreadable)


@pytest.mark.parametrize(
    "phrase", ["", "the day before 15 March", "daily except sunday", "9am Narnia time", "in 1 hour 30 call"]
)
def test_what_code_cannot_read_is_left_for_a_model(phrase):
    with pytest.raises(Unreadable):
        read(phrase, NOW, BERLIN)


@pytest.mark.parametrize(
    "words",
    [
        "at teatime",
        "at dinner time",
        "by 5",
        "at half past",
        "when I get home",
        "at 5;30",
        "at 6 in the morn",
        "at midnite",
    ],
)
def test_no_hour_is_assumed_beside_words_that_name_another(words):
    for phrase in (f"me tomorrow {words} to call", f"me to call bob tomorrow {words}"):
        with pytest.raises(Unreadable):
            read(phrase, NOW, BERLIN)


@pytest.mark.parametrize("when", ["friday at this time", "this time on friday", "tomorrow around this time"])
def test_this_time_is_the_present_time_of_day(when):
    reading = read(f"me {when} to call", NOW, BERLIN)
    assert (f"{reading.at:%H:%M}", reading.text) == ("14:20", "call")


def test_a_reading_says_whether_the_askers_zone_mattered():
    phrases = ["in 5 min", "9am UTC", "every 2h", "at 9", "tomorrow", "in 2 days at 9", "every 2h until friday"]
    assert [read(phrase, NOW, BERLIN).used_zone for phrase in phrases] == [False] * 3 + [True] * 4


def test_the_year_and_seconds_are_shown_where_they_matter():
    assert show(NOW + timedelta(seconds=30), NOW) == "Wed 10 Mar 14:20:30 CET"
    assert show(NOW + timedelta(days=300, seconds=30), NOW) == "Tue 4 Jan 2028 14:20 CET"
    assert show(NOW.astimezone(zone_named("dubai")), NOW) == "Wed 10 Mar 17:20 UTC+04"


def test_a_zones_str_names_it_again():
    for name in [*available_timezones() - {"localtime"}, "new york", "pst", "-3:30", "GMT+2"]:
        zone = zone_named(name.upper())
        assert zone_named(str(zone)) == zone
        assert "/" not in name or str(zone) == name


@thorough
@given(instants, zones, st.integers(0, 99), st.integers(1, 59), st.sampled_from(["{}h{}m", "in {} hours and {} min"]))
def test_a_length_is_exact_on_either_side_of_the_text(now, zone, hours, minutes, form):
    when = form.format(hours, minutes)
    for phrase in (f"me {when} to buy 2 Äpfel", f"buy 2 Äpfel {when.upper()}"):
        reading = read(phrase, now, zone)
        assert (reading.at.astimezone(UTC) - now, reading.text) == (
            timedelta(hours=hours, minutes=minutes),
            "buy 2 Äpfel",
        )


@thorough
@given(
    st.integers(1, 500_000),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M%z", "%d %B %Y %H:%M", "%a %b %d at %I:%M %p", "%I.%M%p on %d %b", "%Y/%m/%d %Hh%M"]
    ),
)
def test_a_written_time_is_read_back(minutes, form):
    at = NOW.astimezone(UTC) + timedelta(minutes=minutes)
    reading = read(f"{at:{form}} call", NOW, UTC)
    assert (reading.at, reading.text) == (at, "call")


@thorough
@given(
    instants,
    zones,
    st.sampled_from(["day", "3 days", "weekday", "other sunday", "month on the 31st", "last friday of the month"]),
    st.sampled_from(["00:00", "02:15", "23:59"]),
    st.floats(0, 0.999),
)
def test_following_gives_the_same_time_from_anywhere_in_a_gap(now, zone, days, clock, share):
    reading = read(f"every {days} at {clock} x", now, zone)
    at = reading.at.astimezone(UTC)
    assert following(reading.rule, now - timedelta(days=99)).astimezone(UTC) == at
    for _ in range(8):
        later = following(reading.rule, at).astimezone(UTC)
        assert later - at > timedelta(hours=22)
        assert following(reading.rule, at + (later - at) * share).astimezone(UTC) == later
        at = later


WORDS = """in at on every other next this last the of and to from until starting for between 0 1 5 12 31 99 2027 0930
5pm 9:30 17h30 1st 31st 3/4 25/12 half quarter past noon midnight tonight tomorrow today morning night friday mondays
weekend week month year days hours min 2h 0m daily hourly march feb end times UTC Tokyo time a , ( ) " İ ٣ x"""


@settings(thorough, max_examples=600)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join) | st.text(max_size=30), instants, zones)
def test_any_phrase_is_read_within_the_limits_or_plainly_refused(phrase, now, zone):
    try:
        reading = read(phrase, now, zone)
    except ChinwagError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert timedelta(seconds=10) <= reading.at - now < timedelta(days=368)
        assert not reading.rule or describe(reading.rule).startswith("every")
