"""What a feature's code is handed: the request, and the engine's parts."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from chinwag.core.clock import Clock
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.core.setting import Setting
from chinwag.infra.consent.consent import Consent
from chinwag.infra.http.client import Http
from chinwag.infra.store.database import Database
from chinwag.infra.web.site import Site
from chinwag.llm.billing.ledger import Purpose
from chinwag.llm.gateway import Gateway
from chinwag.llm.messages import Json
from chinwag.llm.workloads import Workload
from chinwag.runtime.context.history import Context
from chinwag.runtime.context.redactions import Redactions
from chinwag.runtime.context.time_zones import TimeZones
from chinwag.runtime.dispatch.attempt import Attempt
from chinwag.runtime.dispatch.conversation_locks import ConversationLocks
from chinwag.runtime.dispatch.rate_limits import Bucket
from chinwag.runtime.dispatch.task_registry import TaskRegistry
from chinwag.runtime.jobs.queue import Jobs
from chinwag.runtime.output.outbox import Outbox
from chinwag.runtime.output.reply_traces import ReplyTraces
from chinwag.text.conversation.follow_ups import FollowUps

if TYPE_CHECKING:
    from chinwag.runtime.api.feature import Feature
    from chinwag.runtime.api.hooks import Hooks
    from chinwag.runtime.api.tool import Tool
    from chinwag.runtime.dispatch.dispatcher import Dispatcher
    from chinwag.runtime.dispatch.pasted_questions import PastedQuestions
    from chinwag.runtime.safety.approvals import PendingApprovals
    from chinwag.runtime.safety.tool_records import ToolRecords

T = TypeVar("T")


@dataclass(frozen=True)
class Services:
    host: Host
    clock: Clock
    database: Database
    gateway: Gateway
    context: Context
    outbox: Outbox
    http: Http
    features: Sequence["Feature"]
    # Those of all the features, in their order.
    hooks: "Hooks"
    follow_ups: FollowUps
    site: Site
    consent: Consent
    jobs: Jobs
    reply_traces: ReplyTraces
    tasks: TaskRegistry
    redactions: Redactions
    time_zones: TimeZones
    approvals: "PendingApprovals"
    tool_records: "ToolRecords"
    dispatcher: "Dispatcher"
    pasted_questions: "PastedQuestions"
    conversation_locks: ConversationLocks
    _states: dict[Any, Any] = field(default_factory=dict)

    def state(self, kind: Callable[["Services"], T]) -> T:
        """Return a feature's own state, `kind(services)`, made on first use. Its async `close` runs at the end."""
        if kind not in self._states:
            self._states[kind] = kind(self)
        made: T = self._states[kind]
        return made

    async def close_states(self) -> None:
        for made in reversed(self._states.values()):
            if hasattr(made, "close"):
                await made.close()


async def _nothing_is_authorized(_tool: "Tool", _arguments: Json) -> None:
    return None


@dataclass(frozen=True)
class Call:
    line: Line
    services: Services
    # Those of owner, admin and trusted that the asker had when the request was admitted.
    standing: frozenset[str] = frozenset()
    # Inside a turn, its profile's route.
    route: str = ""
    # The turn is the bot's own idea: the line was only overheard.
    unasked: bool = False
    # Inside a turn, what it is to answer.
    question: str = ""
    # The request timed out, and this is a later try in the background.
    retry: bool = False
    # The rate limit that the request has spent.
    paid: Bucket | None = None
    attempt: Attempt = field(default_factory=Attempt, compare=False)
    # For a `rewrite` hook that would do a tool's write. Returns the arguments to use, or None if it wasn't asked for.
    authorize: Callable[["Tool", Json], Awaitable[Json | None]] = _nothing_is_authorized

    def get(self, setting: Setting[T]) -> T:
        """The setting's value where the request was made."""
        return self.services.host.get(setting, self.line.place)

    def purpose(self, workload: Workload, op: str) -> Purpose:
        """For a call to a model on this request's behalf. One that nobody is waiting for gives way to people."""
        return Purpose(self.line, workload, op, background=self.unasked or self.retry or self.line.replayed)

    def has_small_model(self, workload: Workload) -> bool:
        """Return whether that work goes to a small model here, as the embedded one is."""
        return workload.model(self.services.host, self.line.place).provider.profile.small

    @property
    def by_admin(self) -> bool:
        return not self.standing.isdisjoint(("owner", "admin"))

    # Other people's tools may rely on these four.

    @property
    def nick(self) -> str:
        return self.line.person.nick

    @property
    def account(self) -> str:
        return self.line.person.account

    @property
    def channel(self) -> str:
        return self.line.place.channel

    @property
    def network(self) -> str:
        return self.line.place.network
