"""Stretches of time in epoch seconds, start included and end excluded. Results are sorted and don't touch."""

from collections.abc import Iterable

Interval = tuple[float, float]


def joined(intervals: Iterable[Interval]) -> list[Interval]:
    runs: list[Interval] = []
    for start, end in sorted(intervals):
        if runs and start <= runs[-1][1]:
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]))
        elif start < end:
            runs.append((start, end))
    return runs


def without(intervals: Iterable[Interval], holes: Iterable[Interval]) -> list[Interval]:
    ahead = joined(holes)[::-1]
    left = []
    for start, end in joined(intervals):
        while ahead and ahead[-1][0] < end:
            opens, closes = ahead[-1]
            if start < opens:
                left.append((start, opens))
            start = max(start, closes)
            if closes > end:
                break  # It may cover the next interval too.
            ahead.pop()
        if start < end:
            left.append((start, end))
    return left
