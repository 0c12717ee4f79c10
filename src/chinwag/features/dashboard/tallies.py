"""What this process has done since it started, as plain numbers, so that counting needs no library.

No label names a person or a channel, and each has a bounded number of values.
"""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field

from chinwag.infra.store.reply_traces import Reply
from chinwag.llm.billing.ledger import SUCCESS, UsageRecord

MOST_VALUES = 50
OTHER = "other"
# Seconds: the upper ends of a histogram's buckets.
BOUNDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)

Labels = tuple[str, ...]


@dataclass
class Spread:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))
    total: float = 0.0

    def add(self, seconds: float) -> None:
        seconds = max(seconds, 0)  # The clock can be set back.
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.total += seconds


@dataclass
class Counts:
    # By the metric's name, and then by its labels' values.
    sums: defaultdict[str, defaultdict[Labels, float]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(float))
    )
    spreads: defaultdict[str, defaultdict[Labels, Spread]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Spread))
    )


class Tallies:
    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._counts = Counts()
        # By label, each value so far and how it is shown.
        self._values = defaultdict[str, dict[str, str]](dict)
        # A job's reply is counted on the database's thread.
        self._lock = threading.Lock()
        for outcome in ("reply", "error"):
            self._counts.sums["replies"][outcome,] = 0

    def count_attempt(self, attempt: UsageRecord) -> None:
        with self._lock:
            sums, tokens = self._counts.sums, attempt.tokens
            model, workload = self._bounded("model", attempt.model), self._bounded("workload", attempt.workload)
            sums["model_calls"][model, workload, attempt.status] += 1
            if attempt.dollars is None:
                sums["model_unpriced_calls"][model,] += 1
            else:
                sums["model_cost_dollars"][model, workload] += attempt.dollars
            sums["model_prompt_tokens"][model,] += tokens.prompt
            sums["model_cached_tokens"][model,] += tokens.cached
            sums["model_completion_tokens"][model,] += tokens.completion
            if attempt.status == SUCCESS:
                self._counts.spreads["model_call_seconds"][model,].add(attempt.seconds)

    def count_reply(self, reply: Reply) -> None:
        with self._lock:
            sums, trace = self._counts.sums, reply.trace
            sums["replies"]["error" if trace.failed else "reply",] += 1
            for guard in trace.guards:
                sums["guards_fired"][self._bounded("guard", guard),] += 1
            for tool, status in trace.tools:
                sums["tool_calls"][self._bounded("tool", tool, 2 * MOST_VALUES), status] += 1
            if trace.turn:
                self._counts.spreads["turn_seconds"][()].add(reply.at - trace.began)

    def so_far(self) -> Counts:
        with self._lock:
            return deepcopy(self._counts)

    def _bounded(self, label: str, value: str, most: int = MOST_VALUES) -> str:
        known = self._values[label]
        if value not in known and len(known) < most:
            known[value] = self._redact(value)
        return known.get(value, OTHER)
