"""Whose line is it: nobody's, the host's, or one of our commands'?

This runs on the host's thread, before the host reads the line, so it never waits for anything.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.core.logs import log
from chinwag.core.setting import Settings
from chinwag.core.text import duration
from chinwag.features.ask import ask
from chinwag.features.chat.asked import chat
from chinwag.features.privacy.command import for_somebody_ignored, opts_out
from chinwag.runtime.api.feature import Command, Request
from chinwag.runtime.context.history import opt_in_only
from chinwag.runtime.dispatch.admission import enabled
from chinwag.text.conversation import bot_loops, corrections, pastes, prose
from chinwag.text.conversation.addressing import Address, Way, address, calls_someone_else
from chinwag.text.conversation.follow_ups import FollowUps, ignored, nick_anywhere, nicknames, relay_nicks

__all__ = [
    "Corrected",
    "ForHost",
    "Found",
    "Notice",
    "Overheard",
    "Pasted",
    "Reacted",
    "Request",
    "Router",
    "Surroundings",
    "Work",
]


@dataclass(frozen=True)
class Found:
    """A command that the first `words` words of a line name."""

    words: int
    syntax: str
    # Its name alone is unlike talk, as `admin join` and `config` are.
    qualified: bool
    # None for a command of the host's.
    command: Command | None = None


class Surroundings(Protocol):
    """The host's knowledge at the place and moment of one line."""

    names: Sequence[str]
    prefixes: Sequence[str]

    def find(self, words: Sequence[str]) -> Found | None: ...

    def asking(self) -> Command | None:
        """The command that takes prose, if it is loaded and enabled."""

    def knows(self, kind: str, word: str) -> bool:
        """Whether the word names a nick that is here, a channel, a plugin, a command, a setting or a user."""

    def trusted(self) -> bool: ...

    def we_last_spoke(self) -> float: ...


@dataclass(frozen=True)
class Notice:
    line: Line
    text: str


@dataclass(frozen=True)
class Overheard:
    line: Line


@dataclass(frozen=True)
class Pasted:
    """Lines that join their sender's question. `line` is the last of them."""

    line: Line
    lines: Sequence[Line]


@dataclass(frozen=True)
class Corrected:
    """An `s/old/new/` that isn't addressed to the bot."""

    line: Line
    correction: corrections.Correction


@dataclass(frozen=True)
class Reacted:
    line: Line


@dataclass(frozen=True)
class ForHost:
    text: str


Work = Request | Notice | Overheard | Pasted | Corrected | Reacted
_MORE = re.compile(r"more[\s.!?…]*", re.IGNORECASE)
_FOR_ANOTHER_BOT = re.compile(r"![^\W\d]")
# Characters that tell a command from talk: one IRC line's worth. The patterns backtrack, and a batch can be far longer.
_LONGEST_JUDGED = 512
_WITHHELD = (
    "That may hold a password, so I did nothing with it. For the command, start with {prefix}user, as in "
    "{prefix}user identify NAME PASSWORD. For a question, start with {prefix}ask."
)


