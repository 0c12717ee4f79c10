"""What the two word services have in common: JSON by GET."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from chinwag.infra.http.client import Http
from chinwag.infra.http.faults import Unavailable, check_status, talking_to


async def get_json(
    http: Http, service: str, base: str, path: str, query: Mapping[str, str], accept: Iterable[int]
) -> tuple[int, Any]:
    """The status, which is 200 or in `accept`, and the body. An error's body that is not JSON is None."""
    if not base:
        raise Unavailable(service, "the bot's owner has cleared its address")
    with talking_to(service):
        response = await http.get(base + path, query)
        check_status(service, response, *accept)
        try:
            return response.status, json.loads(response.body)
        except ValueError:
            if response.status == 200:
                raise
            return response.status, None
