"""The spoken lines within reach, and what is believed about their links.

A line's age is how many were spoken since. No link is ever settled: each line keeps a chance for every parent, and
threads and ancestors are carried forward as chances too, so that one wrong guess doesn't lose a conversation.
"""

from math import log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinwag.text.threads.line_features import name_key, read
from chinwag.text.threads.line_sets import REACH, LineIndex, latest_age
from chinwag.text.threads.ranker import Floats, Ranker
from chinwag.text.threads.speakers import Speakers

Indexes = NDArray[np.intp]

# The line itself, the latest lines, and older ones by or to the people concerned.
CANDIDATES = 40
_LATEST = 26
# What an ancestor counts for, against its child.
_FADE = 0.85
# Added and taken away, this rounds tiny chances to zero before they become denormal numbers, which are slow.
_ROUNDER = np.float32(16)
_LONGEST_GAP = 24 * 60

# The arrays have this many spare places in front. A new line takes the last of them, so a slice is in order of age.
_SPARE = 24
_PARENT, _ANCESTOR, _TOGETHER = range(3)
_BYTES = -(-REACH // 8)

_AGES = np.arange(REACH)
_RECENCY = np.exp(-_AGES / 20).astype(np.float32)
_BY_AGE = np.array([_AGES == 0, _AGES == 1, _AGES == 2, np.log1p(_AGES) / 3, _RECENCY], np.float32)
_GAPS = (np.log1p(np.arange(_LONGEST_GAP + 1)) / 3).astype(np.float32)
# Of the ties that `Speakers` gives, those whose links with each candidate count: the lines by and to the speaker, and
# the latest by and to the speaker and the addressee.
_MARKED = np.array([0, 1, 14, 15, 16, 17])


class LinkedLine(NamedTuple):
    """What was made of a line, and what the ranker was shown, which training learns from."""

    parent_age: int
    ages: Indexes
    traits: Floats
    cues: list[int]
    pairs: Floats


class ReplyGraph:
    """Keeps, for each line within reach, the chance that it answers each earlier line."""

    def __init__(self, ranker: Ranker) -> None:
        self._ranker = ranker
        self._speakers = Speakers()
        self._stems = LineIndex()
        self._count = 0
        size = REACH + _SPARE
        self._minutes = np.zeros(size, np.int64)
        self._summaries = np.zeros((size, ranker.width), np.float32)
        # For each line: its chance of starting a thread, its replies, the lines below it and those after it in its
        # thread, and its length.
        self._tallies = np.zeros((5, size), np.float32)
        # [a, :, b] is the chance that b is a's parent, that it is a's ancestor (faded), and that they share a thread.
        self._links = np.zeros((size, 3, size), np.float32)
        self._front = _SPARE

    def add(self, at: float, nick: str, text: str, action: bool, parent_age: int | None = None) -> LinkedLine:
        """Add a spoken line and score its possible parents.

        A known `parent_age` must be within reach; 0 starts a thread.
        """
        front = self._make_room()
        speaker = name_key(nick)
        words = read(text, speaker, self._speakers.present, action)
        ties, standing = self._speakers.add(speaker, words)
        # The corpus has only minutes, so seconds would be a signal that the ranker never saw.
        self._minutes[front] = minute = int(at // 60)
        self._tallies[4, front] = len(words.stems) / 8

        stems, weights = self._shared(words.stems)
        sets = [*ties, *stems, self._candidates(ties, parent_age)]
        packed = np.frombuffer(b"".join([lines.to_bytes(_BYTES, "little") for lines in sets]), np.uint8)
        rows = np.unpackbits(packed.reshape(-1, _BYTES), 1, REACH, "little").astype(np.float32)
        ages = rows[-1].nonzero()[0]
        places = ages + front
        shared = np.array(weights, np.float32).reshape(-1, 4).T @ rows[len(ties) : -1]
        gaps = _GAPS.take(minute - self._minutes[front : front + REACH], mode="clip")

        traits = np.array(words.shape + standing + self._history(ties, gaps), np.float32)
        self._summaries[front] = self._ranker.summary(traits, words.cues)
        links = self._links.take(places, 0)[:, :, front : front + REACH]
        pairs = self._pairs(ages, ties, rows, shared, gaps, links)
        odds = self._ranker.odds(pairs, self._summaries.take(places, 0))
        odds[self._count :] = -np.inf
        if parent_age is not None:
            odds[ages != parent_age] = -np.inf
        best = odds.argmax()
        chances = np.exp(odds - odds[best])
        self._link(ages, chances / chances.sum(), links)
        return LinkedLine(int(ages[best]), ages, traits, words.cues, pairs)

    def related(self, age: int) -> Indexes:
        """Return the ages of the lines before this one: its ancestors, the rest of its thread, then the latest."""
        place, end = self._front + age, self._front + min(self._count, REACH)
        _, ancestors, together = self._links[place, :, place + 1 : end]
        scores = ancestors + (0.06 * together + 0.002) * _RECENCY[: len(together)]
        # The more ancestors are likely to come after a line, the less that line is needed.
        costs: Floats = -scores * np.exp(0.3 * (ancestors - ancestors.cumsum()))
        return costs.argsort() + (age + 1)

    def _make_room(self) -> int:
        if not self._front:
            self._front = _SPARE
            for values in (self._minutes, self._summaries, self._tallies.T, self._links):
                values[_SPARE:] = values[:REACH]
                values[:_SPARE] = 0
            self._links[:, :, _SPARE:] = self._links[:, :, :REACH]
            self._links[:, :, :_SPARE] = 0
        self._front -= 1
        self._count += 1
        return self._front

    def _shared(self, stems: list[str]) -> tuple[list[int], list[float]]:
        """The lines that have each of these stems, and four measures of what sharing it is worth.

        Rarity is learnt from the channel, so no language is assumed.
        """
        holders, share = [], 2 / (len(stems) + 1)
        weights: list[float] = []
        for stem in stems:
            lines = self._stems[stem]
            if lines:
                rarity = lines.bit_count() ** -0.5 * min(len(stem.encode()), 5) / 5
                holders.append(lines)
                weights += (0.5, rarity, rarity**3, rarity * share)
        self._stems.enter(*stems)
        return holders, weights

    def _candidates(self, ties: list[int], parent_age: int | None) -> int:
        """Return the set of lines to score. While the channel is new, the last of them are lines that don't exist."""
        chosen = ((1 << _LATEST) - 1) | 1 << (parent_age or 0)
        concerned = ties[0] | ties[1] | ties[13]
        for _ in range(CANDIDATES - chosen.bit_count()):
            wanted = concerned & ~chosen or ~chosen
            chosen |= wanted & -wanted
        return chosen

    def _history(self, ties: list[int], gaps: Floats) -> list[float]:
        """How much there is of each main tie and how long ago, and the channel's pace."""
        history = [gaps.item(min(1, self._count - 1)), gaps.item(min(10, self._count - 1))]
        for lines in ties[:6]:
            age = latest_age(lines)
            if lines:
                history += (1, log1p(lines.bit_count()) / 3, 1 - log1p(age) / 5, gaps.item(age))
            else:
                history += (0, 0, 0, 0)
        return history

    def _pairs(
        self, ages: Indexes, ties: list[int], rows: Floats, shared: Floats, gaps: Floats, links: Floats
    ) -> Floats:
        """A row for each candidate, on how it stands to the new line."""
        front = self._front
        marks = np.concatenate((rows.take(_MARKED, 0), shared[1:2], _BY_AGE[4:]))
        marks[:2] *= _RECENCY
        onward = (marks @ links.transpose(1, 2, 0)).reshape(-1, CANDIDATES)
        # The links of the latest lines by the speaker, to them and by the addressee. The new line has none yet.
        back = self._links.take([front + latest_age(lines) for lines in ties[:3]], 0)[:, :_TOGETHER].reshape(6, -1)
        amounts = np.concatenate((self._tallies, back)).take(ages + front, 1)
        amounts = np.log1p(np.concatenate((amounts, onward, shared.take(ages, 1))))
        return np.concatenate((np.concatenate((rows[: len(ties)], _BY_AGE, gaps[None])).take(ages, 1), amounts)).T

    def _link(self, ages: Indexes, chances: Floats, links: Floats) -> None:
        """Records the new line's chance of answering each candidate, and all that follows from it."""
        front = self._front
        within = slice(front, front + REACH)
        own = chances @ links.transpose(1, 0, 2)
        own[_PARENT] = 0
        own[_PARENT, ages[1:]] = chances[1:]
        own[_ANCESTOR] = _FADE * own[_ANCESTOR] + own[_PARENT]
        own += _ROUNDER
        own -= _ROUNDER
        self._tallies[1:4, within] += own
        self._tallies[0, front] = chances[0]
        own[_TOGETHER, 0] = 1
        self._links[front, :, within] = own
        self._links[within, _TOGETHER, front] = own[_TOGETHER]
