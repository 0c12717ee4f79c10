"""The three questions about a word, each put to one service and, failing that, to the other."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from chinwag.features.words.answer import Answer
from chinwag.features.words.datamuse import CREDIT, Datamuse
from chinwag.features.words.free_dictionary import FreeDictionary, Sense
from chinwag.infra.http.faults import Unavailable

MOST_SENSES = 8
MOST_SYNONYMS = 20
MOST_SUGGESTIONS = 5
_SIMILAR = "Similar words:"


@dataclass(frozen=True)
class Lookup:
    dictionary: FreeDictionary
    datamuse: Datamuse

    async def definition(self, word: str) -> Answer:
        entry = await self.dictionary.look_up(word)
        if not entry:
            return await self._suggesting(f'No definition found for "{word}".', word)
        senses = tuple(
            f"({sense.part_of_speech}) {sense.definition}" if sense.part_of_speech else sense.definition
            for sense in _varied(entry.senses)[:MOST_SENSES]
        )
        return Answer(f'"{word}" {entry.pronunciation}'.rstrip() + ":", senses, entry.credit, " ")

    async def synonyms(self, word: str) -> Answer:
        heading, none = f'Synonyms of "{word}":', f'No synonyms found for "{word}".'
        entry = None
        with suppress(Unavailable):
            entry = await self.dictionary.look_up(word)
        if entry and (found := _others(entry.synonyms, word)):
            return Answer(heading, found[:MOST_SYNONYMS], entry.credit)
        if found := _others(await self.datamuse.synonyms(word), word):
            return Answer(heading, found[:MOST_SYNONYMS], CREDIT)
        return Answer(none) if entry else await self._suggesting(none, word)

    async def spelling(self, word: str) -> Answer:
        """Says whether the word is spelled right. Datamuse lists common misspellings too, so the dictionary decides."""
        try:
            known = await self.datamuse.spelled_like(word)
        except Unavailable:
            with suppress(Unavailable):
                if entry := await self.dictionary.look_up(word):
                    verdict = "is a common misspelling" if entry.is_misspelling else "looks right"
                    return Answer(f'"{word}" {verdict}.', credit=entry.credit)
            raise
        others = _others(known, word)[:MOST_SUGGESTIONS]
        if _is_among(known, word):
            verdict, lead = await self._verdict(word)
            return Answer(f"{verdict} {lead}" if others else verdict, others, CREDIT)
        wrong = f'"{word}" is not a word that I know.'
        return Answer(wrong + (" Did you mean:" if others else " I have no suggestions."), others, CREDIT)

    async def _verdict(self, word: str) -> tuple[str, str]:
        """What the dictionary makes of a word that Datamuse lists, and the words that lead into its neighbours."""
        try:
            entry = await self.dictionary.look_up(word)
        except Unavailable:
            return f'"{word}" is in use, but the dictionary is down, so I can\'t be sure that it is right.', _SIMILAR
        if entry is None:
            return f'"{word}" is not in the dictionary, so it may be misspelled.', "Did you mean:"
        if entry.is_misspelling:
            return f'"{word}" is a common misspelling.', "Did you mean:"
        return f'"{word}" looks right.', _SIMILAR

    async def _suggesting(self, failure: str, word: str) -> Answer:
        with suppress(Unavailable):
            if others := _others(await self.datamuse.spelled_like(word), word):
                return Answer(f"{failure} Did you mean:", others[:MOST_SUGGESTIONS], CREDIT)
        return Answer(failure)


def _is_among(words: Iterable[str], word: str) -> bool:
    return any(other.lower() == word for other in words)


def _others(words: Iterable[str], word: str) -> tuple[str, ...]:
    return tuple(other for other in words if other.lower() != word)


def _varied(senses: Iterable[Sense]) -> list[Sense]:
    """The first sense of each part of speech, then the second of each: a line has room for only a few."""
    seen: Counter[str] = Counter()

    def rank(sense: Sense) -> int:
        seen[sense.part_of_speech] += 1
        return seen[sense.part_of_speech]

    return sorted(senses, key=rank)
