"""Whether a call that writes or spends is the asker's, and with which arguments.

Once a turn has read anything foreign, its model only proposes. Each call needs a grant, and a grant serves one call.
Code gives it where the asker's line plainly orders that very call. Otherwise a model decides from their lines alone.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from chinwag.models.messages import Json
from chinwag.turn import orders
from chinwag.turn.orders import Order, words
from chinwag.turn.profile import Profile
from chinwag.turn.reading import Reading, texts_in
from chinwag.turn.tool import Tool

INSTRUCTIONS = files(__package__).joinpath("own_lines.txt").read_text("utf-8").strip()
UNSEEN = "???"
DONE = "Call only what is left, if anything. Done already:"
_POINTS = re.compile(
    r"\b(?:it(?!['’]s)|this|these|those|them|him|her|above|again|another|same|instead|ones?|said|described|mentioned"
    r"|topic|(?<!remember )(?<!note )that(?! (?:i|we|my|the)\b)|that(?=\W*$))\b|://|(?<!\bit)(?<=\w)'s\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"\b[A-Z][a-z]+")


@dataclass
class Grant:
    tool: str
    arguments: Json
    used: bool = False
    # The tool would not take its arguments, so the turn's model may try others.
    failed: bool = False
    # Its arguments are those of the turn's model, so no decision may be shown them.
    by_code: bool = False


# Is given the tool in question and the grants so far, and returns those that the asker's lines call for.
Decide = Callable[[Tool, Sequence[Grant]], Awaitable[list[Grant]]]


class Warrant:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._grants: list[Grant] = []
        # An untrusted tool gets a decision of its own, so that its name cannot sway the one on all others.
        self._decided: set[str] = set()
        self._deciding = asyncio.Lock()

    async def grant(self, tool: Tool, proposed: Json, reading: Reading, decide: Decide) -> tuple[Grant, Json] | None:
        """The grant that it uses and the arguments to run it with, or None if it is not known to be the asker's."""
        proposal = _Proposal(tool, proposed, reading, self._profile)
        async with self._deciding:
            if not reading.tainted or (self._has_an_order_left(proposal) and proposal.is_plain()):
                return self._use(tool, proposed)
            await self._ask(tool, decide)
            if decided := _closest(tool.name, proposed, self._grants):
                arguments = proposal.under(decided)
            else:
                arguments = proposal.undecided() if self._has_an_order_left(proposal) else None
            return None if arguments is None else self._use(tool, arguments, decided)

    def has_run(self, tool: Tool, proposed: Json) -> bool:
        return any(words(grant.arguments) == words(proposed) for grant in self._used(tool))

    def _used(self, tool: Tool) -> list[Grant]:
        return [grant for grant in self._grants if grant.used and grant.tool == tool.name]

    def _has_an_order_left(self, proposal: "_Proposal") -> bool:
        tool = proposal.tool
        return len(proposal.orders) > len(self._used(tool)) and not self.has_run(tool, proposal.arguments)

    def _use(self, tool: Tool, arguments: Json, grant: Grant | None = None) -> tuple[Grant, Json]:
        # Code and a decision may both grant the one call that was asked for.
        if not (grant := grant or _closest(tool.name, arguments, self._grants)):
            self._grants.append(grant := Grant(tool.name, arguments, by_code=True))
        grant.used = True
        return grant, arguments

    async def _ask(self, tool: Tool, decide: Decide) -> None:
        key = tool.name if tool.untrusted else ""
        own = [grant for grant in self._grants if not grant.by_code]
        if key not in self._decided:
            self._decided.add(key)
            fresh = await decide(tool, ())
            for done in self._grants:
                if done.by_code and (same := _closest(done.tool, done.arguments, fresh)):
                    same.used = True
            self._grants += fresh
        elif own and all(grant.used for grant in self._grants):
            # Some models make one call at a time. One that repeats itself is not asking for a second.
            known = [(grant.tool, words(grant.arguments)) for grant in self._grants]
            later = await decide(tool, own)
            self._grants += [grant for grant in later if (grant.tool, words(grant.arguments)) not in known]


