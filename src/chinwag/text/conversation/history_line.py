"""The form in which lines are remembered and shown to a model."""

from dataclasses import dataclass, field
from datetime import tzinfo


@dataclass(frozen=True, slots=True, weakref_slot=True)
class HistoryLine:
    """A line of remembered conversation."""

    at: float
    # The speaker; for the bot's own lines, the person whom it answered.
    person: str
    nick: str
    text: str
    # The bot's own words. A reply of its own that may quote others has its nick, but not this.
    by_bot: bool = False
    # Not addressed to the bot, and so withheld as soon as the channel turns `privacyOptInOnly` back on.
    overheard: bool = False
    # The server's id for the line or, for the bot's own, for the line that it answers.
    msgid: str = field(default="", compare=False)
    answers: str = field(default="", compare=False)
    # For the question of a turn, its speaker's time zone, if known. It is never stored.
    zone: tzinfo | None = field(default=None, compare=False)
