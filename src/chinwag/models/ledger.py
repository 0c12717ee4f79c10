"""Every attempt at a call leaves a usage row and a `completion_timing` line."""

import zlib
from dataclasses import dataclass

from sqlalchemy import Connection

from chinwag.core.line import Line
from chinwag.core.logs import fields, log, request_id
from chinwag.core.recent import Recent
from chinwag.core.setting import Settings
from chinwag.models import prices
from chinwag.models.failures import Failure, Fault
from chinwag.models.messages import Completion, Prompt, Tokens
from chinwag.models.providers import Model
from chinwag.models.workloads import Workload
from chinwag.store.database import Database
from chinwag.store.tables import usage

# The provider may have done the work, and may bill it.
_PERHAPS_BILLED = (Failure.TIMEOUT, Failure.UNREADABLE)


@dataclass(frozen=True)
class Purpose:
    """On whose behalf a call is made, and what to call it in the log."""

    line: Line
    workload: Workload
    op: str
    background: bool = False


class Ledger:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._last_call: Recent[tuple[str, str, str], float] = Recent(1000)

    def record(
        self,
        purpose: Purpose,
        model: Model,
        prompt: Prompt,
        outcome: Completion | Fault,
        began: float,
        ended: float,
    ) -> None:
        line, tokens = purpose.line, outcome.tokens or Tokens()
        failure = outcome.kind if isinstance(outcome, Fault) else None
        status = failure.name.lower() if failure else "success"
        elapsed_ms = round((ended - began) * 1000)

        # A provider's cache is warm for a recent request with the same head, and heads differ by place.
        lane = (str(model), line.place.network, line.place.key)
        gap = round(began - self._last_call[lane], 1) if lane in self._last_call else -1
        self._last_call[lane] = began
        texts = [*(message.text for message in prompt.messages), *(text for s in prompt.steps for text in s.results)]
        head = " ".join([*(tool.name for tool in prompt.tools), prompt.system])
        call = fields(
            op=purpose.op,
            model=model,
            msgs=1 + len(prompt.messages) + sum(1 + len(step.results) for step in prompt.steps),
            msg_chars=len(prompt.system) + sum(map(len, texts)),
            tools=len(prompt.tools),
            prefix_hash=f"{zlib.crc32(head.encode()):08x}",
            gap_s=gap,
            elapsed_ms=elapsed_ms,
        )
        counts = {
            "prompt_tokens": tokens.prompt,
            "cached_tokens": tokens.cached,
            "completion_tokens": tokens.completion,
        }
        if isinstance(outcome, Fault):
            result = fields(result="error", error_type=status)
        else:
            result = fields(**counts, tool_calls=len(outcome.calls))
        log.warning("completion_timing %s %s", call, result)

        row = {
            "at": began,
            "request_id": request_id.get(),
            "network": line.place.network,
            "place": line.place.key,
            "person": line.person_key,
            "nick": line.place.fold(line.person.nick),
            "workload": purpose.workload.label,
            "model": str(model),
            "status": status,
            "elapsed_ms": elapsed_ms,
            **counts,
        }
        free = failure is not None and failure not in _PERHAPS_BILLED and outcome.tokens is None
        own_prices = self._settings.get(prices.model_prices)

        def write(db: Connection) -> None:
            cost = 0.0 if free else prices.cost(model, outcome.tokens, own_prices)
            db.execute(usage.insert(), {**row, "cost": cost})

        self._database.later(write)
