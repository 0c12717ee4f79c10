"""https://open-meteo.com/en/docs. Its licence, CC BY 4.0, asks for the credit."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from chinwag.features.weather.forecast import DAYS, Conditions, Day, Forecast
from chinwag.features.weather.places import Candidate, Spot
from chinwag.features.weather.replies import fetch, number, optional, words
from chinwag.infra.http.client import Http
from chinwag.infra.http.faults import talking_to

NAME = "Open-Meteo"
_CURRENT = "temperature_2m,apparent_temperature,relative_humidity_2m,weather_code,wind_speed_10m"
_DAILY = "weather_code,temperature_2m_min,temperature_2m_max,precipitation_probability_max"
# WMO weather codes.
_SKIES = {
    0: "clear",
    1: "mostly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    48: "freezing fog",
    51: "light drizzle",
    53: "drizzle",
    55: "heavy drizzle",
    56: "freezing drizzle",
    57: "freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    66: "freezing rain",
    67: "freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    80: "light showers",
    81: "showers",
    82: "heavy showers",
    85: "snow showers",
    86: "heavy snow showers",
    95: "thunderstorms",
    96: "thunderstorms with hail",
    97: "heavy thunderstorms",
    99: "thunderstorms with hail",
}


@dataclass(frozen=True)
class OpenMeteo:
    http: Http
    forecast_url: str
    geocoding_url: str
    credit = "Weather data by Open-Meteo.com"

    async def search(self, name: str, region: str) -> list[Candidate]:
        # The service filters by region only after it has cut the list, so the region is left to the caller.
        query = {"name": name, "count": "100", "language": "en"}
        found = await fetch(self.http, NAME, f"{self.geocoding_url}/v1/search", query)
        with talking_to(NAME):
            return [_candidate(place) for place in found.get("results") or ()]

    async def forecast(self, spot: Spot) -> Forecast:
        query = {"latitude": str(spot.latitude), "longitude": str(spot.longitude), "timezone": "auto"}
        query |= {"current": _CURRENT, "daily": _DAILY, "forecast_days": str(DAYS)}
        found = await fetch(self.http, NAME, f"{self.forecast_url}/v1/forecast", query)
        with talking_to(NAME):
            now, daily = found["current"], found["daily"]
            rows = zip(daily["time"], *(daily[name] for name in _DAILY.split(",")), strict=True)
            return Forecast(
                datetime.fromisoformat(now["time"]).date(),
                Conditions(
                    _SKIES.get(now.get("weather_code"), ""),
                    number(now["temperature_2m"]),
                    optional(now.get("apparent_temperature")),
                    optional(now.get("relative_humidity_2m")),
                    optional(now.get("wind_speed_10m")),
                ),
                tuple(
                    Day(date.fromisoformat(day), _SKIES.get(code, ""), number(low), number(high), optional(chance))
                    for day, code, low, high, chance in rows
                    if low is not None and high is not None
                ),
            )


def _candidate(place: Any) -> Candidate:
    return Candidate(
        words(place["name"]),
        number(place["latitude"]),
        number(place["longitude"]),
        words(place.get("country_code")),
        state=words(place.get("admin1")),
        county=words(place.get("admin2")),
        country=words(place.get("country")),
        population=number(place.get("population") or 0),
        is_country=place.get("feature_code") == "PCLI",
        is_capital=place.get("feature_code") == "PPLC",
    )
