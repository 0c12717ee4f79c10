"""What happened in a span of time, a slice at a time. It reads nobody's words."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection, func, select

from chinwag.infra.store.database import Database
from chinwag.infra.store.tables import replies, usage
from chinwag.llm.billing.caps import DAY
from chinwag.llm.billing.ledger import SUCCESS
from chinwag.llm.workloads import IMAGE

HOUR = 3600


@dataclass(frozen=True)
class Span:
    words: str
    slices: int
    seconds: int
    # Slices from one label on the time axis to the next.
    label_every: int

    @property
    def daily(self) -> bool:
        return self.seconds == DAY


SPANS = {"24h": Span("24 hours", 24, HOUR, 6), "7d": Span("7 days", 7, DAY, 2), "30d": Span("30 days", 30, DAY, 7)}


@dataclass
class Slice:
    """An hour or a UTC day."""

    start: float
    # Dollars, by network and place, and by model.
    places: defaultdict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))
    models: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    calls: int = 0
    unpriced: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    guards: Counter[str] = field(default_factory=Counter)
    # Successful calls for text, by their milliseconds. A picture takes ten times as long, and would hide them.
    times: Counter[int] = field(default_factory=Counter)


async def read(database: Database, span: Span, now: float) -> list[Slice]:
    """Oldest first. Each slice is a transaction of its own, so that a reply never waits for the whole span."""
    last = now // span.seconds * span.seconds
    starts = [last - back * span.seconds for back in reversed(range(span.slices))]
    return [await database.run(partial(_slice, start=start, end=start + span.seconds)) for start in starts]


def percentile(times: Counter[int], share: float) -> float | None:
    """In seconds, by nearest rank."""
    rank = math.ceil(times.total() * share)
    for milliseconds in sorted(times):
        if (rank := rank - times[milliseconds]) <= 0:
            return milliseconds / 1000
    return None


def cache_share(slices: Sequence[Slice]) -> float | None:
    sent = sum(one.prompt_tokens for one in slices)
    return min(sum(one.cached_tokens for one in slices) / sent, 1) if sent else None


def _slice(db: Connection, start: float, end: float) -> Slice:
    found, row = Slice(start), usage.c
    within = (row.at >= start) & (row.at < end)
    groups = row.network, row.place, row.model, row.status
    sums = func.count(), func.count(row.cost), *map(func.sum, (row.cost, row.prompt_tokens, row.cached_tokens))
    for network, place, model, status, calls, priced, dollars, prompt, cached in db.execute(
        select(*groups, *sums).where(within).group_by(*groups)
    ):
        found.places[network, place] += dollars or 0
        found.models[model] += dollars or 0
        found.calls += calls
        found.unpriced += calls - priced
        found.prompt_tokens += int(prompt)
        found.cached_tokens += int(cached)
        if status != SUCCESS:
            found.failures[status] += calls
    timed = select(row.elapsed_ms).where(within, row.status == SUCCESS, row.workload != IMAGE.label)
    found.times.update(db.scalars(timed).all())
    reply = replies.c
    # The pattern only saves parsing the many traces in which no guard fired.
    guarded = select(reply.details).where(reply.at >= start, reply.at < end, reply.details.not_like('%"guards": []%'))
    for details in db.scalars(guarded):
        found.guards.update(json.loads(details)["guards"])
    return found
