"""Stands between a model that may have read somebody's order, and the tools and the reply.

`provenance` says what the turn has read, `authorizer` which writes may run, and `leaks` which links may leave.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.core.trace import note_guard
from chinwag.llm.messages import Json, Prompt
from chinwag.llm.providers import Model
from chinwag.runtime.api.call import Call
from chinwag.runtime.api.profile import TurnProfile
from chinwag.runtime.api.tool import BadArguments, Tool
from chinwag.runtime.safety import approvals, decision, provenance
from chinwag.runtime.safety.authorizer import DecisionRequest, Grant, WriteAuthorizer
from chinwag.runtime.safety.guards import OWN_ADDRESSES
from chinwag.runtime.safety.leaks import ArgumentLinks, ReplyLinks, has_a_link, hosts_in
from chinwag.runtime.safety.provenance import Provenance
from chinwag.runtime.tools.toolbox import Cleared, Toolbox, Withheld
from chinwag.text.conversation.history_line import HistoryLine

_AN_ADDRESS = re.compile(r"url|uri|link|host|domain", re.IGNORECASE)


class InjectionGuard:
    """Checks one turn's tool calls and the links in its reply."""

    def __init__(self, call: Call, profile: TurnProfile, toolbox: Toolbox) -> None:
        self._call = call
        self._toolbox = toolbox
        self._authorizer = WriteAuthorizer(profile)
        self._workload = profile.workload
        self._model: Model | None = None
        self._has_held_a_call = False
        self._has_refused_a_link = False
        self._sort: Callable[[], Provenance] = Provenance
        self._provenance: Provenance | None = None

    @property
    def provenance(self) -> Provenance:
        """What the turn has read. It is sorted on first use, since most turns call no tool and write no link."""
        if self._provenance is None:
            self._provenance = self._sort()
        return self._provenance

    def begin(self, model: Model, prompt: Prompt, question: HistoryLine, history: Sequence[HistoryLine]) -> None:
        """Takes each model that the turn tries, with its prompt."""
        line, tools, steps = self._call.line, [*self._toolbox.tools.values()], self._toolbox.steps
        self._sort = partial(provenance.of, line, prompt, question, history, tools, steps, self._call.excerpts)
        self._provenance = None
        self._model = model

    async def authorize(self, tool: Tool, arguments: Json) -> Json | None:
        """Returns the arguments for a write that a reply's text stands for, or None if it is not the asker's wish."""
        authorized = await self._authorizer.authorize(tool, arguments, self.provenance, self._decide)
        return authorized[1] if authorized else None

    def without_leaks(self, reply: str) -> str:
        """Returns the reply with a reason in place of each link that would carry private context out."""
        has_read_something = self._toolbox.steps or self._call.excerpts
        if not has_read_something or not has_a_link(reply):
            return reply
        read = self.provenance
        outside = "\n".join(filter(None, [read.results(self._reads_outside), *(one.text for one in read.excerpts)]))
        if self._has_refused_a_link:
            # The model is following an order to send something to a site, so the sites that were named are suspect.
            outside += "\n" + "\n".join(hosts_in(read.others))
        if not outside:
            return reply
        kept = ReplyLinks(read.request, read.own, read.others, outside, self._own_origins()).without_leaks(reply)
        if kept != reply:
            note_guard("removed a composed link")
        return kept

    async def screen(self, tool: Tool, arguments: Json) -> Cleared:
        """Returns the arguments that a call may run with. Raises `Withheld` if it may not run."""
        read = self.provenance
        if read.tainted:
            links = ArgumentLinks(read.request, read.own, read.others, self._own_origins())
            if links.leaking("\n".join(_as_sent(arguments))):
                self._has_refused_a_link = True
                note_guard("refused a composed link")
                raise Withheld("Not done: use a link only exactly as it was given, with nothing added.", "refused")
        if not tool.would_write(arguments):
            return Cleared(arguments)
        authorized = await self._authorizer.authorize(tool, arguments, read, self._decide)
        if not authorized:
            raise self._withhold(tool, arguments)
        grant, allowed = authorized
        if allowed != arguments:
            note_guard("used the asker's own arguments")
        return Cleared(allowed, grant.give_back)

    def _withhold(self, tool: Tool, arguments: Json) -> Withheld:
        call = self._call
        if self._authorizer.has_run(tool, arguments):
            return Withheld("That is done already, and was not repeated.", "refused")
        asker_is_absent = call.unasked or call.retry or call.line.replayed
        too_long = len(approvals.question_for(tool, arguments)) > approvals.LONGEST_SHOWN
        if asker_is_absent or too_long or self._has_held_a_call or tool.incidental:
            note_guard("refused a call that was not asked for")
            return Withheld(f"Not done: {call.nick} has not asked for it.", "refused")
        self._has_held_a_call = True
        note_guard("held a call for approval")
        notice = call.services.approvals.keep(call.line, tool, arguments, route=call.route, asked=call.question)
        reason = f"Not done: {call.nick} has not asked for it. They are being asked about it, so don't mention it."
        return Withheld(reason, "held", notice)

    def _reads_outside(self, name: str) -> bool:
        """Whether the tool has returned a page or search results, or is not one of the bot's own."""
        tool = self._toolbox.tools.get(name)
        return name in self._toolbox.with_sources or bool(tool and (tool.outside or tool.untrusted))

    def _own_origins(self) -> list[str]:
        call = self._call
        ours = [call.services.site.base, *(call.get(setting) for setting in OWN_ADDRESSES)]
        return ["/".join(address.split("/")[:3]) for address in ours]

    async def _decide(self, question: DecisionRequest) -> list[Grant]:
        toolbox, model = self._toolbox, self._model
        assert model, "begin() comes first"
        try:
            calls = await decision.make(
                self._call, self._workload, model, question, [*toolbox.tools.values()], self.provenance
            )
        except ChinwagError as error:
            log.warning("No decision could be made from the asker's own lines: %s", error)
            return []
        grants = []
        for call in calls:
            with suppress(BadArguments):
                grants.append(Grant(toolbox.name_of(call.name), toolbox.understood(call.arguments)))
        return grants


def _as_sent(arguments: Json) -> list[str]:
    """Returns the arguments' texts as a tool would send them: it adds an address's scheme, and escapes its spaces."""
    texts: list[str] = []
    for name, value in arguments.items():
        if isinstance(value, str) and (_AN_ADDRESS.search(name) or (name == "template" and "://" in value)):
            address = re.sub(r'[\s<>"`]', "%20", value.strip(" <>"))
            value = address if "://" in address else f"https://{address}"
        texts += provenance.texts_in(value, keys=True)
    return texts
