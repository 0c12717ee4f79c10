"""A value as text."""

from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction

from .units import unit_name
from .values import Refusal, Value, is_plain

MOST_DIGITS_SHOWN = 1000
SIGNIFICANT_DIGITS = 12


def show(value: Value) -> str:
    if isinstance(value, str | bool):
        return str(value).lower() if isinstance(value, bool) else value
    if not is_plain(value):
        # Offsets leave an error that is not in proportion to the result: 32 °F is 5.7e-14 °C.
        size = round(value.magnitude, 10) if "degree_" in str(value.units) else value.magnitude
        return f"{show(float(size))} {unit_name(value)}"
    if isinstance(value, float):
        nearest = Decimal(f"{value:.15g}")
        return str(int(nearest)) if abs(nearest) < 10**15 and nearest == int(nearest) else approximately(nearest)
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    if bottom == 1 and top.adjusted() < MOST_DIGITS_SHOWN:
        return str(top)
    if bottom == 1:
        return f"about {approximately(top)} ({top.adjusted() + 1:,} digits)"
    decimal = Context(prec=30).divide(top, bottom)
    return f"{decimal:f}" if Fraction(decimal) == value and decimal.adjusted() > -10 else approximately(decimal)


def approximately(value: Decimal) -> str:
    size = value.adjusted()
    if -7 < size < 15:
        return f"{value.normalize(Context(prec=max(SIGNIFICANT_DIGITS, size + 3))):f}"
    return f"{value.normalize(Context(prec=SIGNIFICANT_DIGITS)):e}"


def in_base(write: Callable[[int], str], value: int) -> str:
    if len(text := write(value)) > MOST_DIGITS_SHOWN:
        raise Refusal(f"That is too large: I show {MOST_DIGITS_SHOWN:,} digits at most.")
    return text
