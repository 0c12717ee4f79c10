"""Turns text into IRC messages: redacted, sanitised and split, with the rest kept for `more`."""

import asyncio
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from chinwag.core import trace
from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.clock import Clock
from chinwag.core.host.piece import Piece
from chinwag.core.host.protocol import Host
from chinwag.core.line import Line, Place
from chinwag.core.logs import log
from chinwag.core.secrets import Secrets
from chinwag.core.setting import OperatorLimit, Scope, Section, Words
from chinwag.core.text import plural
from chinwag.infra.consent import policy
from chinwag.infra.consent.consent import Consent
from chinwag.text.conversation.follow_ups import FollowUps
from chinwag.text.reply.marks import flagged, is_flagged, unflagged
from chinwag.text.reply.sanitise import plain
from chinwag.text.reply.split import Layout, page

section = Section("Replies")
max_lines = section.setting(
    "multilineMaxLines",
    3,
    Scope.CHANNEL,
    "Lines that a reply may take, as one draft/multiline batch where the server has that. A longer answer "
    "becomes a teaser and a link, or with no public address waits behind `more`. 0 means one line, and so no batches.",
    most=50,
)
command_prefixes = section.setting(
    "commandPrefixes",
    Words((".", "@", "!")),
    Scope.CHANNEL,
    "Other bots' command prefixes. A line of ours that starts with one of these, or with our own, gets a "
    "leading space.",
    operator_limit=OperatorLimit[Words](lambda prefixes, owners: set(prefixes) >= set(owners)),
)

REST_KEPT_SECONDS = 3600
ACTION = "/me "
_ACTION_FRAME = "\x01ACTION {}\x01"
# A quick answer needs no notice. Clients forget one after six seconds.
TYPING_AFTER, TYPING_EVERY = 0.15, 4.0


