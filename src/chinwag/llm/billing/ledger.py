"""Every attempt at a call leaves a usage row and a `completion_timing` line."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.core.logs import fields, log, request_id
from chinwag.infra.store.database import Database
from chinwag.infra.store.tables import usage
from chinwag.llm.adapters.images import Picture, PictureRequest
from chinwag.llm.failures import Failure, Fault
from chinwag.llm.messages import Completion, Prompt, Tokens
from chinwag.llm.providers import Model
from chinwag.llm.workloads import Workload

SUCCESS = "success"
_INSERT = usage.insert()


@dataclass(frozen=True)
class Purpose:
    """On whose behalf a call is made, and what to call it in the log."""

    line: Line
    workload: Workload
    op: str
    background: bool = False


@dataclass(frozen=True, slots=True)
class UsageRecord:
    """What a usage row says, without who or where."""

    workload: str
    model: str
    status: str
    seconds: float
    dollars: float | None
    tokens: Tokens


class Ledger:
    """Records each attempt at a call in the usage table and the log, and tells its `watchers`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_call: BoundedDict[tuple[str, str, str], float] = BoundedDict(1000)
        self.watchers: list[Callable[[UsageRecord], None]] = []

    def record(
        self,
        purpose: Purpose,
        model: Model,
        prompt: Prompt,
        outcome: Completion | Fault,
        dollars: float | None,
        began: float,
        ended: float,
    ) -> None:
        """Record an attempt at a completion. `dollars` is None if the cost is unknown."""
        line, tokens = purpose.line, outcome.tokens or Tokens()

        # A provider's cache is warm for a recent request with the same head, and heads differ by place.
        cache_key = (str(model), line.place.network, line.place.key)
        gap = round(began - self._last_call[cache_key], 1) if cache_key in self._last_call else -1
        self._last_call[cache_key] = began
        texts = prompt.texts() + [text for step in prompt.steps for text in step.results]
        head = " ".join([*[tool.name for tool in prompt.tools], prompt.system])
        call = fields(
            op=purpose.op,
            model=model,
            msgs=len(texts) + len(prompt.steps),
            msg_chars=sum(map(len, texts)),
            tools=len(prompt.tools),
            prefix_hash=f"{zlib.crc32(head.encode()):08x}",
            gap_s=gap,
            elapsed_ms=round((ended - began) * 1000),
        )
        if isinstance(outcome, Fault):
            result = _error(outcome)
        else:
            result = fields(**_counts(tokens), tool_calls=len(outcome.calls))
        if purpose.op.startswith("compaction:"):
            # Nobody asked for it, so its line says what it cost.
            result += f" cost={'unknown' if dollars is None else f'{dollars:.6f}'}"
        log.warning("completion_timing %s %s", call, result)
        self._store(purpose, model, outcome, dollars, began, ended)

    def record_picture(
        self,
        purpose: Purpose,
        model: Model,
        wanted: PictureRequest,
        outcome: Picture | Fault,
        dollars: float | None,
        began: float,
        ended: float,
    ) -> None:
        """Record an attempt at a picture. Its prompt is stored only if a content filter refused it."""
        elapsed_ms = round((ended - began) * 1000)
        call = fields(op=purpose.op, model=model, prompt_chars=len(wanted.prompt), elapsed_ms=elapsed_ms)
        log.warning("completion_timing %s", f"{call} {_error(outcome)}" if isinstance(outcome, Fault) else call)
        refused = isinstance(outcome, Fault) and outcome.kind is Failure.CONTENT_BLOCKED
        self._store(purpose, model, outcome, dollars, began, ended, wanted.prompt if refused else None)

    def _store(
        self,
        purpose: Purpose,
        model: Model,
        outcome: Completion | Picture | Fault,
        dollars: float | None,
        began: float,
        ended: float,
        prompt: str | None = None,
    ) -> None:
        line, failure = purpose.line, outcome.kind if isinstance(outcome, Fault) else None
        status = failure.name.lower() if failure else SUCCESS
        attempt = UsageRecord(
            purpose.workload.label, str(model), status, ended - began, dollars, outcome.tokens or Tokens()
        )
        row = {
            "at": began,
            "request_id": request_id.get(),
            "network": line.place.network,
            "place": line.place.key,
            "person": line.person_key,
            "nick": line.place.fold(line.person.nick),
            "workload": attempt.workload,
            "model": attempt.model,
            "status": status,
            "elapsed_ms": round(attempt.seconds * 1000),
            "cost": dollars,
            "prompt": prompt,
            **_counts(attempt.tokens),
        }
        self._database.later(lambda db: db.execute(_INSERT, row), "usage")
        for watcher in self.watchers:
            watcher(attempt)


def _counts(tokens: Tokens) -> dict[str, int]:
    return {"prompt_tokens": tokens.prompt, "cached_tokens": tokens.cached, "completion_tokens": tokens.completion}


def _error(fault: Fault) -> str:
    return fields(result="error", error_type=fault.kind.name.lower())
