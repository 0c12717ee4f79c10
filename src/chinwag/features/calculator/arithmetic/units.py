"""Units by the names that people type. pint is imported only for an expression that has one."""

import re
from functools import cache
from typing import Any

from .values import Refusal, Value, is_plain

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
