"""Reads facts from a CSV file, or from the database of Limnoria's Factoids plugin."""

import csv
import io
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from chinwag.core.errors import ChinwagError
from chinwag.features.facts.fact import MOST_ALIASES, Fact, checked_fact, checked_name, key_of
from chinwag.ops.importers.snapshots import copy_database

MOST_BYTES = 50_000_000
_SQLITE = b"SQLite format 3\0"
_DELIMITERS = ",;\t|"
# The headings that each column may have, the usual one first.
_NAME, _TEXT = ("name", "key", "question"), ("text", "answer", "value", "fact")
# A header may follow a title and a few notes.
_LAST_HEADER_LINE = 20
_FACTOIDS = """
    SELECT CAST(keys.key AS TEXT), CAST(factoids.fact AS TEXT) FROM relations
    JOIN keys ON keys.id = relations.key_id JOIN factoids ON factoids.id = relations.fact_id
    WHERE keys.key IS NOT NULL AND factoids.fact IS NOT NULL ORDER BY factoids.id, keys.id
"""


@dataclass
class FactFile:
    """The facts in a file, and the entries that can't be facts."""

    # Each fact under the key of every name that it has.
    by_name: dict[str, Fact] = field(default_factory=dict)
    # Where each such entry is, and what is wrong with it.
    refused: list[tuple[str, str]] = field(default_factory=list)

    @property
    def facts(self) -> list[Fact]:
        """The facts, in the file's order."""
        return list(dict.fromkeys(self.by_name.values()))

    def add(self, where: str, names: Sequence[str], text: str) -> None:
        """Add a fact with its aliases, or note why that can't be."""
        try:
            fact = replace(checked_fact(names[0], text), aliases=tuple(map(checked_name, names[1:])))
        except ChinwagError as error:
            self.refused.append((where, str(error)))
            return
        if self.by_name.get(fact.key, fact).text != fact.text:
            self.refused.append((where, "An earlier entry has the same name."))
        elif fact.key not in self.by_name:
            self.by_name.update(dict.fromkeys(map(key_of, fact.names), fact))


def read(file: Path) -> FactFile:
    """Read a file of either kind, which its content tells. Raise `ChinwagError` if it is neither."""
    with file.open("rb") as stream:
        data = stream.read(MOST_BYTES + 1)
    if data.startswith(_SQLITE):
        return _read_factoids(file)
    if len(data) > MOST_BYTES:
        raise ChinwagError(f"{file} is larger than {MOST_BYTES // 1_000_000} MB.")
    try:
        text = data.decode(json.detect_encoding(data))  # It tells UTF-8, UTF-16 and UTF-32 apart, in any text.
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ChinwagError(f"{file}, line {line}: this is not UTF-8. Save the file as CSV in UTF-8.") from None
    try:
        return _read_csv(text)
    except csv.Error as error:
        raise ChinwagError(f"{file}, {error}") from None


def _read_csv(text: str) -> FactFile:
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter, headings = _header(lines)
    name_at, text_at = _column(headings, _NAME), _column(headings, _TEXT)
    found = FactFile()
    for number, cells in _rows(lines, start, delimiter):
        if any(cells[len(headings) :]):
            raise csv.Error(
                f"line {number}: there are more cells than columns. Put a text with {delimiter!r} in quotes."
            )
        cells += [""] * len(headings)
        if _as_headings(cells[: len(headings)]) != headings:  # Files that were joined repeat their header.
            found.add(f"line {number}", [cells[name_at]], cells[text_at])
    return found


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Return how many lines come before the facts, the delimiter, and the columns' headings."""
    for number, line in enumerate(lines[:_LAST_HEADER_LINE], 1):
        for delimiter in _DELIMITERS:
            headings = _as_headings(next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []))
            if _column(headings, _NAME) >= 0 and _column(headings, _TEXT) >= 0:
                return number, delimiter, headings
    for number, cells in _rows(lines, 0, ","):
        if len(cells) != 2:
            raise csv.Error(f"line {number}: expected a name, a comma and a text. Start with the header name,text.")
    return 0, ",", ["name", "text"]


def _as_headings(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _column(headings: list[str], wanted: Sequence[str]) -> int:
    return next((headings.index(heading) for heading in wanted if heading in headings), -1)


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that isn't blank, with the number of its first line."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {number}: {error}. Check that row's quotes.") from None


def _read_factoids(file: Path) -> FactFile:
    """Read a key's factoids as one text. Keys with the same factoids become one fact and its aliases."""
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.db"
        copy_database(file, copy)
        try:
            with closing(sqlite3.connect(copy)) as db:
                db.text_factory = lambda data: data.decode(errors="replace")
                rows = db.execute(_FACTOIDS).fetchall()
        except sqlite3.Error as error:
            raise ChinwagError(f"{file} can't be read as a database of Limnoria's Factoids plugin: {error}.") from None

    found, names = FactFile(), dict[str, str]()
    texts: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for name, text in rows:
        try:
            names.setdefault(key_of(name), checked_name(name))
        except ChinwagError as error:
            found.refused.append((name, str(error)))
        else:
            texts[key_of(name)][text] = None
    names_by_text: defaultdict[str, list[str]] = defaultdict(list)
    for key, factoids in texts.items():
        names_by_text[" | ".join(factoids)].append(names[key])
    for text, alike in names_by_text.items():
        for first in range(0, len(alike), MOST_ALIASES + 1):
            found.add(alike[first], alike[first : first + MOST_ALIASES + 1], text)
    return found
