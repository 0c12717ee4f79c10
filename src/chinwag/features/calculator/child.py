"""Evaluates one expression from `notation.py`: JSON on standard input, JSON on standard output.

It runs as a script and imports nothing of chinwag's, and pint only for a sum with a unit in it. A value is a
`Fraction` for as long as it is exact, then a float, or a pint quantity. Work that would be long is refused
before it starts; the limits on the process are for whatever that misses.
"""

import ast
import json
import math
import operator
import re
import resource
import sys
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache, partial, reduce
from typing import Any

from simpleeval import SimpleEval

CPU_SECONDS = 2
MEMORY_BYTES = 512 * 1024 * 1024
MOST_DIGITS = 10_000
MOST_DIGITS_SHOWN = 1000
SIGNIFICANT_DIGITS = 12
HIGHEST_UNIT_POWER = 12
# A float this much smaller than the numbers that it came from is only their rounding error.
NOISE = 1e-15

TOO_LARGE = f"That is too large: I stop at {MOST_DIGITS:,} digits, or 1e308 where the answer can't be exact."
TOO_SMALL = "That is too small: I stop at 1e-308."
POWER_TOO_HIGH = f"That is too large: a unit's power may be {HIGHEST_UNIT_POWER} at most."

# In any letter case, these mean what they do in daily life, and not the farad, the millibarn or the megagauss.
EVERYDAY_UNITS = {
    **{name: name for name in "m km cm mm ft kg g mg l ml s ms h min psi".split()},  # noqa: SIM905
    **{name.lower(): name for name in "W kW Wh kWh V Hz kHz MHz GHz J kJ Pa hPa kPa mAh mmHg".split()},  # noqa: SIM905
    "c": "degC",
    "centigrade": "degC",
    "f": "degF",
    "k": "kelvin",
    "st": "stone",
    "mo": "month",
    "y": "year",
    "mph": "mile/hour",
    "kph": "km/hour",
    "kmh": "km/hour",
    "mpg": "mile/gallon",
    "sqft": "ft**2",
    "sqm": "m**2",
    "kilo": "kg",
    "kilos": "kg",
}
CURRENCIES = re.compile(r"usd|eur|gbp|jpy|cad|aud|chf|cny|inr|btc|yen|dollars?|euros?", re.IGNORECASE)
LOGARITHMIC = re.compile(r"decibel|neper|octave|decade")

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


def of_whole_numbers(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *values: function(*map(whole, values))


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


def in_base(write: Callable[[int], str], value: int) -> str:
    if len(text := write(value)) > MOST_DIGITS_SHOWN:
        raise Refusal(f"That is too large: I show {MOST_DIGITS_SHOWN:,} digits at most.")
    return text


@cache
def registry() -> Any:
    import pint

    return pint.UnitRegistry()


def unit(name: str) -> Value:
    if CURRENCIES.fullmatch(name):
        raise Refusal("I have no exchange rates.")
    if size := re.fullmatch(r"([kmgtp])(i?)(b|bits?)(ps)?", name, re.IGNORECASE):
        prefix = size[1].upper() + "i" if size[2] else size[1].upper().replace("K", "k")
        in_bits = len(size[3]) > 1 or (size[3] == "b" and bool(size[1].isupper() or size[4]))
        name = prefix + ("bit" if in_bits else "B") + ("/s" if size[4] else "")
    everyday = EVERYDAY_UNITS.get(name.lower(), name)
    # Case as mixed as that of mHz was meant.
    careless = name.islower() or name.isupper() or name.istitle()
    for spelling in (everyday if careless else name, everyday, name.lower()):
        try:
            found = registry().Quantity(1.0, spelling)
        except (AttributeError, ValueError):  # pint's UndefinedUnitError is the first.
            continue
        if LOGARITHMIC.search(str(found.units)):
            raise Refusal(f'I don\'t work with "{name}", since it names a logarithmic unit.')
        return found
    raise Refusal(f'I don\'t know "{name}" as a unit, function or constant.')


def quantity(value: Value) -> Value:
    return registry().Quantity(float(value)) if is_plain(value) else value


def kind(value: Value) -> str:
    """What it measures. By its dimensions alone, pint would take bytes, angles and plain numbers for one another."""
    return str(registry().get_root_units(quantity(value).units)[1])


def unit_name(value: Value) -> str:
    return "a plain number" if is_plain(value) else f"{value.units:~P}"


def convert(value: Value, target: Value) -> str:
    if is_plain(target) or target.magnitude != 1:
        raise Refusal("I can convert only to a unit, or to hex, binary, octal or %.")
    if kind(value) != kind(target) and not (is_plain(value) and kind(target) == "radian"):
        raise Refusal(f"I can't convert {unit_name(value)} to {unit_name(target)}.")
    if "delta_" in str(quantity(value).units):
        target = target - target  # A difference of temperatures stays one.
    return show(checked(quantity(value).to)(target.units))


def simplified(value: Value) -> Value:
    """With one unit for each kind of thing: ft·m becomes ft², and km/m a number."""
    if not hasattr(value, "units"):
        return value
    if kind(value) == "dimensionless":
        return value.to_root_units().magnitude
    first: dict[str, str] = {}
    units = registry().Unit("")
    for name, exponent in value.unit_items():
        units *= registry().Unit(first.setdefault(kind(registry().Quantity(1, name)), name)) ** exponent
    return value.to(units)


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


def answer(source: str) -> dict[str, str]:
    operators = {node: checked(function) for node, function in OPERATORS.items()} | COMPARISONS
    functions = {name: checked(function) for name, function in FUNCTIONS.items()}
    try:
        return {"value": show(simplified(SimpleEval(operators, functions, CONSTANTS).eval(source)))}
    except Refusal as refusal:
        return {"error": str(refusal)}
    except ZeroDivisionError:
        return {"error": "That divides by zero."}
    except OverflowError:
        return {"error": TOO_LARGE}
    except (RecursionError, SyntaxError, MemoryError):  # Python's parser raises each of these for depth.
        return {"error": "That is nested too deeply."}
    except (TypeError, AttributeError) as error:  # pint's errors are among these.
        if type(error).__name__ == "OffsetUnitCalculusError":
            return {"error": "Adding or scaling temperatures in °C or °F is ambiguous. Use kelvins or plain numbers."}
        return {"error": "Those units or values don't go together."}
    except ValueError:
        return {"error": "That has no answer among the real numbers."}


def main() -> None:
    # With no gap between the soft and hard limits, the process is killed rather than made to dump core.
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform != "darwin":  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    # pint would load numpy, which is slow and reserves memory for each core.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    json.dump(answer(json.load(sys.stdin)), sys.stdout)


if __name__ == "__main__":
    main()
