"""Describes a kind of turn, such as chat, a scheduled task or narration."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chinwag.core.setting import Setting
from chinwag.llm.workloads import Workload
from chinwag.runtime.api.tool import Tool
from chinwag.runtime.safety.guards import GUARDS, Guard
from chinwag.text.checks.history_filters import FILTERS, Filter


@dataclass(frozen=True)
class TurnProfile:
    """What makes one kind of turn differ from another."""

    # Its name in the log.
    route: str
    workload: Workload
    personality: Setting[str]
    max_tokens: int = 4096
    # It follows the personality in the system message.
    addendum: str = ""
    # Lines of the place's conversation to give the model, instead of the usual context.
    scrollback: int | None = None
    # What goes between the lines of an answer.
    joiner: str = "\n"
    tools: bool = True
    # Whether the exchange joins the conversation's context, and is told to `after_turn` hooks.
    remembered: bool = True
    # The tool that the turn is for. The model is made to call it first; for one that can't, code does.
    demands: str = ""
    # Code also calls it for a model that only talks, unless that is to decline or to ask something.
    insists: bool = False
    # Data for this one turn.
    notes: tuple[str, ...] = ()
    # Whether features add their notes and attachments, such as the asker's instruction and memories.
    hooks: bool = True
    # The model may call other tools before the demanded one, and is made to call that only if it answers without.
    looks_first: bool = False
    # Seconds. Older lines are left out of the context.
    oldest: float = math.inf
    # Messages of the asker's own thread to give the model, with nothing of the channel's.
    own_thread: int | None = None
    # What the reply says was done is part of a story, and no report on the bot.
    fiction: bool = False
    # Fits the tools on offer to this one turn.
    fit_tools: Callable[[Sequence[Tool]], Sequence[Tool]] = tuple
    # What checks the model's reply. The first that objects gets it a second try.
    guards: tuple[Guard, ...] = GUARDS
    # What keeps the bot's own bad replies out of the history.
    history_filters: tuple[Filter, ...] = FILTERS