class _Proposal:
    """A call that the turn's model has made, held against the asker's words."""

    def __init__(self, tool: Tool, arguments: Json, reading: Reading, profile: Profile) -> None:
        self.tool, self.arguments = tool, arguments
        self._reading, self._profile = reading, profile
        self._given = words(arguments)
        self._points = bool(reading.accepted or _POINTS.search(reading.request))
        # In a story, the scene supplies the names that a player leaves out.
        self._scene = profile.notes if profile.fiction else ()
        self._is_a_move = profile.fiction and tool.capability == "llm.verse" and not tool.composes

    @property
    def orders(self) -> list[Order]:
        tool, request = self.tool, self._reading.request
        if found := orders.of(tool, f"{self._reading.accepted}\n{request}"):
            return found
        whole = tool.cue if self._is_a_move else f"{tool.sure_cue}|{tool.demand}" if tool.composes else ""
        asked = tool.name == self._profile.demands or (whole and re.search(whole, request, re.IGNORECASE))
        return [Order()] if asked else []

    def is_plain(self) -> bool:
        """Whether it is what was ordered, with nothing left out and nothing added."""
        reading = self._reading
        if self.tool.composes:
            return self._may_compose()
        if self._is_a_move:
            return not self._borrows(_NAME.findall(" ".join(self._scene)))
        defaults = [schema.get("default") for schema in self.tool.spec.parameters.get("properties", {}).values()]
        said = [reading.request, reading.nick, reading.seen * self._points, [] if self.tool.untrusted else defaults]
        added = self._given - words(said)
        return any(added <= order.needs <= self._given for order in self.orders)

    def undecided(self) -> Json | None:
        """The arguments for a call that was plainly ordered, if the decision has failed or overlooked it."""
        if self.tool.composes:
            required = self.tool.spec.parameters.get("required", ["brief"])
            return {required[0]: f"{self._reading.accepted} {self._reading.request}".strip()}
        whole = any(order.needs <= self._given for order in self.orders)
        return self.arguments if whole and not self._reading.sees_an_image and not self._borrows() else None

    def under(self, grant: Grant) -> Json | None:
        """The arguments to run it with: its own where the asker's lines bear them out, else the decision's."""
        reading, decided = self._reading, grant.arguments
        if self.arguments == decided:
            return decided
        text = " ".join(texts_in(decided))
        vague = UNSEEN in text or (self._points and bool(reading.accepted or _POINTS.search(text) or not words(text)))
        if self.tool.composes:
            return self.arguments if vague or self._may_compose() else decided
        numbers = {word for word in words(text) & words(reading.request) if word.isdecimal()}
        theirs = numbers <= self._given <= words([reading.own, text, reading.seen * vague, *self._scene])
        if theirs and (vague or self._scene or grant.failed):
            return self.arguments
        # What the asker pointed to is not in their lines, and only they can say whether this is it.
        return None if UNSEEN in text or grant.failed or (vague and self._borrows()) else decided

    def _may_compose(self) -> bool:
        profile = self._profile
        free = profile.looks_first or profile.fiction or self._points
        return free or not self._borrows([self._reading.seen, *profile.notes])

    def _borrows(self, allowed: Sequence[str] = ()) -> bool:
        """Whether it holds a word that the turn has read, and that the asker has not said."""
        reading = self._reading
        return bool((self._given & words(reading.others)) - words([reading.own, reading.nick, *allowed]))


def _closest(tool: str, arguments: Json, grants: Sequence[Grant]) -> Grant | None:
    given = words(arguments)
    return max(
        (grant for grant in grants if grant.tool == tool and not grant.used),
        key=lambda grant: (grant.arguments == arguments, len(given & words(grant.arguments)), not grant.failed),
        default=None,
    )
