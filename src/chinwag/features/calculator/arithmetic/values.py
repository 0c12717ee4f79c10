"""A value is a `Fraction` for as long as it is exact, then a float, or a pint quantity. All have limits."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

MOST_DIGITS = 10_000
HIGHEST_UNIT_POWER = 12
# A float this much smaller than the numbers that it came from is only their rounding error.
NOISE = 1e-15
TOO_LARGE = f"That is too large: I stop at {MOST_DIGITS:,} digits, or 1e308 where the answer can't be exact."
TOO_SMALL = "That is too small: I stop at 1e-308."
POWER_TOO_HIGH = f"That is too large: a unit's power may be {HIGHEST_UNIT_POWER} at most."
Value = Any


class Refusal(Exception):
    pass


def is_plain(value: Value) -> bool:
    return isinstance(value, int | float | Fraction)


def magnitude(value: Value) -> Any:
    return value if is_plain(value) else value.magnitude


def number(text: str) -> Fraction | float:
    if text[:2] in ("0x", "0b", "0o"):
        return Fraction(int(text, 0))
    if "e" not in text:
        return Fraction(text)
    if not float(text) and Fraction(text.partition("e")[0]):
        raise Refusal(TOO_SMALL)
    return float(text)


def checked(function: Callable[..., Value]) -> Callable[..., Value]:
    """No step may hand the next one a value past the limits."""

    def run(*arguments: Value) -> Value:
        value = function(*arguments)
        if isinstance(value, int | Fraction):
            if digits(Fraction(value)) <= MOST_DIGITS:
                return Fraction(value)
            if not float(value):
                raise Refusal(TOO_SMALL)
            return float(value)
        if not isinstance(value, str) and not math.isfinite(magnitude(value)):
            raise OverflowError
        if hasattr(value, "units") and any(abs(power) > HIGHEST_UNIT_POWER for _, power in value.unit_items()):
            raise Refusal(POWER_TOO_HIGH)
        return value

    return run


def digits(value: Fraction) -> float:
    return math.log10(max(abs(value.numerator), value.denominator))
