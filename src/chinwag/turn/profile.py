from dataclasses import dataclass

from chinwag.core.setting import Setting
from chinwag.models.workloads import Workload


@dataclass(frozen=True)
class Profile:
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
