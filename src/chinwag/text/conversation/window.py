"""A channel's latest lines with their threads, where the channel lets the bot overhear."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from itertools import groupby, islice

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.line import Line
from chinwag.core.text import plural
from chinwag.text.conversation import pastes
from chinwag.text.conversation.addressing import calls_someone_else
from chinwag.text.conversation.history_line import HistoryLine
from chinwag.text.threads import REACH, Untangler


class LineKind(Enum):
    """The part that a line plays in the bot's view of a channel."""

    OVERHEARD = "overheard"
    # Addressed to the model, which may yet fail to answer.
    QUESTION = "question"
    ANSWER = "answer"
    # A command that is no talk, and the bot's reply to one.
    COMMAND = "command"
    OUTPUT = "output"


@dataclass(frozen=True, slots=True)
class ThreadedLine:
    """A line that has just entered a channel's window, with its place in the threads."""

    kind: LineKind
    # For the bot's own lines, the line that it answered.
    line: Line
    said: HistoryLine
    # Its number in the channel, and that of the line it answers: its own, if it starts a thread. Numbers only grow.
    number: int
    parent: int


class Window:
    """A channel's latest lines, from which a turn gets the conversation that its question belongs to."""

    def __init__(self, first: int) -> None:
        """`first` is the number that its first line gets."""
        self.expires = 0.0
        self.next = self._first = first
        self._untangler = Untangler()
        self._shown: BoundedDict[int, HistoryLine] = BoundedDict(REACH)
        self._by_msgid: BoundedDict[str, int] = BoundedDict(REACH)
        self._by_sender: BoundedDict[tuple[float, str], int] = BoundedDict(REACH)
        # For each overheard line, the number of the first line of its paste; and that of each person's latest.
        self._paste_of: BoundedDict[int, int] = BoundedDict(REACH)
        self._latest_paste: BoundedDict[str, int] = BoundedDict(REACH)

    def add(self, kind: LineKind, line: Line, said: HistoryLine) -> ThreadedLine:
        """Add a line and find its thread. A question is not shown to turns until `show` says that it did not fail."""
        ours = kind in (LineKind.ANSWER, LineKind.OUTPUT)
        known = self._number(line) if ours else self._tagged(line)
        text = said.text if ours else line.typed or line.text
        if ours and line.person.nick != said.nick:
            text = f"{line.person.nick}: {text}"
        number, parent = self._untangler.add(said.at, said.nick, text, line.action and not ours, known)
        self.next = self._first + number + 1
        if kind is not LineKind.QUESTION:
            self._shown[number] = said
        if kind is LineKind.OVERHEARD:
            continues = line.continues and not calls_someone_else(line.text, self._has_spoken)
            paste = self._latest_paste.get(line.person_key, number) if continues else number
            self._paste_of[number] = self._latest_paste[line.person_key] = paste
        if not ours:
            self._by_sender[line.at, line.person_key] = number
            if line.msgid:
                self._by_msgid[line.msgid] = number
        return ThreadedLine(kind, line, said, self._first + number, self._first + parent)

    def restore(self, said: HistoryLine) -> None:
        """Add a stored line from before this window."""
        number, _ = self._untangler.add(said.at, said.nick, said.text)
        self.next = self._first + number + 1
        self._shown[number] = said

    def show(self, line: Line, said: HistoryLine) -> None:
        """Let turns see a question that was added earlier."""
        number = self._number(line)
        if number is not None:
            self._shown[number] = said

    def hide(self, unwanted: Callable[[HistoryLine], bool]) -> None:
        """Stop showing turns the lines that match."""
        for number in [number for number, said in self._shown.items() if unwanted(said)]:
            del self._shown[number]

    def lines(self) -> list[HistoryLine]:
        """Return all the lines that a turn may be shown."""
        return list(self._shown.values())

    def rewrite(self, change: Callable[[HistoryLine], HistoryLine]) -> None:
        """Replace each line by what `change` makes of it."""
        for number, said in list(self._shown.items()):
            self._shown[number] = change(said)

    def conversation(self, line: Line, most: int) -> list[HistoryLine]:
        """Return the lines that belong with this one; the latest ones, if it was never said here.

        A paste of which any line is among those `most` comes whole, or with its gaps marked.
        """
        number = self._number(line)
        if number is None:
            order = sorted(self._shown, reverse=True)
        else:
            # While a turn waits, its asker may add something, or get the answer to an earlier question.
            since = sorted(n for n, said in self._shown.items() if n > number and said.person == line.person_key)
            order = [*since[: most // 2], *self._untangler.related(number)]
        chosen = list(islice((other for other in order if other in self._shown), most))
        return [self._shown[other] for other in chosen] + self._rest_of_pastes(chosen)

    def _rest_of_pastes(self, chosen: list[int]) -> list[HistoryLine]:
        """Return the other lines of the chosen lines' pastes, up to the limit of one paste, and a mark for each gap."""
        given, rest, characters = set(chosen), list[HistoryLine](), 0
        marks: list[HistoryLine] = []
        for paste in dict.fromkeys(self._paste_of[number] for number in chosen if number in self._paste_of):
            members = [number for number, first in self._paste_of.items() if first == paste and number in self._shown]
            for number in reversed([number for number in members if number not in given]):
                characters += len(self._shown[number].text)
                if len(rest) < pastes.MOST_LINES and characters <= pastes.MOST_CHARACTERS:
                    rest.append(self._shown[number])
                    given.add(number)
            for is_given, run in groupby(members, given.__contains__):
                if not is_given:
                    gap = list(run)
                    mark = f"[{plural(len(gap), 'line')} of this paste left out]"
                    marks.append(replace(self._shown[gap[0]], text=mark))
        return rest + marks

    def _has_spoken(self, nick: str) -> bool:
        return any(said.nick == nick for said in self._shown.values())

    def _number(self, line: Line) -> int | None:
        return self._by_sender.get((line.at, line.person_key))

    def _tagged(self, line: Line) -> int | None:
        if not line.replies_to:
            return self._by_msgid.get(line.reply_msgid)
        # Only the server knows the ids of our own lines, which are cut from a reply and led by a nick.
        quoted = line.replies_to.split(": ", 1)[-1].strip()[:60]
        ours = (n for n, said in reversed(self._shown.items()) if said.nick == line.room.nick and quoted in said.text)
        return next(ours, None)
