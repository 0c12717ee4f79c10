"""The words of a line as the index knows them: stemmed and hashed, without those that every line has."""

import re
import sqlite3
import struct
import threading
import unicodedata
from contextlib import closing
from functools import lru_cache
from zlib import crc32

from chinwag.core.text import UNSPACED

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being but by can could d did do does doing
    for from had has have he her hers him his how i if in into is it its just ll m me my of on or our re s she
    should so some t than that the their them then there these they this those to us ve was we were what when
    where which while who whom why will with would you your""".split()  # noqa: SIM905
)
# Scripts that put no spaces between words are indexed by pairs of characters.
_WORD = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")
_ACCENT = re.compile("[\u0300-\u036f]")


def words(text: str) -> list[str]:
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    found = []
    for run, word in _WORD.findall(text):
        if run:
            found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        elif word not in STOP_WORDS:
            found.append(word)
    return found


def packed(text: str) -> bytes:
    """Each distinct term, in four bytes."""
    distinct = set(map(term, words(text)))
    return struct.pack(f"<{len(distinct)}I", *distinct)


@lru_cache(maxsize=10_000)
def term(word: str) -> int:
    return crc32((_PORTER.stem(word) if word.isascii() and word.isalpha() else word).encode())


class _Porter:
    """SQLite's Porter stemmer, run on a table in memory that stays empty.

    Hashes of its stems are stored with every line, so it can't be replaced by the Snowball stemmer, whose stems differ.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(
            "CREATE VIRTUAL TABLE word USING fts5(text, tokenize='porter ascii', content='', columnsize=0);"
            "CREATE VIRTUAL TABLE stem USING fts5vocab(word, row)"
        )

    def stem(self, word: str) -> str:
        with self._lock, closing(self._db.cursor()) as cursor:
            cursor.execute("INSERT INTO word (rowid, text) VALUES (1, ?)", (word,))
            (stem,) = cursor.execute("SELECT term FROM stem").fetchone()
            self._db.rollback()
        return str(stem)

    def __del__(self) -> None:
        self._db.close()


_PORTER = _Porter()
