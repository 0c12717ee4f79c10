from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Said:
    """A line of remembered conversation."""

    at: float
    # The speaker; for the bot's own lines, the person whom it answered.
    person: str
    nick: str
    text: str
    by_bot: bool = False
    # Not addressed to the bot, and so withheld as soon as the channel turns `privacyOptInOnly` back on.
    overheard: bool = False
    # The server's id for the line or, for the bot's own, for the line that it answers.
    msgid: str = field(default="", compare=False)
    answers: str = field(default="", compare=False)
