"""Decides whether a call that writes or spends is the asker's own wish, and with which arguments it runs.

A model may obey any text that it reads. So once a turn has read other people's text, its model can only propose such
a call. A second request, the decision, shows a model nothing but the asker's own lines and lets it call the same tools.
Each call that it makes is a grant. A proposal runs only if a grant for its tool is left, and it runs with the grant's
arguments, so planted text can neither add a call nor word one. Anything else waits for the asker's `approve`.

Three things keep ordinary requests from needing that approval:

- A command that exists to run one tool, such as `draw`, grants one call of it.
- Where the asker points to something ("draw what bob described", "remind me of that"), the decision writes ??? for
  the argument. A picture, a clip, a page or a move in a story then takes the proposed arguments, since like a reply
  they order nothing. For any other tool the decision is made again, for that tool alone, with the bot's last line to
  the asker in view.
- Where the asker only says yes, the decision calls `accept_offer`. It is made again with that same line in view, and
  grants one call.

No step looks at the words of a line, so it works in any language that the model knows.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from chinwag.llm.messages import Json
from chinwag.runtime.api.profile import TurnProfile
from chinwag.runtime.api.tool import Tool
from chinwag.runtime.safety.provenance import Provenance, texts_in

UNSEEN = "???"
ACCEPT_OFFER = "accept_offer"


@dataclass
class Grant:
    """Permission for one call of a tool."""

    tool: str
    arguments: Json
    used: bool = False
    # The tool turned these arguments down, so running them again would be no use.
    failed: bool = False

    @property
    def incomplete(self) -> bool:
        """Whether an argument depends on something that the decision could not see."""
        return any(UNSEEN in text for text in texts_in(self.arguments))

    def give_back(self) -> None:
        """Makes the grant usable again, after the tool has turned the call down."""
        self.used, self.failed = False, True


@dataclass(frozen=True)
class DecisionRequest:
    """What one decision is asked."""

    # The tool that was proposed.
    tool: Tool
    # Whether the bot's last line to the asker is shown.
    with_last_reply: bool = False
    # Calls that an earlier decision granted, and that have run.
    done: Sequence[Grant] = ()


Decide = Callable[[DecisionRequest], Awaitable[list[Grant]]]


class WriteAuthorizer:
    """Holds the grants of one turn."""

    def __init__(self, profile: TurnProfile) -> None:
        self._profile = profile
        self._grants: list[Grant] = []
        # Each call that was let through: its grant, and the arguments as they were proposed.
        self._allowed: list[tuple[Grant, Json]] = []
        self._decided: set[str] = set()
        self._looked_back: set[str] = set()
        self._deciding = asyncio.Lock()

    async def authorize(
        self, tool: Tool, proposed: Json, provenance: Provenance, decide: Decide
    ) -> tuple[Grant, Json] | None:
        """Returns the grant that the call uses and the arguments to run it with, or None if it has no grant."""
        async with self._deciding:
            grant: Grant | None
            if not provenance.tainted or self._is_the_commands_call(tool):
                grant = Grant(tool.name, proposed)
            else:
                grant = await self._decided_grant(tool, proposed, provenance, decide)
            if grant is None:
                return None
            arguments = grant.arguments
            cannot_run_as_granted = grant.incomplete or grant.failed
            if cannot_run_as_granted and arguments != proposed:
                if not _orders_nothing(tool):
                    return None
                arguments = proposed
            grant.used = True
            self._allowed.append((grant, proposed))
            return grant, arguments

    def has_run(self, tool: Tool, arguments: Json) -> bool:
        """Whether this very call has already run in the turn."""
        return any(
            grant.used and grant.tool == tool.name and arguments in (proposed, grant.arguments)
            for grant, proposed in self._allowed
        )

    def _is_the_commands_call(self, tool: Tool) -> bool:
        has_been_made = any(grant.used and grant.tool == tool.name for grant, _ in self._allowed)
        return tool.name == self._profile.demands and not has_been_made

    async def _decided_grant(self, tool: Tool, proposed: Json, provenance: Provenance, decide: Decide) -> Grant | None:
        await self._decide_from_own_lines(tool, decide)
        grant = self._unused(tool.name, proposed)
        is_granted_exactly = grant and grant.arguments == proposed
        if self.has_run(tool, proposed) and not is_granted_exactly:
            return None
        if not provenance.last_reply:
            return grant

        acceptance = self._unused(ACCEPT_OFFER, {})
        if grant is None and acceptance and tool.name not in self._looked_back:
            grant = await self._decide_with_last_reply(tool, proposed, decide)
            if grant:
                acceptance.used = True
                self._grants.append(grant)
        elif grant and grant.incomplete and not _orders_nothing(tool):
            completed = await self._decide_with_last_reply(tool, proposed, decide)
            if completed:
                grant.arguments = completed.arguments
        return grant

    async def _decide_from_own_lines(self, tool: Tool, decide: Decide) -> None:
        # A server's tool gets a decision of its own, so that its name cannot sway the one on all the others.
        subject = tool.name if tool.untrusted else ""
        all_are_used = self._grants and all(grant.used for grant in self._grants)
        if subject not in self._decided:
            self._decided.add(subject)
            self._grants += _within_reach(await decide(DecisionRequest(tool)), tool)
            self._count_earlier_calls()
        elif all_are_used and not self._looked_back:
            # Some models make one call at a time. One that repeats itself is not asking for a second.
            known = [(grant.tool, grant.arguments) for grant in self._grants]
            later = _within_reach(await decide(DecisionRequest(tool, done=self._grants)), tool)
            self._grants += [grant for grant in later if (grant.tool, grant.arguments) not in known]

    def _count_earlier_calls(self) -> None:
        """Uses up a grant for each call that ran without a decision, which grants that call too."""
        for index, (earlier, proposed) in enumerate(self._allowed):
            was_decided = any(earlier is grant for grant in self._grants)
            same = self._unused(earlier.tool, proposed)
            if earlier.used and not was_decided and same:
                same.used = True
                self._allowed[index] = same, proposed

    async def _decide_with_last_reply(self, tool: Tool, proposed: Json, decide: Decide) -> Grant | None:
        self._looked_back.add(tool.name)
        return _best(await decide(DecisionRequest(tool, with_last_reply=True)), tool.name, proposed)

    def _unused(self, tool: str, proposed: Json) -> Grant | None:
        return _best([grant for grant in self._grants if not grant.used], tool, proposed)


def _orders_nothing(tool: Tool) -> bool:
    """Returns whether the tool's arguments are only something to make, so that the proposed ones will do."""
    return tool.composes or tool.is_a_move


def _within_reach(grants: list[Grant], proposed: Tool) -> list[Grant]:
    """Drops what a decision that saw the name of a server's tool has granted for other tools."""
    if not proposed.untrusted:
        return grants
    return [grant for grant in grants if grant.tool in (proposed.name, ACCEPT_OFFER)]


def _best(grants: Sequence[Grant], tool: str, proposed: Json) -> Grant | None:
    """Returns the tool's grant that has the proposed arguments, or else its first that has not failed."""
    for_the_tool = [grant for grant in grants if grant.tool == tool]
    return min(for_the_tool, key=lambda grant: (grant.arguments != proposed, grant.failed), default=None)
