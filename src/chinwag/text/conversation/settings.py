"""The settings that say whose lines the bot answers: its names, ignored nicks, relays and follow-ups."""

import re

from chinwag.core.line import Place
from chinwag.core.setting import Scope, Section, Settings, Words

section = Section("When to speak")
nicknames = section.setting("nicknames", Words(), Scope.CHANNEL, "Names that the bot answers to, besides its nick.")
nick_anywhere = section.setting(
    "nickAnywhere",
    True,
    Scope.CHANNEL,
    "Whether the bot's name addresses it anywhere in a line. Off, it does so only at the start or the end.",
)
ignore = section.setting(
    "ignore", Words(), Scope.CHANNEL, "Nicks that are never answered. A * stands for any characters."
)
relay_nicks = section.setting(
    "relayNicks",
    Words(),
    Scope.CHANNEL_BY_OWNER,
    "Bots that relay people from elsewhere as `<bob> text`, by nick or as nick!user@host. A * stands for any "
    "characters.",
)
AUTO = "auto"
USUAL_FOLLOW_UPS = 2


def _auto_or_count(text: str) -> str:
    if text.lower() != AUTO and not re.fullmatch(r"[0-9]{1,9}", text):
        raise ValueError("auto or a whole number, 0 or more")
    return text.lower()


max_followups = section.setting(
    "max_followups",
    AUTO,
    Scope.CHANNEL,
    f"Lines that somebody whom the bot has answered may send without its nick. `auto` means {USUAL_FOLLOW_UPS}, and "
    "while `privacyOptInOnly` is on, only in answer to a question of the bot's.",
    _auto_or_count,
    most=50,
)
followup_window = section.setting(
    "followup_window", 120, Scope.CHANNEL, "Seconds after an answer in which such a line may come.", most=3600
)


def where_the_nick_counts(settings: Settings, place: Place) -> str:
    """Return the sentence with which `ai` and `privacy` tell a channel which lines address the bot."""
    where = "anywhere in" if settings.get(nick_anywhere, place) else "at the start or end of"
    return f"My nick {where} a line addresses me."
