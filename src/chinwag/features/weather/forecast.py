"""The weather as either service gives it, in °C and km/h, and as people read it."""

from dataclasses import dataclass
from datetime import date

DAYS = 5


@dataclass(frozen=True)
class Conditions:
    sky: str
    temperature: float
    feels_like: float | None
    humidity: float | None
    wind: float | None


@dataclass(frozen=True)
class Day:
    date: date
    sky: str
    low: float
    high: float
    # The chance of rain or snow, in per cent.
    precipitation: float | None


@dataclass(frozen=True)
class Forecast:
    # At the place, which may not be the bot's date.
    today: date
    now: Conditions
    days: tuple[Day, ...]


@dataclass(frozen=True)
class Report:
    """It has no coordinates, time or zone, which would give away a place that must not be named."""

    place: str
    now: str
    forecast: dict[str, str]


def report(place: str, forecast: Forecast, imperial: bool) -> Report:
    def degrees(celsius: float) -> str:
        return f"{round(celsius * 1.8 + 32)}°F" if imperial else f"{round(celsius)}°C"

    now = forecast.now
    current = [degrees(now.temperature), now.sky]
    if now.feels_like is not None and degrees(now.feels_like) != current[0]:
        current.append(f"feels like {degrees(now.feels_like)}")
    if now.humidity is not None:
        current.append(f"humidity {now.humidity:.0f}%")
    if now.wind is not None:
        current.append(f"wind {now.wind / 1.609344:.0f} mph" if imperial else f"wind {now.wind:.0f} km/h")

    days = {}
    for day in forecast.days[:DAYS]:
        name = {0: "Today", 1: "Tomorrow"}.get((day.date - forecast.today).days, f"{day.date:%A}")
        chance = f"{day.precipitation:.0f}% chance of precipitation" if day.precipitation else ""
        days[name] = ", ".join(filter(None, (day.sky, f"{degrees(day.low)} to {degrees(day.high)}", chance)))
    return Report(place, ", ".join(filter(None, current)), days)
