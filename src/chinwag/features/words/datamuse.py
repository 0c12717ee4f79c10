"""The client of Datamuse, for spelling and synonyms."""

from dataclasses import dataclass, field

from chinwag.core.text import one_line
from chinwag.features.words.request import get_json
from chinwag.features.words.word import LONGEST
from chinwag.infra.http.client import Http
from chinwag.infra.http.faults import Unavailable

NAME = "Datamuse"
CREDIT = "Source: Datamuse, https://www.datamuse.com/api/"
KEY_VARIABLE = "DATAMUSE_API_KEY"
SPELLED_LIKE, SYNONYMS_OF, MOST = "sp", "rel_syn", "max"
_MOST_WORDS = 20


@dataclass(frozen=True)
class Datamuse:
    http: Http
    url: str
    key_parameter: str
    key: str = field(repr=False)

    async def spelled_like(self, word: str) -> tuple[str, ...]:
        """Best first. A word that it knows is among them."""
        return await self._words(SPELLED_LIKE, word)

    async def synonyms(self, word: str) -> tuple[str, ...]:
        return await self._words(SYNONYMS_OF, word)

    async def _words(self, relation: str, word: str) -> tuple[str, ...]:
        query = {relation: word, MOST: str(_MOST_WORDS)} | ({self.key_parameter: self.key} if self.key else {})
        status, rows = await get_json(self.http, NAME, self.url, "/words", query, accept=(401, 403))
        if status != 200:
            mend = f"check {KEY_VARIABLE} and datamuse_key_parameter" if self.key else f"set {KEY_VARIABLE}"
            raise Unavailable(NAME, f"it refused me, so the bot's owner should {mend}")
        if not isinstance(rows, list):
            raise Unavailable(NAME)
        words = [row["word"] for row in rows if isinstance(row, dict) and isinstance(row.get("word"), str)]
        if rows and not words:
            raise Unavailable(NAME)
        return tuple(dict.fromkeys(filter(None, (one_line(word, LONGEST) for word in words[:_MOST_WORDS]))))
