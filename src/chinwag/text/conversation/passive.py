"""When the bot speaks unasked in one channel.

A line that it might answer is an `Opening`. People get a moment to answer first, and from then until the reply is
written, any sign that the conversation has moved on closes the opening. One reply is written at a time. Replies
are counted in a spell of talk, which `TRANSITIONS` starts and ends.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.core.setting import Words
from chinwag.text.conversation import cues
from chinwag.text.conversation.window import LineKind, ThreadedLine

# A reply is late after this many lines from other people, or this many seconds beyond the wait.
MOST_LINES_SINCE = 5
LATE_SECONDS = 60
# Seconds for which somebody who names a person, or is named, counts as talking with them.
TALKING_SECONDS = 120
# After this many such lines in a row, all that they say is for that person, unless it turns to the room.
DEEP_IN_TALK = 3


class State(Enum):
    """Where the bot is in a spell of unasked talk."""

    IDLE = auto()
    ENGAGED = auto()
    COOLING = auto()


class StateChange(Enum):
    """What moves the bot from one `State` to another."""

    SPOKE = auto()
    CAPPED = auto()
    TIME_UP = auto()


# An event that is not listed for a state changes nothing.
TRANSITIONS = {
    (State.IDLE, StateChange.SPOKE): State.ENGAGED,
    (State.ENGAGED, StateChange.SPOKE): State.ENGAGED,
    (State.ENGAGED, StateChange.CAPPED): State.COOLING,
    (State.ENGAGED, StateChange.TIME_UP): State.COOLING,
    (State.COOLING, StateChange.TIME_UP): State.IDLE,
}


class Why(Enum):
    """The reason for which the bot might answer a line unasked."""

    QUESTION = "unanswered question"
    TRIGGER = "trigger word"
    THREAD = "goes on with the bot"


class Hold(Enum):
    """What kept the bot from answering a line."""

    NO_CUE = "no question and no trigger word"
    UNWELCOME = "from a bot, or an ignored nick"
    LOOP = "like two bots in a loop"
    FOR_ANOTHER = "meant for somebody else"
    COOLDOWN = "in the cooldown (passive_cooldown)"
    CAP = "no replies allowed (passive_max_replies)"
    CHANCE = "passed over by chance (passive_probability)"
    ANSWERED = "somebody else answered"
    WITHDRAWN = "the asker moved on"
    BURIED = "too many lines since"
    LATE = "too long since"
    BUSY = "another line came first"
    SWITCHED_OFF = "switched off or put to sleep"


@dataclass(frozen=True)
class Rules:
    """A channel's settings for speaking unasked. Times are in seconds."""

    probability: float
    # Negative for no cap.
    max_replies: int
    engagement_timeout: float
    cooldown: float
    trigger_words: Words
    wait: float


@dataclass(eq=False)
class Opening:
    """An overheard line that the bot may answer, unless the conversation moves on first."""

    line: Line
    why: Why
    at: float
    # Its own number, and those of the lines that its sender has added.
    numbers: set[int] = field(default_factory=set)
    lines_since: int = 0
    # Its sender was a member then, as somebody behind a relay never is.
    by_a_member: bool = False
    closed: Hold | None = None


