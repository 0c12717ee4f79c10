"""What both services' clients do with a reply. No error repeats an address, which holds a key or coordinates."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from chinwag.core.errors import ChinwagError
from chinwag.core.text import one_line
from chinwag.net.client import Http, Unreachable


async def fetch(http: Http, service: str, url: str, query: Mapping[str, str], key_variable: str = "") -> Any:
    try:
        response = await http.get(url, query)
    except Unreachable:
        raise ChinwagError(f"I couldn't reach {service}. Try again later.") from None
    if response.status == 429:
        raise ChinwagError(f"{service} has had too many requests from me. Try again later.")
    if response.status == 401 and key_variable:
        raise ChinwagError(f"{service} refused my key; the bot's owner should check {key_variable}.")
    if response.status != 200:
        raise ChinwagError(f"{service} answered with an error (HTTP {response.status}).")
    with reading(service):
        return json.loads(response.body)


@contextmanager
def reading(service: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise ChinwagError(f"{service} sent an answer that I can't read.") from None


def number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)


def optional(value: Any, factor: float = 1) -> float | None:
    return None if value is None else number(value) * factor


def words(value: Any) -> str:
    return one_line(value or "", 60)