class Outbox:
    """The only way by which the bot's text reaches the host."""

    def __init__(
        self, host: Host, secrets: Secrets, clock: Clock, consent: Consent, follow_ups: FollowUps, more_command: str
    ) -> None:
        """`more_command` is the name of the command that a long reply points to."""
        self._more_command = more_command
        self._follow_ups = follow_ups
        self._channels = consent.channels
        self._host = host
        self._secrets = secrets.including(host.private_values)
        self._clock = clock
        # By `conversation_key`, what waits behind `more`.
        self.rests: BoundedDict[tuple[str, str, str], tuple[Line, float, list[Piece], bool]] = BoundedDict(1000)
        # The hashes of lines whose channels closed while a model was answering them.
        self._to_drop: BoundedDict[int, bool] = BoundedDict(1000)
        self._writers: Counter[tuple[str, str]] = Counter()
        # By target, the timer for the next notice, and whether one has been sent.
        self._typing: dict[tuple[str, str], tuple[asyncio.TimerHandle, bool]] = {}

    def clean(self, text: str) -> str:
        """Return the text without secrets or unsafe control characters."""
        return self.redact(plain(text))

    def redact(self, text: str) -> str:
        """Return the text with its secrets masked."""
        return self._secrets.redact(text)

    def marked(self, answering: Line, text: str) -> str:
        """Flag a reply as a model's, so that each of its messages is sent with `aiMark`.

        If the channel has turned AI off since the question, `say` will drop the reply.
        """
        if self._channels.closed(answering.place):
            self._to_drop[hash(answering)] = True
        return self.marked_for(answering.place, text)

    def marked_for(self, place: Place, text: str) -> str:
        """Flag text as a model's, if the place has an `aiMark`."""
        # A terminal, which has no messenger, prints the text itself.
        if self._host.messenger and policy.mark(self._host, place):
            return flagged(text)
        return text

    def say(self, answering: Line, text: str) -> None:
        """Send a reply, unless its channel closed while a model was writing it."""
        if self._to_drop.pop(hash(answering), False):
            log.info("A reply to %s was dropped: AI was turned off while it was written.", answering.target)
        elif pieces := self.pieces(answering, text):
            self._host.send(answering, pieces)

    def whole(self, answering: Line, text: str) -> list[Piece]:
        """Return all the messages of a short text, of which no part may wait behind `more`."""
        return self._page(answering, [Piece(self.clean(text))], False, sys.maxsize)

    def pieces(self, answering: Line, text: str) -> list[Piece]:
        """Return the messages that `say` would send, and keep the rest for `more`."""
        marked, room, so_far = is_flagged(text), answering.room, trace.current.get()
        by_model = marked or (so_far is not None and so_far.written)
        lines = [Piece(line, by_model=by_model) for line in self.clean(unflagged(text)).split("\n") if line.strip()]
        if len(lines) == 1 and lines[0].text.startswith(ACTION):
            action = _ACTION_FRAME.format(self._mark(answering, marked) + lines[0].text.removeprefix(ACTION))
            if len(action.encode()) <= room.line_bytes + room.mark_bytes:
                return [Piece(action, by_model=by_model)]
        return self._page(answering, lines, marked) if lines else []

    def more(self, asking: Line, nick: str = "") -> bool:
        """Send the next page of the asker's last long reply here, or of `nick`'s. Return whether there was one."""
        key = asking.conversation_key
        if nick and not asking.place.private:
            fold = asking.place.fold
            theirs = (k for k, (line, *_) in reversed(self.rests.items()) if fold(line.person.nick) == fold(nick))
            key = next((other for other in theirs if other[:2] == key[:2]), ("", "", ""))
        _, expires, rest, marked = self.rests.get(key, (asking, 0.0, [], False))
        if expires <= self._clock.monotonic():
            return False
        if rest[0].by_model and self._channels.closed(asking.place):
            return False
        self.drop_rest(asking)
        self._host.send(asking, self._page(asking, rest, marked))
        return True

    def has_rest(self, line: Line) -> bool:
        """Whether the rest of a reply to the line's sender waits behind `more`. Any thread may ask."""
        _, expires, _, _ = self.rests.get(line.conversation_key, (line, 0.0, [], False))
        return expires > self._clock.monotonic()

    def drop_rest(self, line: Line) -> None:
        """Forget what waits behind `more` for the line's sender there."""
        self.rests.pop(line.conversation_key, None)

    @contextmanager
    def typing(self, answering: Line) -> Iterator[None]:
        """Show the bot as typing for as long as any request at that target is inside the block."""
        key = (answering.place.network, answering.place.fold(answering.target))
        self._writers[key] += 1
        if key not in self._typing:
            timer = asyncio.get_running_loop().call_later(TYPING_AFTER, self._type, key, answering)
            self._typing[key] = timer, False
        try:
            yield
        finally:
            self._writers[key] -= 1
            if not self._writers[key]:
                del self._writers[key]
                timer, shown = self._typing.pop(key)
                timer.cancel()
                if shown:
                    self._host.typing(answering, False)

    def _type(self, key: tuple[str, str], answering: Line) -> None:
        self._host.typing(answering, True)
        self._typing[key] = asyncio.get_running_loop().call_later(TYPING_EVERY, self._type, key, answering), True

    def _mark(self, answering: Line, marked: bool) -> str:
        return policy.mark(self._host, answering.place) if marked else ""

    def _page(self, answering: Line, text: list[Piece], marked: bool, lines: int = 0) -> list[Piece]:
        place, room = answering.place, answering.room
        more = f"{room.nick}: {self._more_command}"
        if room.prefixes:
            more = room.prefixes[0] + self._more_command
        layout = Layout(
            size=room.line_bytes + room.mark_bytes,
            lines=lines or max(1, self._host.get(max_lines, place)),
            prefixes=(*self._host.get(command_prefixes, place), *room.prefixes),
            pointer=lambda left: f" ({plural(left, 'more line')}: {more})",
            mark=self._mark(answering, marked),
        )
        nick = answering.person.nick
        lead = f"{nick}: " if nick and room.name_the_asker and not place.private else ""
        pieces, rest = page(text, layout, lead)
        if any(piece.by_model for piece in text):
            pieces = [replace(piece, by_model=True) for piece in pieces]
            rest = [replace(piece, by_model=True) for piece in rest]
        self._follow_ups.note_reply(answering, pieces[-1].text if pieces and not rest else "")
        if rest:
            kept = replace(answering, text="", typed="")
            self.rests[answering.conversation_key] = (kept, self._clock.monotonic() + REST_KEPT_SECONDS, rest, marked)
        return pieces
