"""Who spoke, and to whom, in the lines within reach."""

from collections import deque
from math import log1p

from chinwag.text.threads.line_features import LineFeatures
from chinwag.text.threads.line_sets import EVERY, REACH, LineIndex, latest, latest_age


class Speakers:
    """Tracks who spoke to whom, in order to find the earlier lines that are tied to a new one by its people."""

    def __init__(self) -> None:
        self._count = 0
        # Each speaker's latest place among spoken lines, the latest last.
        self.present: dict[str, int] = {}
        self._by, self._to, self._naming, self._with = LineIndex(), LineIndex(), LineIndex(), LineIndex()
        # Who spoke and to whom, the latest first.
        self._lines: deque[tuple[str, str]] = deque(maxlen=REACH)
        # Lines with an addressee; after a command; whose speaker has spoken again; or been addressed since.
        self._addressed = self._prompted = self._superseded = self._answered = 0

    def add(self, me: str, words: LineFeatures) -> tuple[list[int], list[float]]:
        """Returns the sets of lines that are tied to the new one, and where its speaker stands.

        The first six sets are the lines by the speaker, to them, by the addressee, to the addressee, and between the
        two either way.
        """
        by, to, lines = self._by, self._to, self._lines
        you, also = [*words.names, "", ""][:2]
        by_me, to_me, by_you, to_you = by[me], to[me], by[you], to[you]
        to_anyone = by_me & self._addressed
        partner = lines[latest_age(to_anyone) - 1][1] if to_anyone else ""
        caller = lines[latest_age(to_me) - 1][0] if to_me else ""
        ties = [
            *(by_me, to_me, by_you, to_you, by_you & to_me, by_me & to_you),
            *(by[also], by[partner], by[caller], to[partner], self._naming[me], self._with[me], by_me ^ to_anyone),
            by_you & (to_me | ~self._addressed),
        ]
        ties += [latest(tie) for tie in ties]
        ties += (
            # The second latest of the main ties, and all that came before the latest.
            *[latest(tie & (tie - 1)) for tie in ties[:4]],
            *[(-latest(tie) << 1) & EVERY for tie in ties[:6]],
            self._by_those(to_me, 0),
            self._by_those(to_anyone, 1),
            self._superseded,
            self._answered,
        )
        standing = [
            self._prompted & 1,
            # A bot is somebody whose lines follow commands.
            (by_me & self._prompted).bit_count() / (by_me.bit_count() + 1),
            log1p(20 - ((self._superseded >> 1) & 0xFFFFF).bit_count() - max(20 - self._count, 0)) / 2,
            log1p(min(self._count, 20)) / 3,
        ]

        by.enter(me)
        to.enter(you)
        self._naming.enter(also, words.first, words.last)
        self._with.enter(you or partner)
        lines.appendleft((me, you))
        self._addressed = ((self._addressed | bool(you)) << 1) & EVERY
        self._prompted = ((self._prompted << 1) | words.command) & EVERY
        self._superseded = ((self._superseded | by_me) << 1) & EVERY
        self._answered = ((self._answered | by_you) << 1) & EVERY
        self.present.pop(me, None)
        self.present[me] = self._count
        oldest = next(iter(self.present))
        if self.present[oldest] <= self._count - REACH:
            del self.present[oldest]
        self._count += 1
        return ties, standing

    def _by_those(self, lines: int, role: int) -> int:
        """All lines by the speakers (role 0) or the addressees (1) of the latest few of these."""
        found = 0
        for _ in range(min(lines.bit_count(), 4)):
            found |= self._by[self._lines[latest_age(lines) - 1][role]]
            lines &= lines - 1
        return found
