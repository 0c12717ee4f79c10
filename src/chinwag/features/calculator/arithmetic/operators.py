"""What + and the other signs do. Work that would be long is refused before it starts."""

import ast
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from .display import show
from .units import kind, quantity, registry, simplified, unit_name
from .values import (
    HIGHEST_UNIT_POWER,
    MOST_DIGITS,
    NOISE,
    POWER_TOO_HIGH,
    TOO_SMALL,
    Refusal,
    Value,
    digits,
    is_plain,
    magnitude,
)


def plain(value: Value) -> Any:
    value = simplified(value)
    if not is_plain(value):
        raise Refusal(f"That needs a plain number, not {unit_name(value)}.")
    return value


def exact(value: Fraction | float) -> Fraction:
    """A float without its rounding error, so that sqrt(2)^2 is whole."""
    if isinstance(value, float) and abs(value) * NOISE >= 1:
        raise Refusal(f"{show(value)} is not known to its last digit. Write it without e, as in 10^20.")
    return Fraction(f"{value:.15g}" if isinstance(value, float) else value)


def whole(value: Value) -> int:
    value = exact(plain(value))
    if value != int(value):
        raise Refusal(f"That needs a whole number, not {show(value)}.")
    return int(value)


def of_whole_numbers(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *values: function(*map(whole, values))


def arithmetic(operation: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def run(left: Value, right: Value) -> Value:
        if is_plain(left) and is_plain(right):
            return operation(left, right)
        return operation(quantity(left), quantity(right))

    return run


def like_for_like(operation: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def run(left: Value, right: Value) -> Value:
        if not (is_plain(left) and is_plain(right)) and kind(left) != kind(right):
            raise Refusal(f"I can't combine {unit_name(left)} with {unit_name(right)}.")
        return arithmetic(operation)(left, right)

    return run


def cancelling(operation: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def run(left: Value, right: Value) -> Value:
        value = like_for_like(operation)(left, right)
        size, scale = (abs(magnitude(each)) for each in (value, left))
        return value * 0 if isinstance(size, float) and 0 < size < NOISE * scale else value

    return run


def comparison(operation: Callable[[Value, int], bool]) -> Callable[[Value, Value], bool]:
    def run(left: Value, right: Value) -> bool:
        difference = cancelling(operator.sub)(left, right)
        return operation(magnitude(difference), 0)

    return run


def side_by_side(left: Value, right: Value) -> Value:
    if is_plain(left) and not is_plain(right):
        return registry().Quantity(float(left) * right.magnitude, right.units)  # 20 °C is not 20 times 1 °C.
    return arithmetic(operator.mul)(left, right)


def power(base: Value, exponent: Value) -> Value:
    exponent = plain(exponent)
    if not is_plain(base):
        if abs(exponent) > HIGHEST_UNIT_POWER:
            raise Refusal(POWER_TOO_HIGH)
        value = base ** float(exponent)
        if isinstance(value.magnitude, complex):
            raise ValueError
        return value
    exponent = Fraction(exponent)
    if base < 0 and exponent.denominator != 1:
        if exponent.denominator % 2 == 0:
            raise ValueError
        return power(-base, exponent) * (-1) ** (exponent.numerator % 2)
    if not isinstance(base, float):
        base = Fraction(base)
        if exponent.denominator == 2 and Fraction(*map(math.isqrt, base.as_integer_ratio())) ** 2 == base:
            base, exponent = Fraction(*map(math.isqrt, base.as_integer_ratio())), exponent * 2
        if exponent.denominator == 1 and abs(exponent) * Fraction(digits(base)) <= MOST_DIGITS:
            return base**exponent
    value = math.pow(base, exponent)
    if base and not value:
        raise Refusal(TOO_SMALL)
    return value


def shift_left(value: int, places: int) -> int:
    if places > 4 * MOST_DIGITS:
        raise OverflowError
    return value << places


OPERATORS: dict[type, Callable[..., Value]] = {
    ast.Add: cancelling(operator.add),
    ast.Sub: cancelling(operator.sub),
    ast.Mult: arithmetic(operator.mul),
    ast.Div: arithmetic(operator.truediv),
    ast.FloorDiv: like_for_like(operator.floordiv),
    ast.Mod: like_for_like(operator.mod),
    ast.MatMult: side_by_side,
    ast.Pow: power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.LShift: of_whole_numbers(shift_left),
    ast.RShift: of_whole_numbers(operator.rshift),
    ast.BitAnd: of_whole_numbers(operator.and_),
    ast.BitOr: of_whole_numbers(operator.or_),
    ast.BitXor: of_whole_numbers(operator.xor),
    ast.Invert: of_whole_numbers(operator.invert),
}
COMPARISONS = {
    getattr(ast, node): comparison(getattr(operator, name))
    for node, name in {"Lt": "lt", "LtE": "le", "Eq": "eq", "NotEq": "ne", "GtE": "ge", "Gt": "gt"}.items()
}