class Router:
    def __init__(
        self, settings: Settings, follow_ups: FollowUps, opt_out: Callable[[Line], None] = lambda _: None
    ) -> None:
        self._opt_out = opt_out
        self._follow_ups = follow_ups
        self._settings = settings
        self._loops = bot_loops.LoopGuard(settings)
        self._pastes = follow_ups.pastes
        # By `conversation_key`, the people whose last line was not for the bot and was not kept.
        self._last_not_kept: BoundedDict[tuple[str, str, str], None] = BoundedDict(10_000)

    def route(self, line: Line, around: Surroundings) -> Work | ForHost | None:
        self._follow_ups.notice(line)
        addressed = self._address(line, around)
        route = self._read(line, addressed, around) if addressed else None
        if self._may_be_pasted(line, addressed, route, around):
            if self._pastes.is_in_doubt(line):
                route = route or self._follow_up(line, around)
                # Another bot's next word comes as quickly as a paste's next line.
                if route and (stop := self._stop_loop(line, around)):
                    self._pastes.close(line)
                    return stop if isinstance(stop, Notice) else None
            if lines := self._pastes.add(line, for_the_bot=route is not None):
                self._last_not_kept.pop(line.conversation_key, None)
                return Pasted(line, lines)
        else:
            self._pastes.close(line)
        return self._route_alone(line, addressed, route or self._follow_up(line, around), around)

    def _route_alone(
        self, line: Line, addressed: Address | None, route: Request | Notice | ForHost | None, around: Surroundings
    ) -> Work | ForHost | None:
        """Routes a line that is no part of a paste."""
        if isinstance(route, Request) and opts_out(route):
            # Here, so that it holds for their very next line, and even where they get no answer.
            self._opt_out(line)
        if addressed:
            self._follow_ups.close_question(line)
        if isinstance(route, Request) and route.command.always:
            # Whoever is taken for a bot must still be able to turn AI off, or to have their data erased.
            return for_somebody_ignored(route) if ignored(line, self._settings) else route
        if not isinstance(route, ForHost):
            if not self._is_on(line):
                return None
            if route is None or ignored(line, self._settings):
                return self._unaddressed(line)

        if stop := self._stop_loop(line, around):
            return stop if isinstance(stop, Notice) else None
        self._last_not_kept.pop(line.conversation_key, None)
        if isinstance(route, Request) and (route.prose or route.command in (ask, chat)):
            self._pastes.open(route.line)
            return replace(route, takes_paste=True)
        return route

    def _unaddressed(self, line: Line) -> Overheard | Corrected | None:
        if line.place.private:
            return None
        correction = None if line.action or ignored(line, self._settings) else corrections.parse(line.text)
        # After a remark that was not kept, a correction is probably of that remark, and as private as it is.
        if correction and line.conversation_key not in self._last_not_kept:
            return Corrected(line, correction)
        if self._settings.get(opt_in_only, line.place):
            self._last_not_kept[line.conversation_key] = None
            return None
        self._last_not_kept.pop(line.conversation_key, None)
        return Overheard(replace(line, continues=self._pastes.continues_overheard(line)))

    def _may_be_pasted(
        self, line: Line, addressed: Address | None, route: Request | Notice | ForHost | None, around: Surroundings
    ) -> bool:
        """Whether the line would belong to a paste, if it came in time. `route` is what it would be by itself."""
        if line.action or line.reply_msgid or not self._is_on(line) or ignored(line, self._settings):
            return False
        may_hold_a_password = line.place.private and isinstance(route, Notice | ForHost)
        if may_hold_a_password or (isinstance(route, Request) and route.command.always):
            return False
        if pastes.is_indented(line.text):
            return True
        is_command = route is not None and not (isinstance(route, Request) and route.prose)
        if is_command or _FOR_ANOTHER_BOT.match(line.text) or corrections.parse(line.text):
            return False
        names_the_bot = addressed is not None and addressed.named
        for_somebody_else = not line.place.private and calls_someone_else(line.text, self._present(line, around))
        return not (names_the_bot or for_somebody_else)

    def _stop_loop(self, line: Line, around: Surroundings) -> Notice | bool:
        """Whether the line goes unanswered as another bot's, or the notice that says so."""
        verdict = self._loops.judge(line, around.we_last_spoke(), around.trusted)
        if verdict is bot_loops.Verdict.EXPLAIN:
            log.warning("bot_loop stopped nick=%s channel=%s", line.person.nick, line.place.channel or "private")
            pause = duration(self._settings.get(bot_loops.window, line.place))
            return Notice(line, f"This looks like two bots in a loop. I'll answer again after {pause} of quiet.")
        return verdict is not bot_loops.Verdict.ANSWER

    def route_ignored(self, line: Line, around: Surroundings) -> Request | None:
        """Routes a line from somebody whom the host ignores. They can use `privacy`, and nothing else."""
        addressed = self._address(line, around)
        route = self._read(line, addressed, around) if addressed else None
        if not isinstance(route, Request):
            return None
        if opts_out(route):
            self._opt_out(line)
        return for_somebody_ignored(route)

    def _address(self, line: Line, around: Surroundings) -> Address | None:
        names = [*around.names, *self._settings.get(nicknames, line.place)]
        anywhere = self._settings.get(nick_anywhere, line.place)
        addressed = address(line, names, around.prefixes, self._present(line, around), anywhere)
        text = addressed.text if addressed else line.text.strip()
        if _MORE.fullmatch(text) and not line.action and self._follow_ups.has_rest(line):
            return Address(Way.PREFIX, "more", direct=True)
        return addressed

    def _is_on(self, line: Line) -> bool:
        return line.place.private or self._settings.get(enabled, line.place)

    def _is_bridged(self, line: Line) -> bool:
        relayed = not line.person.userhost or bool(self._settings.get(relay_nicks, line.place))
        return relayed and not line.place.private

    def _present(self, line: Line, around: Surroundings) -> Callable[[str], bool]:
        return lambda nick: around.knows("nick", nick) or self._follow_ups.is_relayed(line.place, nick)

    def _follow_up(self, line: Line, around: Surroundings) -> Request | None:
        overhears = not self._settings.get(opt_in_only, line.place)
        command = self._follow_ups.follows(line, self._present(line, around), overhears)
        if command and (asking := around.asking()) and asking.name == command:
            return Request(replace(line, follow_up=True), asking, line.text, prose=True)
        return None

    def _read(self, line: Line, addressed: Address, around: Surroundings) -> Request | Notice | ForHost | None:
        text = addressed.text
        words = text.split()
        # "draw chinwag as a cat" may be said to anybody, so only the model can take it up.
        found = None if addressed.way is Way.MENTION else around.find(words)
        if found:
            arguments = "".join(text.split(None, found.words)[found.words :])
            # Where nothing takes prose, "chinwag: chat about Rome" can only be the command.
            no_other_reading = addressed.direct and found.command is not None and not around.asking()
            if addressed.way is Way.PREFIX or no_other_reading or self._is_command(found, arguments, line, around):
                if found.command:
                    return Request(replace(line, text=text, typed=line.text), found.command, arguments)
                return ForHost(text) if line.person.userhost else Notice(line, "That command can't be relayed.")
        elif addressed.as_typed:
            text = addressed.as_typed
        elif addressed.way is Way.PREFIX:
            if calls_someone_else(line.text.lstrip(), self._present(line, around)):
                return None
            if text.startswith("["):
                return ForHost(text)  # A nested command supplies the name.
            if not text[0].isalpha():
                return None  # "@5pm suits me"
            if line.text.lstrip().startswith("@") and self._is_bridged(line):
                return None  # It may call somebody behind the relay who has not spoken.
        if line.place.private and prose.may_hold_a_password(found.syntax if found else "", words, around.knows):
            return Notice(line, _WITHHELD.format(prefix=line.room.prefixes[:1]))
        asking = around.asking()
        if not asking:
            # LLM is not loaded, or `ask` is disabled. Limnoria ignores whoever gives it a few invalid commands.
            return ForHost(addressed.text) if addressed.direct else None
        asked = replace(line, text=text, typed=line.text, maybe_aside=addressed.way is Way.MENTION)
        return Request(asked, asking, f"/me {text}" if line.action else text, prose=True)

    def _is_command(self, found: Found, arguments: str, line: Line, around: Surroundings) -> bool:
        words, private = arguments.split(), line.place.private
        if (command := found.command) and command.spoken:
            meant = private or not command.spoken_if or self._settings.get(command.spoken_if, line.place)
            return found.qualified or (meant and bool(command.spoken.match(arguments[:_LONGEST_JUDGED])))
        return prose.is_command(found.syntax, words, around.knows, qualified=found.qualified, private=private)
