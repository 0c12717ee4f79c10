"""Time zones by IANA name, city, abbreviation or offset."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from chinwag.core.errors import ChinwagError

# An abbreviation stands for its region all year, since people write PST in July.
_ABBREVIATED = {
    "America/New_York": "et est edt",
    "America/Chicago": "ct cdt",
    "America/Denver": "mt mst mdt",
    "America/Los_Angeles": "pt pst pdt",
    "America/Anchorage": "akst akdt",
    "America/Halifax": "adt",
    "America/St_Johns": "nst ndt",
    "America/Sao_Paulo": "brt",
    "Pacific/Honolulu": "hst",
    "Europe/London": "bst",
    "Europe/Lisbon": "wet west",
    "Europe/Berlin": "cet cest mez mesz",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Africa/Johannesburg": "sast",
    "Africa/Lagos": "wat",
    "Africa/Maputo": "cat",
    "Africa/Nairobi": "eat",
    "Asia/Karachi": "pkt",
    "Asia/Bangkok": "ict",
    "Asia/Jakarta": "wib",
    "Asia/Singapore": "sgt",
    "Asia/Manila": "pht",
    "Asia/Hong_Kong": "hkt",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Perth": "awst",
    "Australia/Adelaide": "acst acdt",
    "Australia/Sydney": "aest aedt aet",
    "Pacific/Auckland": "nzst nzdt nzt",
}
_AMBIGUOUS = {
    "cst": ("America/Chicago", "Asia/Shanghai"),
    "ist": ("Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"),
    "ast": ("America/Halifax", "Asia/Riyadh"),
    "gst": ("Asia/Dubai", "Atlantic/South_Georgia"),
}
# Places that the IANA database has no name for.
_PLACES = {
    "America/New_York": "eastern, us eastern, east coast, nyc, ny, boston, miami, atlanta, philadelphia, washington dc",
    "America/Chicago": "central, us central, dallas, houston, austin, texas, minneapolis",
    "America/Denver": "mountain, us mountain, colorado",
    "America/Phoenix": "arizona",
    "America/Los_Angeles": "pacific, us pacific, west coast, la, sf, san francisco, seattle, california, san diego",
    "America/Halifax": "atlantic",
    "America/Toronto": "ottawa",
    "America/Sao_Paulo": "são paulo, rio, rio de janeiro, brasilia",
    "Europe/London": "uk, british, britain, england, scotland, edinburgh, manchester",
    "Europe/Dublin": "ireland, irish",
    "Europe/Berlin": "germany, german, central european, munich, hamburg, frankfurt, cologne",
    "Europe/Athens": "greece, eastern european",
    "Europe/Paris": "france, french",
    "Europe/Rome": "italy, italian, milan",
    "Europe/Madrid": "spain, barcelona",
    "Europe/Amsterdam": "netherlands, dutch",
    "Europe/Zurich": "switzerland, swiss, geneva",
    "Europe/Stockholm": "sweden, swedish",
    "Europe/Oslo": "norway",
    "Europe/Copenhagen": "denmark",
    "Europe/Helsinki": "finland",
    "Europe/Kyiv": "ukraine",
    "Africa/Johannesburg": "south africa, cape town",
    "Asia/Dubai": "uae, abu dhabi",
    "Asia/Kolkata": "india, indian, delhi, new delhi, mumbai, bangalore, bengaluru, chennai, hyderabad",
    "Asia/Shanghai": "china, beijing, shenzhen",
    "Asia/Tokyo": "japan, japanese, osaka",
    "Asia/Seoul": "korea, korean",
    "Pacific/Auckland": "new zealand, wellington",
}
ABBREVIATIONS = {name: zone for zone, names in _ABBREVIATED.items() for name in names.split()}
# Names in the database that are likelier to be meant as words.
ALSO_WORDS = frozenset(
    "wake christmas easter reunion center general factory turkey met north south west universal resolute midway "  # noqa: SIM905
    "jersey casey davis palmer troll stanley eat cat wet wat".split()
)
_UNIVERSAL = ("utc", "gmt", "z", "zulu")
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(\d\d?)(?::?([0-5]\d))?")


@cache
def _names() -> dict[str, str]:
    keys = files("tzdata").joinpath("zones").read_text("utf-8").split()
    cities = {key.rpartition("/")[2]: key for key in sorted(keys, reverse=True) if not key.startswith("Etc/")}
    names = {_plain(name): key for name, key in (cities | {key: key for key in keys if "/" in key}).items()}
    return names | {name: zone for zone, places in _PLACES.items() for name in places.split(", ")} | ABBREVIATIONS


def _plain(name: str) -> str:
    words = " ".join(name.lower().replace("_", " ").replace("−", "-").split())
    return re.sub(r"(?: standard| daylight| summer)? time(?: ?zone)?$", "", words)


def is_abbreviation(name: str) -> bool:
    """Return whether a lower-case name is a zone's abbreviation, such as "pst"."""
    return name in ABBREVIATIONS or name in _AMBIGUOUS or name in _UNIVERSAL


def is_zone(name: str) -> bool:
    """Return whether the name is that of a zone, or of a place whose zone is known."""
    return is_abbreviation(_plain(name)) or _plain(name) in _names()


def zone_named(name: str) -> tzinfo:
    """Return the zone for an IANA name in any case, a city, an abbreviation or an offset.

    The zone's `str` names it again. Raises `ChinwagError` for a name that is unknown or ambiguous.
    """
    plain = _plain(name)
    if plain in _UNIVERSAL:
        return UTC
    if plain in _AMBIGUOUS:
        raise ChinwagError(f"{plain.upper()} is ambiguous: say {' or '.join(_AMBIGUOUS[plain])}.")
    if (offset := _OFFSET.fullmatch(plain)) and int(offset[2]) <= 14:
        return timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(offset[1] + "1"))
    if plain not in _names():
        shown = " ".join(name.split())[:40]
        raise ChinwagError(f'I don\'t know the time zone "{shown}". Try one like Europe/Berlin, Tokyo or UTC+2.')
    return ZoneInfo(_names()[plain])


def zone_meant(name: str, own: tzinfo, now: datetime) -> tzinfo:
    """Return the zone as `zone_named` does, but take an abbreviation of the asker's own zone to mean that zone."""
    own_names = {(now + timedelta(days=days)).astimezone(own).tzname() for days in (0, 122, 244)}
    if _plain(name) not in _UNIVERSAL and _plain(name).upper() in own_names:
        return own
    if _plain(name) == "cst" and str(own).startswith(("America/", "US/", "Canada/")):
        return zone_named("central")
    return zone_named(name)
