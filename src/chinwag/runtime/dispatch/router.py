"""Decides whose line it is: nobody's, the host's, or one of our commands'.

`LineParser` says what a line would be by itself. The router adds what depends on earlier lines: pastes, follow-ups and
loops between bots. It runs on the host's thread, before the host reads the line, so it never waits for anything.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.core.text import duration
from chinwag.runtime.api.call import Declarations
from chinwag.runtime.api.feature import Request
from chinwag.runtime.context.history import opt_in_only
from chinwag.runtime.dispatch.admission import enabled
from chinwag.runtime.dispatch.line_parser import LineParser, Parsed, Shortcuts
from chinwag.runtime.dispatch.surroundings import Surroundings
from chinwag.runtime.dispatch.work import Corrected, ForHost, Notice, Overheard, Pasted, Work
from chinwag.text.conversation import bot_loops, corrections, pastes
from chinwag.text.conversation.addressing import calls_someone_else
from chinwag.text.conversation.bot_loops import LoopVerdict
from chinwag.text.conversation.follow_ups import FollowUps
from chinwag.text.conversation.ignores import ignored
from chinwag.text.conversation.relays import RelayedNicks

_FOR_ANOTHER_BOT = re.compile(r"![^\W\d]")


class Router:
    """Turns lines into work, on all networks."""

    def __init__(
        self,
        host: Host,
        follow_ups: FollowUps,
        features: Sequence[Declarations],
        shortcuts: Shortcuts,
        opt_out: Callable[[Line], None],
        has_rest: Callable[[Line], bool],
    ) -> None:
        self._host = host
        self._follow_ups = follow_ups
        self._features = features
        self._shortcuts = shortcuts
        self._opt_out = opt_out
        self._has_rest = has_rest
        self._relayed = RelayedNicks()
        self._loops = bot_loops.LoopGuard(host)
        self._pastes = follow_ups.pastes
        # By `conversation_key`, the people whose last line was not for the bot and was not kept.
        self._last_not_kept: BoundedDict[tuple[str, str, str], None] = BoundedDict(10_000)

    def route(self, line: Line, around: Surroundings) -> Work | ForHost | None:
        """Return what should be done with a line, or None if it is to be dropped."""
        self._relayed.notice(line)
        parser = self._parser(line, around)
        parsed = parser.parse()
        if not self._may_be_pasted(parser, parsed):
            self._pastes.close(line)
            return self._route_alone(parser, parsed or self._follow_up(parser))
        if self._pastes.is_in_doubt(line):
            parsed = parsed or self._follow_up(parser)
            # Another bot's next word comes as quickly as a paste's next line.
            verdict = self._judge_loop(parser, parsed) if parsed else LoopVerdict.ANSWER
            if verdict is not LoopVerdict.ANSWER:
                self._pastes.close(line)
                return self._loop_notice(line, verdict)
        lines = self._pastes.add(line, for_the_bot=parsed is not None)
        if lines:
            self._last_not_kept.pop(line.conversation_key, None)
            return Pasted(line, lines)
        return self._route_alone(parser, parsed or self._follow_up(parser))

    def route_ignored(self, line: Line, around: Surroundings) -> Request | None:
        """Route a line from somebody whom the host ignores. They keep their say over their data, and nothing else."""
        parsed = self._parser(line, around).parse()
        if not isinstance(parsed, Request):
            return None
        self._note_opt_out(parsed)
        return _despite_ignore(parsed)

    def is_on(self, line: Line) -> bool:
        """Whether the `enabled` setting lets the bot answer at the line's place."""
        return line.place.private or self._host.get(enabled, line.place)

    def _parser(self, line: Line, around: Surroundings) -> LineParser:
        return LineParser(line, around, self._host, self._relayed, self._has_rest, self._features, self._shortcuts)

    def _route_alone(self, parser: LineParser, parsed: Parsed) -> Work | ForHost | None:
        """Route a line that is no part of a paste."""
        line = parser.line
        if parser.address:
            self._follow_ups.close_question(line)
        if isinstance(parsed, Request):
            self._note_opt_out(parsed)
            if parsed.command.always:
                # Whoever is taken for a bot must still be able to turn AI off, or to have their data erased.
                return _despite_ignore(parsed) if ignored(line, self._host) else parsed
        if not isinstance(parsed, ForHost):
            if not self.is_on(line):
                return None
            if parsed is None or ignored(line, self._host):
                return self._unaddressed(line)

        verdict = self._judge_loop(parser, parsed)
        if verdict is not LoopVerdict.ANSWER:
            return self._loop_notice(line, verdict)
        self._last_not_kept.pop(line.conversation_key, None)
        if isinstance(parsed, Request) and (parsed.prose or parsed.command.routing.takes_paste):
            self._pastes.open(parsed.line)
            return replace(parsed, takes_paste=True)
        return parsed

    def _note_opt_out(self, request: Request) -> None:
        """Apply an opt-out now, so that it holds for their very next line, and even where they get no answer."""
        if request.command.routing.opts_out(request.arguments):
            self._opt_out(request.line)

    def _unaddressed(self, line: Line) -> Overheard | Corrected | None:
        if line.place.private:
            return None
        may_correct = not line.action and not ignored(line, self._host)
        correction = corrections.parse(line.text) if may_correct else None
        # After a remark that was not kept, a correction is probably of that remark, and as private as it is.
        if correction and line.conversation_key not in self._last_not_kept:
            return Corrected(line, correction)
        if self._host.get(opt_in_only, line.place):
            self._last_not_kept[line.conversation_key] = None
            return None
        self._last_not_kept.pop(line.conversation_key, None)
        return Overheard(replace(line, continues=self._pastes.continues_overheard(line)))

    def _may_be_pasted(self, parser: LineParser, parsed: Parsed) -> bool:
        """Whether the line would belong to a paste, if it came in time."""
        line = parser.line
        if line.action or line.reply_msgid or not self.is_on(line) or ignored(line, self._host):
            return False
        may_hold_a_password = line.place.private and isinstance(parsed, Notice | ForHost)
        always_runs = isinstance(parsed, Request) and parsed.command.always
        if may_hold_a_password or always_runs:
            return False
        if pastes.is_indented(line.text):
            return True
        is_prose = isinstance(parsed, Request) and parsed.prose
        is_command = parsed is not None and not is_prose
        if is_command or _FOR_ANOTHER_BOT.match(line.text) or corrections.parse(line.text):
            return False
        names_the_bot = parser.address is not None and parser.address.named
        for_somebody_else = not line.place.private and calls_someone_else(line.text, parser.is_present)
        return not (names_the_bot or for_somebody_else)

    def _follow_up(self, parser: LineParser) -> Request | None:
        line = parser.line
        overhears = not self._host.get(opt_in_only, line.place)
        followed = self._follow_ups.follows(line, parser.is_present, overhears)
        if not followed:
            return None
        command = parser.prose_command
        if command and command.name == followed:
            return Request(replace(line, follow_up=True), command, line.text, prose=True)
        return None

    def _judge_loop(self, parser: LineParser, parsed: Parsed) -> LoopVerdict:
        line, around = parser.line, parser.around
        may_repeat = isinstance(parsed, Request) and parsed.command.routing.repeated_by_operators

        def is_trusted() -> bool:
            return around.is_trusted(line) or (may_repeat and around.is_operator(line))

        return self._loops.judge(line, around.we_last_spoke(line), is_trusted)

    def _loop_notice(self, line: Line, verdict: LoopVerdict) -> Notice | None:
        """Return the notice for a line that goes unanswered as another bot's, if it is the first such line."""
        if verdict is not LoopVerdict.EXPLAIN:
            return None
        log.warning("bot_loop stopped nick=%s channel=%s", line.person.nick, line.place.channel or "private")
        pause = duration(self._host.get(bot_loops.window, line.place))
        return Notice(line, f"This looks like two bots in a loop. I'll answer again after {pause} of quiet.")


def _despite_ignore(request: Request) -> Request | None:
    line = request.command.routing.despite_ignore(request.line, request.arguments)
    return replace(request, line=line) if line else None
