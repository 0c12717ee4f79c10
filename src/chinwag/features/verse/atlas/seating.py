"""Gives each name a seat on a staggered grid, so that no two can touch, with related names near one another.

It is simulated annealing with a fixed number of steps: the same ties and seed give the same seats.
Points are complex numbers.
"""

import math
import random
from collections.abc import Sequence

STEPS_PER_NAME = 1200
# Costs, where a line to a seat in the next row costs 1.
CROSSING, THROUGH_A_SEAT, NO_ROOM_FOR_A_LABEL = 2.5, 4.0, 1.5
SEATS_PER_NAME = 1.45


def seat(
    count: int, ties: Sequence[tuple[int, int]], columns: int, across: float, down: float, seed: int
) -> list[complex]:
    """The centre for each of `count` names, which `ties` gives by number."""
    seats, row = list[complex](), 0
    while len(seats) < count * SEATS_PER_NAME + 1 or row < 3:
        seats += [complex((column + row % 2 / 2) * across, row * down) for column in range(columns - row % 2)]
        row += 1
    unit = abs(complex(across / 2, down))
    costs = [[_cost(a, b, seats, unit) for b in seats] for a in seats]
    pairs = sorted({(min(tie), max(tie)) for tie in ties})
    # Numbers from `count` up stand for the empty seats.
    own = [[pair for pair in pairs if name in pair] for name in range(len(seats))]
    at, chance, steps = list(range(len(seats))), random.Random(seed), STEPS_PER_NAME * count

    def length(some: list[tuple[int, int]]) -> float:
        return sum(costs[at[a]][at[b]] for a, b in some)

    def crossings(some: list[tuple[int, int]]) -> int:
        lines = [(seats[at[a]], seats[at[b]]) for a, b in pairs]
        return sum(_crossed(seats[at[a]], seats[at[b]], lines) for a, b in some)

    for step in range(steps):
        one, other = int(chance.random() * count), int(chance.random() * len(seats))
        moved = own[one] + own[other]
        allowed = length(moved) - 8 * 0.02 ** (step / steps) * math.log(1 - chance.random())
        at[one], at[other] = at[other], at[one]
        excess = length(moved) - allowed
        # Crossings are dear to count, so they are counted only late, and where they could decide.
        if step > steps * 0.6 and excess < CROSSING:
            after = crossings(moved)
            at[one], at[other] = at[other], at[one]
            excess += CROSSING * (after - crossings(moved))
            at[one], at[other] = at[other], at[one]
        if excess > 0:
            at[one], at[other] = at[other], at[one]
    return [seats[number] for number in at[:count]]


def _cost(a: complex, b: complex, seats: Sequence[complex], unit: float) -> float:
    if a == b:
        return 0
    passed = (seat for seat in seats if seat not in (a, b) and abs(seat - a) + abs(seat - b) < abs(a - b) + 6)
    return math.pow(abs(a - b) / unit, 1.5) + THROUGH_A_SEAT * any(passed) + NO_ROOM_FOR_A_LABEL * (a.imag == b.imag)


def _crossed(a: complex, b: complex, lines: Sequence[tuple[complex, complex]]) -> int:
    """How many of `lines` cross the one from `a` to `b`. To share an end is not to cross."""
    turn = (b - a).conjugate()
    astride = ((c, (d - c).conjugate()) for c, d in lines if ((c - a) * turn).imag * ((d - a) * turn).imag < 0)
    return sum(((a - c) * back).imag * ((b - c) * back).imag < 0 for c, back in astride)
