"""What both services' clients do with a reply."""

import json
import math
from collections.abc import Mapping
from typing import Any

from chinwag.core.errors import ServiceError
from chinwag.core.text import one_line
from chinwag.infra.http.client import Http
from chinwag.infra.http.faults import check_status, talking_to


async def fetch(http: Http, service: str, url: str, query: Mapping[str, str], key_variable: str = "") -> Any:
    with talking_to(service):
        response = await http.get(url, query)
        if response.status == 401 and key_variable:
            raise ServiceError(f"{service} refused my key; the bot's owner should check {key_variable}.")
        check_status(service, response)
        return json.loads(response.body)


def number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)


def optional(value: Any, factor: float = 1) -> float | None:
    return None if value is None else number(value) * factor


def words(value: Any) -> str:
    return one_line(value or "", 60)
