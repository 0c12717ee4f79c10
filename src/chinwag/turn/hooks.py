"""The points at which a feature can join a turn, or the engine's life."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from chinwag.conversation.heard import Heard
from chinwag.models.messages import Image
from chinwag.turn.call import Call, Parts
from chinwag.turn.tool import Tool

if TYPE_CHECKING:
    from chinwag.turn.feature import Request

# Gives a turn a sentence about its asker, as data, or nothing.
Note = Callable[[Call], Awaitable[str | None]]
# Gives a turn the images that its question points to, or a sentence on why one is missing.
Attach = Callable[[Call, str], Awaitable[Sequence[Image | str]]]
# Gives a turn tools that are known only at run time.
Toolset = Callable[[Call], Awaitable[Sequence[Tool]]]
# Says whether a request may go on to admission. False drops it without a word.
Gate = Callable[[Parts, "Request"], Awaitable[bool]]
# Acts on a model's accepted answer, and returns the text to send.
Rewrite = Callable[[Call, str], Awaitable[str]]
# Is told each line of a channel where `privacyOptInOnly` is off, the bot's own too. It must not wait.
Listener = Callable[[Parts, Heard], None]
# Runs from the engine's start until it is cancelled.
Background = Callable[[Parts], Coroutine[Any, Any, None]]


@dataclass
class Hooks:
    notes: list[Note] = field(default_factory=list)
    attachers: list[Attach] = field(default_factory=list)
    toolsets: list[Toolset] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)
    rewrites: list[Rewrite] = field(default_factory=list)
    listeners: list[Listener] = field(default_factory=list)
    backgrounds: list[Background] = field(default_factory=list)
