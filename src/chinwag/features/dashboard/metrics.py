"""`/metrics`, in Prometheus's text format."""

import asyncio
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING

from aiohttp import web

from chinwag.core.logs import log
from chinwag.features.dashboard.door import Door, LoginRefused, headers_for
from chinwag.features.dashboard.health import networks, obstacle_to_saving
from chinwag.features.dashboard.present import JOB_STATES, count_jobs
from chinwag.features.dashboard.tallies import BOUNDS, Counts, Labels, Tallies
from chinwag.infra.store.database import DatabaseError
from chinwag.runtime.api.call import Services
from chinwag.runtime.jobs.queue import SAY

if TYPE_CHECKING:
    from prometheus_client import Metric

# Each metric's labels and help.
COUNTERS = {
    "model_calls": ("model workload status", "Attempts at a call. The status is success or a class of failure."),
    "model_cost_dollars": ("model workload", "What calls with a known price have cost."),
    "model_unpriced_calls": ("model", "Attempts whose price is unknown."),
    "model_prompt_tokens": ("model", "Tokens sent, cached ones included."),
    "model_cached_tokens": ("model", "Tokens sent that the provider had in its cache."),
    "model_completion_tokens": ("model", "Tokens received."),
    "replies": ("outcome", "Replies and errors that have a trace for why."),
    "guards_fired": ("guard", "Guards that fired in those."),
    "tool_calls": ("tool status", "Calls to tools in those."),
}
HISTOGRAMS = {
    "model_call_seconds": ("model", "How long a successful call took."),
    "turn_seconds": ("", "From a request to its reply, where a turn was taken."),
}
GAUGES = {
    "networks_connected": ("", "IRC networks that the bot is on."),
    "slots_running": ("", "Calls to models in flight."),
    "slots_queued": ("", "Calls that wait for a slot."),
    "slots_limit": ("", "maxConcurrentLLMCalls."),
    "database_up": ("", "Whether the database answered this scrape."),
    "database_saving": ("", "0 while the database turns changes down, as on a full disk or under a lock."),
    "jobs": ("kind state", "Stored jobs."),
    "budget_spent_dollars": ("period", "What the whole bot has spent in this UTC day or month."),
    "budget_limit_dollars": ("period", "The cap on that. Absent where there is none."),
}
_FORMAT = "text/plain; version=0.0.4; charset=utf-8"

Readings = Mapping[str, Mapping[Labels, float]]


class Metrics:
    """There is one: `services.state(Metrics)`. It counts from when it is made, whether or not there is a token."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._tallies = Tallies(services.outbox.redact)
        services.gateway.ledger.watchers.append(self._tallies.count_attempt)
        services.reply_traces.watchers.append(self._tallies.count_reply)

    async def serve(self, request: web.Request) -> web.Response:
        headers = headers_for(request)
        try:
            self._services.state(Door).admit(request)
        except LoginRefused as refusal:
            reason = refusal.reason or "Send the header `Authorization: Bearer` with plugins.LLM.adminToken."
            return web.Response(status=refusal.status, text=f"{reason}\n", headers=headers | refusal.headers)
        exposition = _Exposition(self._tallies.so_far(), await self._readings())
        return web.Response(body=await asyncio.to_thread(exposition.text), headers=headers | {"Content-Type": _FORMAT})

    async def _readings(self) -> Readings:
        services, slots = self._services, self._services.gateway.slots
        readings: dict[str, Mapping[Labels, float]] = {
            "networks_connected": {(): len(networks(services))},
            "slots_running": {(): slots.running},
            "slots_queued": {(): slots.queued},
            "slots_limit": {(): slots.size},
        }
        try:
            jobs = await services.database.run(lambda db: count_jobs(db, services.clock.now()))
            standings = dict(zip(("day", "month"), await services.gateway.budget.of_the_bot(), strict=True))
            saving = not await obstacle_to_saving(services)
        except DatabaseError as error:
            log.error("Jobs and budgets are left out of the metrics: %s", error)
            return readings | {"database_up": {(): 0}, "database_saving": {(): 0}}
        kinds = [SAY, *(kind.name for kind in services.hooks.jobs)]
        return readings | {
            "database_up": {(): 1},
            "database_saving": {(): int(saving)},
            "jobs": {(kind, state): jobs[kind, state] for kind in kinds for state in JOB_STATES},
            "budget_spent_dollars": {(period,): one.spent for period, one in standings.items()},
            "budget_limit_dollars": {
                (period,): one.cap.dollars for period, one in standings.items() if one.cap.dollars
            },
        }


class _Exposition:
    """A collector of its own: the library's global registry would outlive a reload, and is other plugins' too."""

    def __init__(self, counts: Counts, readings: Readings) -> None:
        self._counts = counts
        self._readings = readings

    def text(self) -> bytes:
        from prometheus_client import generate_latest

        return generate_latest(self)

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client import ProcessCollector
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

        plain = (CounterMetricFamily, COUNTERS, self._counts.sums), (GaugeMetricFamily, GAUGES, self._readings)
        for kind, declared, known in plain:
            for name, (labels, help) in declared.items():
                family = kind(f"chinwag_{name}", help, labels=labels.split())
                for values, number in known.get(name, {}).items():
                    family.add_metric(values, number)
                yield family
        ends = [*(str(float(bound)) for bound in BOUNDS), "+Inf"]
        for name, (labels, help) in HISTOGRAMS.items():
            histogram = HistogramMetricFamily(f"chinwag_{name}", help, labels=labels.split())
            for values, spread in self._counts.spreads[name].items():
                histogram.add_metric(values, list(zip(ends, accumulate(spread.counts), strict=True)), spread.total)
            yield histogram
        yield from ProcessCollector(registry=None).collect()
