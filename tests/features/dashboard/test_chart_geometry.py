from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.features.dashboard.charts import COLOURS, Column, Series, lined, ranked, stacked
from chinwag.features.dashboard.document import COUNT, DOLLARS, SECONDS
from chinwag.features.dashboard.past import percentile

AMOUNTS = st.one_of(st.floats(1e-9, 1e6), st.integers(0, 30))
DAYS = st.lists(st.dictionaries(st.sampled_from("abcdefghij"), AMOUNTS), min_size=1, max_size=5)


@given(DAYS, AMOUNTS, st.sampled_from([DOLLARS, SECONDS, COUNT]))
def test_bars_stay_in_the_plot_lose_nothing_and_have_distinct_ticks(days, cap, unit):
    series = ranked(days, unit)
    chart = stacked([Column("day", "")] * len(days), series, unit, cap)
    assert len(series) <= COLOURS + 1
    assert sum(sum(one.values) for one in series) == pytest.approx(sum(sum(day.values()) for day in days))
    assert all(bar.y > -1e-6 and bar.y + bar.down < 100.001 and 0 < bar.x < 100 - bar.across for bar in chart.bars)
    assert 3 <= len({text for _, text in chart.ticks}) == len(chart.ticks) <= 6
    assert chart.cap is None or -1e-6 < chart.cap <= 100


def test_a_cap_far_above_the_bars_does_not_flatten_them():
    chart = stacked([Column("day", "")], ranked([{"#chan": 0.02}], DOLLARS), DOLLARS, cap=10)
    assert chart.cap is None and chart.bars[0].down == pytest.approx(100)
    assert [text for _, text in chart.ticks] == ["$0", "$0.005", "$0.01", "$0.015", "$0.02"]


def test_a_line_does_not_cross_an_hour_without_calls():
    chart = lined([Column("hour", "")] * 4, [Series("median", [1, None, 0, 2], "", "c0")], SECONDS)
    assert (len(chart.points), len(chart.lines)) == (3, 1)


def test_percentiles_are_by_nearest_rank():
    times = Counter(range(1000, 21_000, 1000))
    assert [percentile(times, 0.5), percentile(times, 0.95), percentile(Counter(), 0.5)] == [10, 19, None]
