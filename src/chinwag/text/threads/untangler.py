"""Untangles a channel into its conversations, a line at a time, with no later line and in bounded memory."""

from bisect import bisect_left

from chinwag.text.threads.line_sets import REACH


class Untangler:
    """Finds which line each new line of one channel answers. Lines are numbered from 0 as they are added."""

    def __init__(self) -> None:
        # These load numpy, which a bot that overhears no channel never needs.
        from chinwag.text.threads.ranker import trained
        from chinwag.text.threads.reply_graph import ReplyGraph

        self._graph = ReplyGraph(trained())
        self._count = 0
        self._spoken: list[int] = []

    def add(self, at: float, nick: str, text: str, action: bool = False, parent: int | None = None) -> tuple[int, int]:
        """Add a line, and return its number and that of the line it answers: its own, if it starts a thread.

        A system line has no nick, and answers nothing. A `parent` that is known, as from a reply tag, wins, unless no
        line has that number. If it is out of reach, the related lines are found as if it were not known.
        """
        number, self._count = self._count, self._count + 1
        if not nick:
            return number, number
        self._spoken.append(number)
        del self._spoken[:-REACH]
        if parent is not None and 0 <= parent <= number:
            self._graph.add(at, nick, text, action, self._age(parent))
            return number, parent
        step = self._graph.add(at, nick, text, action)
        return number, self._spoken[-1 - step.parent_age]

    def related(self, number: int) -> list[int]:
        """Return the earlier spoken lines within reach, those most likely to be of that line's conversation first.

        A system line has none, nor has a line that is itself out of reach.
        """
        age = self._age(number)
        if age is None:
            return []
        latest_first = self._spoken[::-1]
        return [latest_first[other] for other in self._graph.related(age).tolist()]

    def _age(self, number: int) -> int | None:
        index = bisect_left(self._spoken, number)
        if self._spoken[index : index + 1] == [number]:
            return len(self._spoken) - 1 - index
        return None
