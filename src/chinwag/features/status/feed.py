"""Statuspage's API, and incident.io's imitation of it.

A list with one unreadable incident is refused whole, since leaving that one out would look like its end.
"""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from chinwag.features.status.pages import Page
from chinwag.features.status.text import inert
from chinwag.infra.http.client import Http
from chinwag.infra.http.faults import Unavailable, check_status, talking_to

T = TypeVar("T")

# incident.io's summary stops there.
COMPONENTS_IN_A_SUMMARY = 25
_OVER = ("resolved", "postmortem", "completed")
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class Throttled(Unavailable):
    def __init__(self, service: str, seconds: float) -> None:
        super().__init__(service, "it has had too many requests")
        self.seconds = seconds


@dataclass(frozen=True, slots=True)
class Incident:
    id: str
    title: str
    status: str = "resolved"
    impact: str = ""
    update: str = ""
    began: float | None = None
    updated: float | None = None
    ended: float | None = None

    @property
    def over(self) -> bool:
        return self.status in _OVER

    @property
    def planned(self) -> bool:
        return self.impact == "maintenance" or self.status.startswith(("maintenance", "scheduled", "in progress"))

    def link(self, page: Page) -> str:
        """Not its `shortlink`, which could lead anywhere."""
        return f"{page.url}/incidents/{self.id}" if _ID.fullmatch(self.id) else page.url


@dataclass(frozen=True, slots=True)
class Summary:
    description: str
    # The components that aren't operational, as "name: state".
    affected: tuple[str, ...]
    maintenance: tuple[Incident, ...]
    # None where the summary doesn't list them.
    incidents: tuple[Incident, ...] | None
    # There is trouble, and there may be components that it leaves out.
    partial: bool
    # The page as a whole reports no trouble.
    all_clear: bool


class Feed:
    def __init__(self, http: Http, page: Page) -> None:
        self._http = http
        self._page = page
        self._tagged: dict[str, tuple[str, Any]] = {}

    async def summary(self) -> Summary:
        summary = await self._get("summary", _summary)
        if summary.partial:
            with suppress(Unavailable):
                return replace(summary, affected=await self._get("components", _affected))
        return summary

    async def history(self) -> tuple[Incident, ...]:
        """The latest incidents, open or not."""
        return await self._get("incidents", lambda body: _unplanned(body["incidents"]))

    async def _get(self, name: str, read: Callable[[Any], T]) -> T:
        service = f"{self._page.name}'s status page"
        value: T
        tag, value = self._tagged.get(name, ("", None))
        with talking_to(service):
            headers = {"Accept": "application/json"} | ({"If-None-Match": tag} if tag else {})
            response = await self._http.get(f"{self._page.url}/api/v2/{name}.json", headers=headers)
            if response.status == 304 and tag:
                return value
            if response.status == 429 and (wait := response.retry_after(time.time())) is not None:
                raise Throttled(service, wait)
            check_status(service, response)
            value = read(json.loads(response.body))
        self._tagged[name] = response.headers.get("ETag", ""), value
        return value


def _summary(body: Any) -> Summary:
    indicator, incidents = _state(body["status"]["indicator"]), body.get("incidents")
    components = _list(body.get("components") or [])
    return Summary(
        inert(body["status"].get("description") or indicator, 80),
        _affected({"components": components}),
        tuple(one for one in map(_incident, _list(body.get("scheduled_maintenances") or [])) if not one.over),
        None if incidents is None else _unplanned(incidents),
        indicator != "none" and len(components) == COMPONENTS_IN_A_SUMMARY,
        all_clear=indicator == "none",
    )


def _affected(body: Any) -> tuple[str, ...]:
    troubled = (part for part in _list(body["components"]) if part["status"] != "operational" and not part.get("group"))
    states = (f"{inert(part['name'], 60)}: {_state(part['status'])}" for part in troubled)
    return tuple(dict.fromkeys(states))


def _unplanned(entries: Any) -> tuple[Incident, ...]:
    return tuple({one.id: one for one in map(_incident, _list(entries)) if not one.planned}.values())


def _incident(entry: Any) -> Incident:
    if not isinstance(entry["id"], str | int) or not str(entry["id"]).encode():
        raise ValueError("id")
    status = _state(entry["status"])
    latest: Any = max(_list(entry.get("incident_updates") or []), key=lambda one: _shown(one) or 0, default={})
    updated = _shown(latest) or _time(entry, "updated_at")
    return Incident(
        str(entry["id"]),
        inert(entry["name"], 140).rstrip(".") or "Untitled",
        status,
        _state(entry.get("impact") or "none"),
        inert(latest.get("body") or "", 300),
        _time(entry, "scheduled_for", "started_at", "created_at"),
        updated,
        (_time(entry, "resolved_at") or updated) if status in _OVER else None,
    )


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError("list")
    return value


def _state(word: Any) -> str:
    if not re.fullmatch(r"[A-Za-z_ ]{1,30}", word):
        raise ValueError("state")
    return str(word).lower().replace("_", " ").replace("full outage", "major outage")


def _shown(update: Any) -> float | None:
    return _time(update, "display_at", "created_at")


def _time(entry: Any, *names: str) -> float | None:
    for name in names:
        with suppress(TypeError, ValueError):
            moment = datetime.fromisoformat(entry.get(name))
            # Some servers write the year 1 for "never".
            if 2000 < moment.year < 3000:
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
