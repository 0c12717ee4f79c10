from hypothesis import given
from hypothesis import strategies as st

from chinwag.text.reply.pacing import LONGEST_BACKLOG, Pace, Pacer, Priority

PACE = Pace(5, 1.0)


def drain(pacer, pace=PACE, now=100.0, until=float("inf")):
    sent = []
    while (due := pacer.next_due(pace)) is not None and (now := max(now, due)) <= until:
        sent += [(now - 100, item) for item in pacer.release(pace, now)]
    return sent


def test_a_burst_goes_at_once_and_the_rest_an_interval_apart():
    pacer = Pacer()
    for number in range(7):
        pacer.add("#a", number)
    assert [at for at, _ in drain(pacer)] == [0, 0, 0, 0, 0, 1, 2]


def test_a_busy_channel_does_not_starve_a_quiet_one():
    pacer = Pacer()
    for _ in range(50):
        pacer.add("#busy", "busy")
    drain(pacer, until=100)
    pacer.add("#quiet", "quiet")
    assert drain(pacer)[1] == (2, "quiet")


def test_chores_leave_the_burst_to_replies():
    pacer = Pacer()
    for _ in range(150):
        pacer.add("", "WHO", priority=Priority.CHORE)
    drain(pacer, until=110)
    for _ in range(4):
        pacer.add("#a", "reply")
    assert drain(pacer, now=110)[:4] == [(10, "reply")] * 4


def test_an_interval_of_zero_turns_pacing_off():
    pacer = Pacer()
    pacer.spend(50, PACE, 100)
    accepted = [pacer.add("#a", number) for number in range(LONGEST_BACKLOG + 1)]
    assert accepted.count(False) == 1
    assert [at for at, _ in drain(pacer, Pace(5, 0))] == [0] * LONGEST_BACKLOG


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from("abc"), st.integers(1, 5)), max_size=40))
def test_no_span_of_time_holds_more_than_the_bucket_allows_and_order_is_kept(arrivals):
    pacer, now, sent = Pacer(), 100, []
    for number, (wait, target, lines) in enumerate(arrivals):
        pacer.add(target, (number, target, lines), lines)
        sent += drain(pacer, now=now, until=now + wait)
        now += wait
    sent += drain(pacer, now=now)
    assert len(sent) == len(arrivals)
    for first in range(len(sent)):
        for last in range(first, len(sent)):
            assert sum(item[2] for _, item in sent[first : last + 1]) <= 5 + sent[last][0] - sent[first][0]
    for target in "abc":
        numbers = [item[0] for _, item in sent if item[1] == target]
        assert numbers == sorted(numbers)
