"""The functions and constants that an expression may name."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from .display import in_base, show
from .operators import cancelling, exact, of_whole_numbers, plain, power, whole
from .units import kind, quantity, registry, unit, unit_name
from .values import (
    MOST_DIGITS,
    NOISE,
    Refusal,
    Value,
    checked,
    is_plain,
    magnitude,
    number,
)


def permutations(of: int, taken: int) -> int:
    # The factors' geometric mean is never less than a third of `of`.
    if taken <= of and taken * Fraction(math.log10(max(of // 3, 1))) > MOST_DIGITS:
        raise OverflowError
    return math.perm(of, taken)


def combinations(of: int, taken: int) -> int:
    fewer = min(taken, of - taken)
    if fewer > 0 and fewer * Fraction(math.log10(of // fewer)) > MOST_DIGITS:
        raise OverflowError
    return math.comb(of, taken)


def of_plain_numbers(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *values: function(*map(plain, values))


def keeping_units(function: Callable[..., Value]) -> Callable[..., Value]:
    def run(value: Value, *more: Value) -> Value:
        result = function(exact(magnitude(value)), *more)
        return result if is_plain(value) else registry().Quantity(float(result), value.units)

    return run


def rounded(value: Fraction, places: Value = 0) -> Fraction:
    """Halves go away from zero, as at school."""
    scale: Fraction = power(10, whole(places))
    return Fraction(math.floor(abs(value) * scale + Fraction(1, 2)), 1 if value >= 0 else -1) / scale


def in_radians(angle: Value) -> float:
    return float(angle.m_as("radian") if not is_plain(angle) and kind(angle) == "radian" else plain(angle))


def circular(function: Callable[[float], float], angle: Value) -> float:
    radians = in_radians(angle)
    if abs(radians) > 1e12:
        raise Refusal("That angle is too large for an accurate answer.")
    return 0.0 if abs(function(radians)) < NOISE * abs(radians) else function(radians)


def tangent(angle: Value) -> float:
    if not circular(math.cos, angle):
        raise ValueError
    return circular(math.sin, angle) / circular(math.cos, angle)


def logarithm(value: Value, base: Value = 10) -> float:
    # math.log takes an int of any size, but would make a float of a Fraction.
    top, bottom = (math.log(int(each) if each == int(each) else each) for each in (value, base))
    return top / bottom


def total(*values: Value) -> Value:
    return reduce(cancelling(operator.add), values)


def mean(*values: Value) -> Value:
    return total(*values) / len(values)


def median(*values: Value) -> Value:
    return mean(*sorted(values)[(len(values) - 1) // 2 : len(values) // 2 + 1])


def convert(value: Value, target: Value) -> str:
    if is_plain(target) or target.magnitude != 1:
        raise Refusal("I can convert only to a unit, or to hex, binary, octal or %.")
    if kind(value) != kind(target) and not (is_plain(value) and kind(target) == "radian"):
        raise Refusal(f"I can't convert {unit_name(value)} to {unit_name(target)}.")
    if "delta_" in str(quantity(value).units):
        target = target - target  # A difference of temperatures stays one.
    return show(checked(quantity(value).to)(target.units))


FROM_MATH = ("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cosh", "exp", "hypot", "sinh", "tanh")
FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: of_plain_numbers(getattr(math, name)) for name in FROM_MATH},
    **{name: keeping_units(getattr(math, name)) for name in ("ceil", "floor", "trunc")},
    **{write.__name__: of_whole_numbers(partial(in_base, write)) for write in (bin, hex, oct)},
    **{function.__name__: function for function in (abs, convert, max, mean, median, min, number, unit)},
    "as_percent": lambda value: f"{show(plain(value) * 100)}%",
    "cbrt": lambda value: power(value, Fraction(1, 3)),
    "comb": of_whole_numbers(combinations),
    "cos": partial(circular, math.cos),
    "degrees": lambda angle: math.degrees(in_radians(angle)),
    "factorial": of_whole_numbers(lambda value: permutations(value, value)),
    "gcd": of_whole_numbers(math.gcd),
    "lcm": of_whole_numbers(lambda *values: reduce(of_whole_numbers(checked(math.lcm)), values)),
    "ln": of_plain_numbers(partial(logarithm, base=math.e)),
    "log": of_plain_numbers(logarithm),
    "log10": of_plain_numbers(logarithm),
    "log2": of_plain_numbers(partial(logarithm, base=2)),
    "perm": of_whole_numbers(permutations),
    "pow": power,
    "radians": lambda angle: math.radians(angle) if is_plain(angle) else in_radians(angle),
    "round": keeping_units(rounded),
    "sin": partial(circular, math.sin),
    "sqrt": lambda value: power(value, Fraction(1, 2)),
    "sum": total,
    "tan": tangent,
}
CONSTANTS = {"pi": math.pi, "tau": math.tau, "e": math.e, "phi": (1 + math.sqrt(5)) / 2}
