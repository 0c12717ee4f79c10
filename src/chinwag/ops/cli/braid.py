"""Draws untangled lines for a person: each conversation has a colour, and a lane while it is going on."""

import io
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle
from time import gmtime, strftime
from typing import NamedTuple

from chinwag.core.bounded_dict import BoundedDict
from chinwag.infra.logfiles import LogEntry
from chinwag.text.reply.sanitise import plain
from chinwag.text.threads import REACH

# They can be read on a dark ground and on a light one.
_COLOURS = tuple(f"color({number})" for number in (33, 166, 35, 170, 178, 37, 203, 105, 106, 137))
_LANES = 8
# A conversation gives up its lane when it is silent for this many lines.
_PATIENCE = 30
_NICK = 14
# By whether the lane goes on above the line, and below it.
_KNOTS = {(False, False): "•", (False, True): "┌", (True, True): "├", (True, False): "└"}


class Row(NamedTuple):
    number: int
    parent: int
    entry: LogEntry


@dataclass(eq=False)
class _Thread:
    # The last of its lines that has been read, which may be ahead of the drawing.
    last: int
    colour: str = ""


def draw(rows: Iterable[Row]) -> None:
    """System lines are left out. Long lines are wrapped only on a terminal, so that grep finds them whole."""
    from rich.console import Console
    from rich.text import Text

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    console, lanes, day = Console(soft_wrap=True), _Lanes(), 0.0
    for (number, parent, entry), thread in _read_ahead(rows):
        # A log with no dates starts in 1970, and its days are a guess.
        if day != (day := entry.at // 86400) and day > 365:
            console.print(Text(strftime("%A %Y-%m-%d", gmtime(entry.at)), "bold"))
        beside, below = lanes.place(thread, number)
        link = "" if parent == number else f"↳{parent}"
        digits = max(4, len(str(number)))
        margin = f"{number:>{digits}} {link:<{digits + 1}} {strftime('%H:%M', gmtime(entry.at))} "
        nick = Text(("* {}" if entry.action else "<{}>").format(_printable(entry.nick)), f"bold {thread.colour}")
        nick.pad_left(max(_NICK - nick.cell_len, 0))
        head = Text.assemble((margin, "dim"), *beside, " ", nick, " ")
        pieces = [Text(_printable(entry.text), thread.colour)]
        if console.is_terminal and (room := console.width - head.cell_len) >= 20:
            pieces = list(pieces[0].wrap(console, room))
        for piece in pieces:
            piece.rstrip()
            console.print(Text.assemble(head, piece))
            head = Text.assemble(" " * len(margin), *below, " " * (nick.cell_len + 2))


class _Lanes:
    def __init__(self) -> None:
        self._holders: list[_Thread | None] = [None] * _LANES
        self._colours = cycle(_COLOURS)

    def place(self, thread: _Thread, number: int) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """The lanes beside this line and below it, as marks with colours. The last is for threads that find no room."""
        holders = self._holders
        if not thread.colour:
            taken = {holder.colour for holder in holders if holder}
            thread.colour = next(colour for colour in self._colours if colour not in taken)
        above = thread in holders
        if not above and None not in holders:
            return [*self._marks(), ("•", thread.colour)], [*self._marks(), (" ", "")]
        lane, goes_on = holders.index(thread if above else None), thread.last > number
        holders[lane] = thread if goes_on else None
        below = [*self._marks(), (" ", "")]
        return [*below[:lane], (_KNOTS[above, goes_on], thread.colour), *below[lane + 1 :]], below

    def _marks(self) -> list[tuple[str, str]]:
        return [("│", holder.colour) if holder else (" ", "") for holder in self._holders]


def _read_ahead(rows: Iterable[Row]) -> Iterator[tuple[Row, _Thread]]:
    """Spoken lines with their threads, held back until it is known whether the thread goes on."""
    threads: BoundedDict[int, _Thread] = BoundedDict(2 * REACH)
    waiting: deque[tuple[Row, _Thread]] = deque()
    for row in rows:
        if row.entry.nick:
            # The parent may be from before the first line shown, and have other replies.
            threads[row.number] = threads[row.parent] = thread = threads.get(row.parent) or _Thread(row.number)
            thread.last = row.number
            waiting.append((row, thread))
        if len(waiting) > _PATIENCE:
            yield waiting.popleft()
    yield from waiting


def _printable(text: str) -> str:
    return " ".join(plain(text).split())