class Passive:
    """Decides when the bot speaks unasked in one channel."""

    def __init__(self, roll: Callable[[], float]) -> None:
        """`roll` gives a random number from 0 up to 1."""
        self._roll = roll
        self._state, self._since, self._replies = State.IDLE, 0.0, 0
        # The folded nick of the person whom the bot last answered, until they turn to somebody else.
        self._partner = ""
        self.last_spoke = 0.0
        self._open: list[Opening] = []
        self._writing: Opening | None = None
        # By folded nick: when each person last named somebody or was named, and how often in a row.
        self._talked: BoundedDict[str, tuple[float, int]] = BoundedDict(300)

    def state(self, now: float, rules: Rules) -> State:
        """Return the present state, after applying any cap or timeout that has been reached."""
        if 0 <= rules.max_replies <= self._replies:
            self._on(StateChange.CAPPED, self._since)
        for state, seconds in ((State.ENGAGED, rules.engagement_timeout), (State.COOLING, rules.cooldown)):
            if self._state is state and now >= self._since + seconds:
                self._on(StateChange.TIME_UP, self._since + seconds)
        return self._state

    def hear(self, heard: ThreadedLine, now: float, rules: Rules, welcome: bool = True) -> Opening | Hold | None:
        """Take in any line of the channel, and return an opening or the reason why it is none.

        Returns None for a line that was not overheard, since those have their own way to an answer.
        """
        line, fold = heard.line, heard.line.place.fold
        speaker, named = fold(line.person.nick), set[str]()
        if heard.kind is LineKind.OVERHEARD:
            named = {fold(nick) for nick in cues.called(line.text, lambda nick: fold(nick) in self._talked)}
            named -= {speaker}
        for opening in self._open:
            opening.closed = _overtaken(opening, heard, named) or _stale(opening, now, rules)
        self._open = [opening for opening in self._open if not opening.closed]
        if heard.kind is not LineKind.OVERHEARD:
            return None

        self._talked[speaker] = self._talked.get(speaker, (now, 0))
        if named:
            for nick in (speaker, *named):
                self._talked[nick] = now, self._depth(nick, now) + 1
                if nick == self._partner:
                    self._partner = ""
        if not welcome:
            return Hold.UNWELCOME
        if named or line.reply_msgid or cues.for_a_bot(line.text):
            return Hold.FOR_ANOTHER
        return self._consider(heard, now, rules, self._depth(speaker, now))

    def objection(self, opening: Opening, now: float, rules: Rules) -> Hold | None:
        """Return why no reply to the opening should be begun or sent now, or None if one may."""
        hold = opening.closed or _stale(opening, now, rules)
        if hold:
            return hold
        if self._writing is opening:
            return None
        outranked = opening.why is Why.TRIGGER and any(
            other.why is Why.QUESTION and not _stale(other, now, rules) for other in self._open
        )
        hold = self._resting(now, rules)
        if hold:
            return hold
        return Hold.BUSY if self._writing or outranked else None

    def close(self, opening: Opening, hold: Hold) -> None:
        """Give up an opening, for that reason."""
        opening.closed = hold
        self._open = [other for other in self._open if other is not opening]

    def begin(self, opening: Opening) -> None:
        """Record that a reply to this opening is being written."""
        self._writing = opening

    def end(self, opening: Opening, now: float, rules: Rules, spoke: bool) -> None:
        """Record that the opening is dealt with, and count the reply if the bot spoke."""
        if opening in self._open:
            self._open.remove(opening)
        if self._writing is opening:
            self._writing = None
        if spoke:
            if self.state(now, rules) is not State.ENGAGED:
                self._replies = 0
            self._replies += 1
            self._partner = opening.line.place.fold(opening.line.person.nick)
            self.last_spoke = now
            self._on(StateChange.SPOKE, now)

    def _consider(self, heard: ThreadedLine, now: float, rules: Rules, depth: int) -> Opening | Hold:
        line, text = heard.line, heard.line.text
        if line.action or cues.is_chatter(text):
            return Hold.NO_CUE
        triggered = any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.I) for word in rules.trigger_words)
        asks = cues.is_question(text)
        if self.state(now, rules) is State.ENGAGED and line.place.fold(line.person.nick) == self._partner:
            why, chance = Why.THREAD, float(rules.probability > 0)
        elif asks or triggered:
            if cues.for_one_person(text, depth > 0) or (depth >= DEEP_IN_TALK and not cues.to_the_room(text)):
                return Hold.FOR_ANOTHER
            why = Why.QUESTION if asks else Why.TRIGGER
            # A question with a trigger word gets two tries.
            tries = 2 if asks and triggered else 1
            chance = 1 - (1 - rules.probability) ** tries
        else:
            return Hold.NO_CUE
        hold = self._resting(now, rules)
        if hold:
            return hold
        if self._roll() >= chance:
            return Hold.CHANCE
        # One reply will do for both, since the earlier line is in the later one's context.
        for earlier in self._open:
            if earlier.line.person_key == line.person_key and earlier is not self._writing:
                self.close(earlier, Hold.WITHDRAWN)
        opening = Opening(line, why, now, {heard.number})
        self._open.append(opening)
        return opening

    def _depth(self, nick: str, now: float) -> int:
        last, count = self._talked.get(nick, (now, 0))
        return count if now - last < TALKING_SECONDS else 0

    def _resting(self, now: float, rules: Rules) -> Hold | None:
        if not rules.max_replies:
            return Hold.CAP
        if self.state(now, rules) is State.COOLING:
            return Hold.COOLDOWN
        return None

    def _on(self, event: StateChange, at: float) -> None:
        following = TRANSITIONS.get((self._state, event))
        if following:
            self._state, self._since = following, at


def _overtaken(opening: Opening, heard: ThreadedLine, named: set[str]) -> Hold | None:
    """Notes a later line, and says whether it closes the opening."""
    asked, line = opening.line, heard.line
    if line.person_key == asked.person_key:
        if heard.kind is LineKind.ANSWER:
            return Hold.BUSY
        opening.numbers.add(heard.number)
        moved_on = heard.kind in (LineKind.QUESTION, LineKind.COMMAND) or named or cues.withdraws(line.text)
        return Hold.WITHDRAWN if moved_on else None
    opening.lines_since += 1
    if heard.kind is not LineKind.OVERHEARD:
        return None
    if asked.place.fold(asked.person.nick) in named or (asked.msgid and line.reply_msgid == asked.msgid):
        return Hold.ANSWERED
    if named or line.reply_msgid or line.action or cues.is_chatter(line.text):
        return None
    if cues.is_question(line.text):
        # A question back to the asker is the start of an answer. Any other is its sender's own.
        if heard.parent in opening.numbers and cues.for_one_person(line.text, False):
            return Hold.ANSWERED
        return None
    belongs = heard.parent in opening.numbers or opening.lines_since == 1 or cues.share_a_subject(asked.text, line.text)
    return Hold.ANSWERED if belongs else None


def _stale(opening: Opening, now: float, rules: Rules) -> Hold | None:
    if opening.lines_since > MOST_LINES_SINCE:
        return Hold.BURIED
    if now - opening.at > rules.wait + LATE_SECONDS:
        return Hold.LATE
    return None
