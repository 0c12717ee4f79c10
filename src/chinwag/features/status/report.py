"""What the model is told of a page. Times are given as ages, which need no zone."""

import asyncio

from chinwag.core.text import duration
from chinwag.features.status.board import Reading, Source
from chinwag.features.status.feed import Incident
from chinwag.infra.http.faults import Unavailable
from chinwag.llm.messages import Json

STALE_AFTER = 600
# Less than the tool's own limit, so that one slow page doesn't cost the others their answer.
PATIENCE = 15
MOST_INCIDENTS, MOST_COMPONENTS, MOST_MAINTENANCE, MOST_PAST = 4, 10, 2, 5


async def report(source: Source, with_history: bool, now: float) -> Json:
    page, reading, history = source.page, None, None
    fault = str(Unavailable(f"{page.name}'s status page", "it took too long to answer"))
    try:
        async with asyncio.timeout(PATIENCE):
            reading = await source.read()
            history = await source.history() if with_history else None
    except Unavailable as error:
        fault = str(error)
    except TimeoutError:
        pass
    told: Json = {"service": page.name}
    if not reading:
        told["error"] = f"{fault} That doesn't show whether {page.name} is up."
        if not (reading := source.last if page.polled else None):
            return told
    told |= _present(reading, now)
    if with_history:
        past = sorted((one for one in history or () if one.over), key=lambda one: -(one.ended or 0))
        told["past_incidents"] = "unknown" if history is None else [_past(one, now) for one in past[:MOST_PAST]]
    return told


def _present(reading: Reading, now: float) -> Json:
    summary, age = reading.summary, now - reading.at
    ongoing = [one for one in reading.incidents or () if not one.over]
    shown = [_open(one, now) for one in ongoing[:MOST_INCIDENTS]]
    extras = {
        "stale": age > STALE_AFTER,
        "read": _when(reading.at, now) if age >= 60 else "",
        "more_open_incidents": len(ongoing) - len(shown),
        "affected": summary.affected[:MOST_COMPONENTS],
        "more_affected": len(summary.affected[MOST_COMPONENTS:]),
        "maintenance": [
            _given(title=one.title, status=one.status, start=_when(one.began, now))
            for one in sorted(summary.maintenance, key=lambda one: one.began or 0)[:MOST_MAINTENANCE]
        ],
    }
    incidents = "unknown" if reading.incidents is None else shown
    return {"overall": summary.description, "open_incidents": incidents} | _given(**extras)


def _open(one: Incident, now: float) -> Json:
    return _given(title=one.title, impact=one.impact, status=one.status, began=_when(one.began, now), update=one.update)


def _past(one: Incident, now: float) -> Json:
    return _given(title=one.title, impact=one.impact, began=_when(one.began, now), resolved=_when(one.ended, now))


def _given(**values: object) -> Json:
    return {name: value for name, value in values.items() if value}


def _when(at: float | None, now: float) -> str:
    if at is None:
        return ""
    return f"in {duration(at - now)}" if at > now + 60 else f"{duration(now - at)} ago"
