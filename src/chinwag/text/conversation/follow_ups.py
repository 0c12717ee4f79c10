"""Follow-ups: lines that count as addressed to the bot because it has just answered their sender."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.core.setting import Settings
from chinwag.text.conversation.addressing import listeners
from chinwag.text.conversation.pastes import Pastes
from chinwag.text.conversation.settings import AUTO, USUAL_FOLLOW_UPS, followup_window, max_followups

# Laughter, faces and goings need no answer, and a line such as `!seen bob` or `s/a/b/` is for another bot.
_NO_FOLLOW_UP = re.compile(
    r"\W*+$|\W{0,50}(?:l+o+l+|lmf?ao+|rofl|(?:h[aei])+h?|brb|bbl|afk|gtg|[:;=x]-?[()dp3/|]++)\W*+$"
    r"|[!.@~$%][^\W\d]|s/.*/",
    re.IGNORECASE,
)
_GREETS_THE_ROOM = re.compile(
    r"\W*(?:(?:hi|hey|hello|(?:good )?(?:morning|evening|night)|bye|so|btw)\W+)*"
    r"(?:(?:does|did|has|is|can|could|would) )?(?:any|every)(?:one|body)\b"
    r"|\W*(?:hi|hey|hello|(?:good )?(?:morning|evening|night)|bye)\W+(?:all|folks|guys|y'all|people)\b",
    re.IGNORECASE,
)
# A question mark of any script, then at most emoji and a remark in brackets. A quoted one is somebody else's.
_ENDS_IN_QUESTION = re.compile(r"[?？؟՞፧\u037e][^\w?？\"'”’»」`()]*+(?:\([^()]*+\)\W*+)?$")


def asks(text: str) -> bool:
    """Whether a line of the bot's ends by asking its listener something."""
    return bool(_ENDS_IN_QUESTION.search(text))


@dataclass(slots=True)
class _Open:
    nick: str
    command: str
    answered: float
    used: int
    # The id of the line that was answered.
    msgid: str
    # Folded nicks that this person has spoken to since.
    turned_to: set[str] = field(default_factory=set)
    # The bot's last line to them was a question, and they have not yet answered it.
    asked: bool = False


class FollowUps:
    """Tracks who may go on talking to the bot without naming it.

    The engine's thread opens follow-ups and the host's uses them up. Only `pastes` holds text.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._open: BoundedDict[tuple[str, str], BoundedDict[str, _Open]] = BoundedDict(1000)
        self.pastes = Pastes()

    def answered(self, line: Line, command: str, now: float) -> None:
        """Record that the bot has answered a line with that command, so that its sender may follow up."""
        if line.place.private or line.person.bot:
            return
        with self._lock:
            key = line.place.network, line.place.key
            here = self._open[key] = self._open.get(key) or BoundedDict(100)
            before = here.get(line.person_key)
            if line.follow_up and not before:
                return  # They turned to somebody else while the answer was being written.
            used = before.used if before and line.follow_up else 0
            here[line.person_key] = _Open(line.place.fold(line.person.nick), command, now, used, line.msgid)

    def note_reply(self, answering: Line, last_line: str) -> None:
        """Record a reply that is about to be sent, and whether its last line asks its listener something."""
        self.pastes.note_answer(answering)
        self._set_asked(answering, asks(last_line))

    def close_question(self, line: Line) -> None:
        """Record that the line's sender has spoken to the bot, so its question to them is answered."""
        self._set_asked(line, False)

    def _set_asked(self, line: Line, asked: bool) -> None:
        with self._lock:
            here = self._open.get((line.place.network, line.place.key))
            if here and line.person_key in here:
                here[line.person_key].asked = asked

    def follows(self, line: Line, present: Callable[[str], bool], overhears: bool) -> str | None:
        """Take in an unaddressed line and, if it is a follow-up, return the name of the command to go on with."""
        with self._lock:
            here = self._open.get((line.place.network, line.place.key))
            if not here:
                return None
            allowed = self._settings.get(max_followups, line.place)
            needs_question = allowed == AUTO and not overhears
            if needs_question and not any(open.asked for open in here.values()):
                return None
            window = self._settings.get(followup_window, line.place)
            speaker = line.place.fold(line.person.nick)
            named = {line.place.fold(nick) for nick in listeners(line.text, present)} - {speaker}
            for person, open in list(here.items()):
                # Once somebody else talks with them, their next plain line is likelier for that somebody.
                replied = open.msgid and line.reply_msgid == open.msgid and speaker != open.nick
                in_other_talk = open.nick in named or speaker in open.turned_to or replied
                if in_other_talk or abs(line.at - open.answered) > window:
                    del here[person]
            own = here.get(line.person_key)
            if not own or line.action:
                return None
            own.turned_to |= named
            for_somebody_else = named or line.reply_msgid
            if for_somebody_else or _NO_FOLLOW_UP.match(line.text.strip()) or _GREETS_THE_ROOM.match(line.text):
                return None
            if needs_question and not own.asked:
                return None  # It may be a remark to the room, which must not reach a model.
            own.asked = False
            own.used += 1
            most = USUAL_FOLLOW_UPS if allowed == AUTO else int(allowed)
            return own.command if own.used <= most else None
