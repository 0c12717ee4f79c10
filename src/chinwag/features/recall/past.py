"""Lines that the bot didn't hear as they were said: from a server's history, or from a log. None is answered."""

from collections.abc import Sequence
from dataclasses import replace

from chinwag.core.line import Line
from chinwag.core.setting import Settings
from chinwag.core.text import without_controls
from chinwag.runtime.context.history import LONGEST_KEPT
from chinwag.text.conversation.addressing import Way, address
from chinwag.text.conversation.history_line import HistoryLine
from chinwag.text.conversation.relays import unwrapped
from chinwag.text.conversation.settings import nicknames


def worth_keeping(lines: Sequence[Line], settings: Settings) -> list[HistoryLine]:
    """Without the bot's own lines or those said to it: from here, talk can't be told from commands and output."""
    if not lines:
        return []
    place, room = lines[0].place, lines[0].room
    lines = [unwrapped(replace(line, text=without_controls(line.text)), settings) for line in lines]
    ours = [room.nick, *settings.get(nicknames, place)]
    speakers = {place.fold(line.person.nick) for line in lines}

    def is_talk(line: Line) -> bool:
        if not line.text.strip() or place.fold(line.person.nick) == place.fold(room.nick):
            return False
        if line.text.startswith("@") and place.fold(line.text[1:].partition(" ")[0].rstrip(":,")) in speakers:
            return True
        addressed = address(line, ours, list(room.prefixes), lambda _: False)
        return addressed is None or addressed.way is Way.MENTION

    return [
        HistoryLine(
            line.at,
            line.person_key,
            line.person.nick,
            ("/me " * line.action + line.text)[:LONGEST_KEPT],
            msgid=line.msgid,
        )
        for line in filter(is_talk, lines)
    ]
