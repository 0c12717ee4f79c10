"""The client of Free Dictionary API v2, whose text is Wiktionary's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from chinwag.core.text import one_line
from chinwag.features.words.request import get_json
from chinwag.infra.http.client import Http
from chinwag.infra.http.faults import Unavailable

NAME = "The dictionary"
_LONGEST_TEXT = 500


@dataclass(frozen=True)
class Sense:
    part_of_speech: str
    definition: str


@dataclass(frozen=True)
class Entry:
    """All that the dictionary has for a word, which it may send as several entries."""

    pronunciation: str
    senses: tuple[Sense, ...]
    synonyms: tuple[str, ...]
    sources: tuple[str, ...]
    licences: tuple[str, ...]

    @property
    def is_misspelling(self) -> bool:
        """Whether Wiktionary lists the word only to say what it should have been."""
        return all("misspelling of " in sense.definition.lower() for sense in self.senses)

    @property
    def credit(self) -> str:
        licence = f" ({', '.join(self.licences)})" if self.licences else ""
        return f"Source: {' '.join(self.sources) or 'Free Dictionary API, https://dictionaryapi.dev/'}{licence}"


@dataclass(frozen=True)
class FreeDictionary:
    http: Http
    url: str

    async def look_up(self, word: str) -> Entry | None:
        path = f"/api/v2/entries/en/{quote(word, safe='')}"
        match await get_json(self.http, NAME, self.url, path, {}, accept=(404,)):
            case (404, dict()) | (200, []):
                return None
            case 200, list(entries) if any("meanings" in entry for entry in _objects(entries)):
                return _merged(_objects(entries))
            case 404, _:
                raise Unavailable(NAME, "it answered HTTP 404")  # A wrong address, not an unknown word.
            case _:
                raise Unavailable(NAME)


def _merged(entries: list[dict[str, Any]]) -> Entry | None:
    senses, synonyms = [], []
    for meaning in _objects(_all(entries, "meanings")):
        part = "".join(_texts([meaning.get("partOfSpeech")]))
        definitions = _objects(meaning.get("definitions"))
        senses += [Sense(part, text) for text in _texts(row.get("definition") for row in definitions)]
        synonyms += _all([meaning, *definitions], "synonyms")
    if not senses:
        return None
    sounds = [entry.get("phonetic") for entry in entries]
    sounds += [row.get("text") for row in _objects(_all(entries, "phonetics"))]
    return Entry(
        next(iter(_texts(sounds)), ""),
        tuple(dict.fromkeys(senses)),
        _texts(synonyms),
        _texts(_all(entries, "sourceUrls"))[:3],
        _texts(licence.get("name") for licence in _objects([entry.get("license") for entry in entries])),
    )


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _all(objects: Iterable[dict[str, Any]], key: str) -> list[object]:
    return [item for holder in objects if isinstance(holder.get(key), list) for item in holder[key]]


def _texts(items: Iterable[object]) -> tuple[str, ...]:
    texts = (one_line(item, _LONGEST_TEXT) for item in items if isinstance(item, str))
    return tuple(dict.fromkeys(filter(None, texts)))
