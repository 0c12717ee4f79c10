"""Stops the bot from talking to another bot for ever.

A run is a sender's addressed lines with no pause of `botLoopWindow` between them. A known bot gets
`botLoopReplyLimit` replies in a run. An unflagged one gives itself away by always having the next word,
and the less human its timing, the sooner it is stopped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from chinwag.core.line import Line
from chinwag.core.recent import Recent
from chinwag.core.setting import Scope, Section, Settings, Words

section = Section("Other bots")
reply_limit = section.setting(
    "botLoopReplyLimit",
    3,
    Scope.CHANNEL,
    "Replies in a row to another bot; 0 for no limit. The bounds for unflagged bots are multiples of it.",
)
window = section.setting("botLoopWindow", 300, Scope.CHANNEL, "Seconds that a stopped sender must leave the bot alone.")
_default_hosts: Words = ("Bot.AfterNET.Org",)
host_suffixes = section.setting(
    "botLoopHostSuffixes",
    _default_hosts,
    Scope.GLOBAL,
    "Endings of hosts that count as bots, besides bot mode.",
)

# Seconds. Clockwork faster than this runs into the rate limit, whose silence ends the exchange.
SHORTEST_BEAT = 3.0
BEAT_TOLERANCE = 0.4
QUICK = 15.0
# Answers to our replies that are let through, as multiples of the limit: in time, quick, and at any pace.
STEADY_TIMES, QUICK_TIMES, ANY_TIMES = 1, 8, 20


class Verdict(Enum):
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

    def answered_us(self, beat: tuple[float, float]) -> None:
        in_time = any(
            now >= SHORTEST_BEAT and abs(now - before) <= BEAT_TOLERANCE
            for now, before in zip(beat, self.beat, strict=True)
        )
        self.answers += 1
        self.quick = self.quick + 1 if beat[0] < QUICK else 0
        self.steady = self.steady + 1 if in_time else 0
        self.beat = beat


class LoopGuard:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._runs: Recent[tuple[str, str, str], _Run] = Recent(10_000)

    def judge(self, line: Line, we_last_spoke: float, trusted: Callable[[], bool] = lambda: False) -> Verdict:
        """Call it for each addressed line. `trusted` senders are never guessed to be bots."""
        limit = self._settings.get(reply_limit, line.place)
        flagged = is_flagged(line, self._settings)
        if not limit or (not flagged and trusted()):
            return Verdict.ANSWER
        key = (line.place.network, line.place.key, line.sender_key)
        self._runs.drop_oldest_while(lambda run: run.ends < line.at)
        run, seconds = self._runs.get(key), self._settings.get(window, line.place)
        if run is None or line.at - run.last >= seconds:
            run = _Run(line.at)
        elif we_last_spoke > run.last:
            run.answered_us((line.at - we_last_spoke, line.at - run.last))
        run.last, run.ends = line.at, line.at + seconds
        run.lines += 1
        self._runs[key] = run

        if run.stopped or (flagged and run.lines > limit):
            return Verdict.IGNORE
        run.stopped = (
            run.steady > STEADY_TIMES * limit or run.quick >= QUICK_TIMES * limit or run.answers >= ANY_TIMES * limit
        )
        return Verdict.EXPLAIN if run.stopped else Verdict.ANSWER


def is_flagged(line: Line, settings: Settings) -> bool:
    """Whether the sender is known to be a bot."""
    endings = tuple(suffix.lower() for suffix in settings.get(host_suffixes))
    return line.person.bot or line.person.userhost.lower().endswith(endings)
