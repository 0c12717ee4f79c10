"""One rehearsal. It decides nothing: it feeds lines to the engine and notes what they do."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar, cast

from sqlalchemy import Connection

from chinwag.app.catalogue import TABLES
from chinwag.app.engine import Engine
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person
from chinwag.core.text import without_controls
from chinwag.features import FEATURES, chat
from chinwag.features.chat.smart import Smart
from chinwag.infra.logfiles import LogEntry
from chinwag.infra.store.sqlite import Sqlite
from chinwag.llm.billing import prices
from chinwag.llm.messages import Tokens
from chinwag.llm.providers import Model
from chinwag.ops.rehearsal.host import LogSurroundings, Understudy
from chinwag.ops.rehearsal.model import Tally
from chinwag.ops.rehearsal.timeline import LoopClock, SkippingLoop, spread
from chinwag.runtime.api.feature import Request
from chinwag.runtime.api.hooks import Hooks
from chinwag.runtime.dispatch.work import Corrected, Notice, Overheard, Pasted
from chinwag.text.conversation import relays
from chinwag.text.conversation.ignores import ignored
from chinwag.text.conversation.passive import Hold, Why
from chinwag.text.conversation.window import LineKind

T = TypeVar("T")

NOT_ADDRESSED = "not addressed to the bot"
PASTED = "part of a pasted question"
REFUSED = "over a rate limit"
# Other hooks fetch pages, start servers or keep lines.
_QUIET_FEATURES = [
    replace(one, hooks=Hooks(gates=one.hooks.gates, listeners=one.hooks.listeners if one is chat.feature else []))
    for one in FEATURES
]


@dataclass
class Cue:
    """A line that the bot took up."""

    entry: LogEntry
    why: str
    # Nobody had addressed the bot.
    unasked: bool = False
    spoke: bool = False
    # What it would have said, where code wrote that.
    says: str = ""
    # Why nothing was said after all.
    held: str = ""
    model: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    # Dollars, or None if the price is unknown.
    cost: float | None = 0.0


@dataclass(frozen=True)
class Report:
    lines: int
    seconds: float
    # In the log's order: each line that got a reply, or cost a call to a model.
    cues: list[Cue]
    # How many lines got no reply, by cause.
    held: Counter[str]


class _Scratch(Sqlite):
    """It keeps nothing, and answers at once: time would skip on during a wait for its thread."""

    async def run(self, work: Callable[[Connection], T], writes: bool = False) -> T:
        return self._submit(work).result()

    def later(self, work: Callable[[Connection], object], what: str = "") -> None:
        pass


def rehearse(entries: Iterable[LogEntry], host: Understudy, seed: int) -> Report:
    moments = spread(entry for entry in entries if entry.nick)
    if (first := next(moments, None)) is None:
        raise ChinwagError("Nobody says anything in that log, or it is in a format that I don't know.")
    database = _Scratch(host.data_folder / "scratch.db")
    database.open(TABLES)

    async def replay() -> Report:
        engine = Engine(host, LoopClock(first[0]), database=database, features=_QUIET_FEATURES, gateway=Tally)
        try:
            return await _Replay(host, engine, first[0], seed).run(chain([first], moments))
        finally:
            await engine.services.http.close()

    with closing(database), asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(replay())


class _Replay:
    def __init__(self, host: Understudy, engine: Engine, start: float, seed: int) -> None:
        self._engine, services = engine, engine.services
        self._host, self._services, self._start = host, services, start
        tally = cast(Tally, services.gateway)
        self._dispatcher, self._smart = services.dispatcher, services.state(Smart)
        self._around = LogSurroundings(host)
        self._smart.random.seed(seed)
        self._smart.tell, tally.on_call, host.on_speech = self._on_verdict, self._on_call, self._on_speech
        # By message id, which is the line's number.
        self._cues: dict[str, Cue] = {}
        self._held: Counter[str] = Counter()
        self._verdict: Why | Hold | None = None

    async def run(self, moments: Iterator[tuple[float, LogEntry]]) -> Report:
        clock, count, at = self._services.clock, 0, self._start
        for at, entry in moments:
            # A line whose time runs backwards still comes after the one before it.
            await clock.sleep(max(at - clock.now(), 0.001))
            self._read(entry)
            count += 1
        await self._dispatcher.idle()
        cues = self._cues.values()
        for cue in (cue for cue in cues if not cue.spoke):
            cue.held = cue.held or REFUSED
            self._held[cue.held] += 1
        return Report(count, at - self._start, [cue for cue in cues if cue.spoke or cue.model], self._held)

    def _read(self, entry: LogEntry) -> None:
        host, services, fold = self._host, self._services, self._host.place.fold
        if fold(entry.nick) == fold(host.room.nick):
            self._held["said by the bot's own nick"] += 1
            return
        person, text = Person(entry.nick, f"{entry.nick}@log"), without_controls(entry.text)
        line = Line(host.place, person, text, host.room, services.clock.now(), str(entry.number), entry.action)
        self._around.present.add(fold(entry.nick))
        # Held back, since only talk is rehearsed: other commands would act on the world.
        match self._engine.receive(line, self._around, start=False):
            case Request(takes_paste=True) as request:
                self._cues[line.msgid] = Cue(entry, _why(request))
                self._engine.start(request, self._around)
            case Pasted() as pasted:
                self._held[PASTED] += 1
                self._engine.start(pasted, self._around)
            case Request(command=command) as request if command.talks:
                self._cues[line.msgid] = Cue(entry, _why(request))
                self._engine.start(request, self._around)
            case Request(command=command) as request:
                self._cues[line.msgid] = Cue(entry, f"command {command.name}", spoke=True)
                services.context.hear(LineKind.COMMAND, request.line)
            case Notice(_, text):
                self._cues[line.msgid] = Cue(entry, "notice", spoke=True, says=text)
            case Overheard(heard) | Corrected(heard):
                self._overhear(entry, heard)
            case None:
                unwelcome = ignored(relays.unwrapped(line, host), host)
                self._held[Hold.UNWELCOME.value if unwelcome else NOT_ADDRESSED] += 1
            case _:
                self._held["left to Limnoria"] += 1

    def _overhear(self, entry: LogEntry, line: Line) -> None:
        self._verdict = None
        self._engine.start(Overheard(line), self._around)
        match self._verdict:
            case Why() as why:
                self._cues[line.msgid] = Cue(entry, why.value, unasked=True)
            case Hold() as hold:
                self._held[hold.value] += 1
            case _:
                self._held[NOT_ADDRESSED] += 1

    def _on_verdict(self, line: Line, verdict: Why | Hold) -> None:
        if cue := self._cues.get(line.msgid):
            cue.held = verdict.value
        else:
            self._verdict = verdict

    def _on_call(self, line: Line, model: Model, tokens: Tokens) -> None:
        cue, cost = self._cues[line.msgid], prices.cost(model, tokens, self._host.get(prices.model_prices))
        cue.model = str(model)
        cue.prompt_tokens += tokens.prompt
        cue.completion_tokens += tokens.completion
        cue.cost = None if cost is None or cue.cost is None else cue.cost + cost

    def _on_speech(self, line: Line, text: str) -> None:
        cue = self._cues[line.msgid]
        cue.spoke, cue.says = True, "" if cue.model else text
        self._around.spoke = self._services.clock.now()


def _why(request: Request) -> str:
    if not request.prose:
        return f"command {request.command.name}"
    return "follow-up" if request.line.follow_up else "mentioned" if request.line.maybe_aside else "addressed"
