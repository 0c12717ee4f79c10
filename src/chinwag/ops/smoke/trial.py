"""Says each case in each channel, one at a time, and judges the replies."""

import asyncio
import re
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from irctokens import Line

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Place
from chinwag.core.text import without_controls
from chinwag.ops.smoke.plan import Case, Channel, Network
from chinwag.ops.smoke.tester import Tester
from chinwag.text.conversation.bot_loops import QUICK

_fold = Place("").fold
# Seconds, for the difference between our clock's reading and the bot's.
_MARGIN = 1.0


@dataclass(frozen=True)
class Manner:
    # Empty means the bot's, and "Test".
    nick: str
    reply_timeout: float
    multiline_idle: float
    connect_timeout: float
    verbose: bool
    say: Callable[[str], None]
    password: str = field(default="", repr=False)
    # The bot can say when it has finished, as one that the harness starts can.
    settles: bool = False

    def nick_beside(self, bot: str) -> str:
        return self.nick or f"{bot}Test"


@dataclass(frozen=True)
class CaseResult:
    where: str
    case: Case
    reply: tuple[str, ...]

    @property
    def is_off(self) -> bool:
        return bool(self.case.off and re.search(self.case.off, " ".join(self.reply)))

    @property
    def complaint(self) -> str:
        if self.is_off:
            return ""
        if self.case.answer is None:
            return "expected no reply" if self.reply else ""
        if not self.reply:
            return "no reply"
        return "" if re.search(self.case.answer, " ".join(self.reply)) else f"expected /{self.case.answer}/"


async def run(network: Network, cases: Sequence[Case], manner: Manner) -> list[CaseResult]:
    nick, watch = manner.nick_beside(network.bot), manner.say if manner.verbose else None
    async with Tester(network, nick, manner.password, manner.connect_timeout, watch) as tester:
        outcomes, rests = [], Rests(*network.rate)
        for channel in network.channels:
            present = set(map(_fold, await tester.enter(channel)))
            if _fold(network.bot) not in present:
                raise ChinwagError(f"{network.bot} is not in {channel.name} on {network.name}. Is the bot running?")
            manner.say(f"== {channel.name} on {network.name}")
            visit = _Visit(tester, network.bot, channel, present, manner)
            for number, case in enumerate(cases):
                if (seconds := rests.before(asyncio.get_running_loop().time(), number, channel.most_in_a_row)) > 0:
                    if seconds > 2:
                        manner.say(f"-- resting {seconds:.0f} s, to keep within the bot's limits")
                    await visit.rest(seconds)
                outcomes.append(outcome := CaseResult(f"{channel.name} on {network.name}", case, await visit.ask(case)))
                rests.note(asyncio.get_running_loop().time())
                if outcome.complaint:
                    manner.say(f"!! {outcome.complaint}")
        return outcomes


class Rests:
    """The bot would otherwise refuse the later commands: for its rate limit, or as a loop between two bots."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._times: deque[float] = deque(maxlen=count)

    def note(self, now: float) -> None:
        self._times.append(now)

    def before(self, now: float, sent: int, most_in_a_row: int) -> float:
        """Seconds to wait, after `sent` commands in this channel."""
        ends_a_run = sent and most_in_a_row and sent % most_in_a_row == 0
        full = self._times and len(self._times) == self._times.maxlen
        return max(self._times[0] + self._seconds + _MARGIN - now if full else 0, QUICK + _MARGIN if ends_a_run else 0)


class _Visit:
    def __init__(self, tester: Tester, bot: str, channel: Channel, present: set[str], manner: Manner) -> None:
        self._tester, self._bot, self._channel, self._manner = tester, bot, channel, manner
        self._others = present - {_fold(tester.nick), _fold(bot)}
        self._reply: list[str] = []
        tester.on_line = self._hear

    async def ask(self, case: Case) -> tuple[str, ...]:
        tester, manner, text = self._tester, self._manner, self._channel.prefix + case.body
        tester.check()
        self._reply = []
        manner.say(f"<{tester.nick}> {without_controls(text)}")
        tester.send("PRIVMSG", self._channel.name, text.encode(errors="replace").decode())
        with suppress(TimeoutError):
            await tester.expect(self._text_of, manner.reply_timeout)
            if case.multiline:
                # A bot that never stops talking must not hold the test for ever.
                async with asyncio.timeout(manner.reply_timeout + manner.multiline_idle):
                    if manner.settles:
                        await tester.settle(self._bot, None)
                    while True:
                        await tester.expect(self._text_of, manner.multiline_idle)
        tester.check()
        return tuple(self._reply)

    async def rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await self._tester.expect(lambda _: False, seconds)

    def _hear(self, line: Line) -> None:
        if line.command == "JOIN" and line.source and _fold(line.hostmask.nickname) != _fold(self._tester.nick):
            self._others.add(_fold(line.hostmask.nickname))
        elif text := self._text_of(line):
            self._manner.say(f"<{self._bot}> {text}")
            # Our own nick would satisfy some patterns.
            self._reply.append(text.removeprefix(f"{self._tester.nick}: "))

    def _text_of(self, line: Line) -> str:
        """Empty unless the bot said it, here or in private, and not to somebody else."""
        if line.command not in ("PRIVMSG", "NOTICE") or not line.source or len(line.params) < 2:
            return ""
        target, text = line.params[0], line.params[1].replace("\x01ACTION ", "* ")
        here = _fold(target) in (_fold(self._channel.name), _fold(self._tester.nick))
        if _fold(line.hostmask.nickname) != _fold(self._bot) or not here or text.startswith("\x01"):
            return ""
        return "" if _fold(text.partition(": ")[0]) in self._others else without_controls(text)
