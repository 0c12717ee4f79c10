"""Stops the bot from talking to another bot for ever.

A run is a sender's addressed lines with no pause of `botLoopWindow` between them. A known bot gets
`botLoopReplyLimit` replies in a run. An unflagged one gives itself away by always having the next word,
and the less human its timing, the sooner it is stopped. A sender who is logged in is more likely a person, for
instance one who plays a guessing game, so it takes stronger evidence to stop them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.core.setting import OperatorLimit, Scope, Section, Settings, Words

section = Section("Other bots")
reply_limit = section.setting(
    "botLoopReplyLimit",
    3,
    Scope.CHANNEL,
    "Replies in a row to another bot; 0 for no limit. The bounds for unflagged bots are multiples of it.",
    operator_limit=OperatorLimit[int](lambda replies, owners: owners == 0 or 0 < replies <= owners, ceiling=50),
)
window = section.setting(
    "botLoopWindow",
    300,
    Scope.CHANNEL,
    "Seconds that a stopped sender must leave the bot alone.",
    operator_limit=OperatorLimit[int](lambda seconds, owners: seconds >= owners, ceiling=10),
)
_default_hosts: Words = ("Bot.AfterNET.Org",)
host_suffixes = section.setting(
    "botLoopHostSuffixes",
    _default_hosts,
    Scope.GLOBAL,
    "Endings of hosts that count as bots, besides bot mode.",
)

# Seconds. Clockwork faster than this runs into the rate limit, whose silence ends the exchange.
SHORTEST_BEAT = 3.0
# Seconds within which a guest's answer counts as quick.
QUICK = 15.0
# Answers to our replies that are let through, as multiples of the limit: quick ones, and those at any pace.
QUICK_TIMES, ANY_TIMES = 8, 20


@dataclass(frozen=True)
class _Evidence:
    """What counts as the timing of a machine."""

    # Two pauses that differ by no more than these seconds are like clockwork.
    beat_tolerance: float
    # Answers like clockwork that are let through, as a multiple of the limit.
    steady_times: int
    # An answer is quick if it takes less than these seconds, plus so many for each of its characters.
    quick_seconds: float
    seconds_per_character: float

    def is_quick(self, seconds: float, text: str) -> bool:
        return seconds < self.quick_seconds + self.seconds_per_character * len(text)


_FOR_GUESTS = _Evidence(beat_tolerance=0.4, steady_times=1, quick_seconds=QUICK, seconds_per_character=0.0)
# Here, quick means faster than anybody types.
_FOR_ACCOUNTS = _Evidence(beat_tolerance=0.2, steady_times=2, quick_seconds=1.0, seconds_per_character=0.1)


class LoopVerdict(Enum):
    """What to do with an addressed line whose sender may be a bot."""

    ANSWER = "answer"
    # The sender may be a person, so they hear why, once.
    EXPLAIN = "explain"
    IGNORE = "ignore"


@dataclass(slots=True)
class _Run:
    last: float
    # When a quiet sender's count would start again.
    ends: float = 0.0
    lines: int = 0
    answers: int = 0
    quick: int = 0
    steady: int = 0
    # Seconds since our reply, and since their own last line: a bot keeps one of them constant.
    beat: tuple[float, float] = (0.0, 0.0)
    stopped: bool = False

    def answered_us(self, beat: tuple[float, float], text: str, evidence: _Evidence) -> None:
        in_time = any(
            now >= SHORTEST_BEAT and abs(now - before) <= evidence.beat_tolerance
            for now, before in zip(beat, self.beat, strict=True)
        )
        self.answers += 1
        self.quick = self.quick + 1 if evidence.is_quick(beat[0], text) else 0
        self.steady = self.steady + 1 if in_time else 0
        self.beat = beat


class LoopGuard:
    """Counts each sender's run of addressed lines, and stops those that look like another bot's."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._runs: BoundedDict[tuple[str, str, str], _Run] = BoundedDict(10_000)

    def judge(self, line: Line, we_last_spoke: float, trusted: Callable[[], bool] = lambda: False) -> LoopVerdict:
        """Count an addressed line, and return whether to answer it. `trusted` senders are never guessed to be bots."""
        limit = self._settings.get(reply_limit, line.place)
        flagged = is_flagged(line, self._settings)
        if not limit or (not flagged and trusted()):
            return LoopVerdict.ANSWER
        keys = [(line.place.network, line.place.key, name) for name in _names(line)]
        self._runs.drop_oldest_while(lambda run: run.ends < line.at)
        run = next(filter(None, map(self._runs.get, keys)), None)
        seconds = self._settings.get(window, line.place)
        evidence = _FOR_ACCOUNTS if line.person.account else _FOR_GUESTS
        if run is None or abs(line.at - run.last) >= seconds:
            run = _Run(line.at)
        elif we_last_spoke > run.last:
            run.answered_us((line.at - we_last_spoke, line.at - run.last), line.text, evidence)
        run.last, run.ends = line.at, line.at + seconds
        run.lines += 1
        for key in keys:
            self._runs[key] = run

        if run.stopped or (flagged and run.lines > limit):
            return LoopVerdict.IGNORE
        like_clockwork = run.steady > evidence.steady_times * limit
        run.stopped = like_clockwork or run.quick >= QUICK_TIMES * limit or run.answers >= ANY_TIMES * limit
        if run.stopped:
            return LoopVerdict.EXPLAIN
        return LoopVerdict.ANSWER


def _names(line: Line) -> list[str]:
    """Return the names under which a sender's run is kept, so that neither a new nick nor a new `~ident` ends it.

    The host alone won't do: the guests of one gateway would together look like a bot.
    """
    return [line.sender_key, f"{line.place.fold(line.person.nick)}!{line.limit_key}"]


def is_flagged(line: Line, settings: Settings) -> bool:
    """Whether the sender is known to be a bot."""
    endings = tuple(suffix.lower() for suffix in settings.get(host_suffixes))
    return line.person.bot or line.person.userhost.lower().endswith(endings)
