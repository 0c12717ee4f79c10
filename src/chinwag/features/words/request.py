"""What the two word services have in common: JSON by GET, and failures that name the service."""

import json
from collections.abc import Container, Mapping
from typing import Any

from chinwag.core.errors import ChinwagError
from chinwag.net.client import Http, TooLarge, Unreachable


class Unavailable(ChinwagError):
    """Its text has nothing from the request or the reply, since either may hold a key."""

    def __init__(self, service: str, why: str = "I can't read its reply") -> None:
        super().__init__(f"{service} is unavailable: {why}.")


async def get_json(
    http: Http, service: str, base: str, path: str, query: Mapping[str, str], accept: Container[int]
) -> tuple[int, Any]:
    """The status, which is 200 or in `accept`, and the body, or None if that is not JSON."""
    if not base:
        raise Unavailable(service, "the bot's owner has cleared its address")
    try:
        response = await http.get(base + path, query)
    except TooLarge:
        raise Unavailable(service, "its reply is larger than 2 MiB") from None
    except Unreachable:
        raise Unavailable(service, "I can't reach it") from None
    if response.status == 429:
        raise Unavailable(service, "it has had too many requests")
    if response.status != 200 and response.status not in accept:
        raise Unavailable(service, f"it answered HTTP {response.status}")
    try:
        return response.status, json.loads(response.body)
    except (ValueError, RecursionError):
        return response.status, None
