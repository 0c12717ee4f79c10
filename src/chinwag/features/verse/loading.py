"""Reads a dump, and checks all of it. Only the command line imports this."""

import json
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, fields
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from chinwag.core.errors import ChinwagError
from chinwag.core.line import is_channel
from chinwag.features.verse.canon import NOUNS
from chinwag.features.verse.dump import EPOCH, FORMAT, KINDS_BY_NOUN, SECTIONS, VERSION, Contents
from chinwag.features.verse.editor import LONGEST_NAME, LONGEST_TEXT, MOST_ALIASES, MOST_ATTRIBUTES, change_row, rows_of
from chinwag.features.verse.records import KINDS, Author, Change, Entity, Event, Record, Relation, folded, mentions
from chinwag.features.verse.tables import verse_changes

T = TypeVar("T")

LARGEST_BYTES = 256 * 2**20
# Leaves room for a verse to grow within a 32-bit column.
HIGHEST_ID = 999_999_999
# The year 3000. A time in milliseconds is past it.
LATEST = 32_503_680_000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Dump:
    network: str
    channel: str
    contents: Contents


@dataclass(frozen=True)
class _Head:
    network: str
    channel: str
    counters: dict[str, int]


@dataclass(frozen=True)
class _Entry:
    id: int
    at: float
    via: str
    turn: str
    nick: str
    person: str
    noun: str
    undoes: int
    before: Any
    after: Any


def read(file: Path) -> Dump:
    with file.open("rb") as opened:
        data = b"" if (large := file.stat().st_size > LARGEST_BYTES) else opened.read(LARGEST_BYTES + 1)
    if large or len(data) > LARGEST_BYTES:
        raise ChinwagError(f"{file} is too large: a dump may have {LARGEST_BYTES // 2**20} MiB.")
    try:
        return parse(data)
    except ChinwagError as error:
        raise ChinwagError(f"Can't load {file}: {error}.") from None


def parse(data: bytes) -> Dump:
    document = _document(data)
    head = _typed(_Head, {f.name: document[f.name] for f in fields(_Head) if f.name in document})
    _require(head.network and is_channel(head.channel), "network and channel must name a network and a channel")
    _require(all(0 <= n <= HIGHEST_ID for n in head.counters.values()), f"a counter is from 0 to {HIGHEST_ID:,}")
    entities = _section(document, "entities", partial(_record, Entity))
    relations = _section(document, "relations", partial(_record, Relation))
    events = _section(document, "events", partial(_record, Event))
    changes = _section(document, "changes", _change)
    records = [*entities, *relations, *events]

    _distinct("have the same id", ((_label(r), _label(r)) for r in records))
    _distinct("have the same id", ((c.id, f"change {c.id}") for c in changes))
    _distinct("are active under the same name", ((folded(e.name), _label(e)) for e in entities if e.active))
    _distinct("have the same player", ((e.person, _label(e)) for e in entities if e.person))
    _distinct("say the same", (((mentions(r), folded(r.kind)), _label(r)) for r in relations))
    known = {entity.id for entity in entities}
    for record in records:
        if missing := set(mentions(record)) - known:
            raise ChinwagError(f"{_label(record)} refers to entity #{min(missing)}, which the dump lacks")

    counters = {noun: last for noun, last in head.counters.items() if noun != EPOCH}
    used = [(NOUNS[type(r)], r.id) for r in (*records, *(change.record for change in changes))]
    for noun, id in (*used, *(("change", change.id) for change in changes)):
        counters[noun] = max(counters.get(noun, 0), id)
    rows = rows_of(records) | {verse_changes: [change_row(change) for change in changes]}
    return Dump(head.network, head.channel, Contents(rows, counters))


def _document(data: bytes) -> dict[str, Any]:
    try:
        document = json.loads(data)
    except UnicodeError:
        raise ChinwagError("it isn't UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise ChinwagError(f"it isn't JSON, or is cut short ({error})") from None
    _require(isinstance(document, dict), "it isn't a verse's dump")
    _require("avatar_links" not in document, "it is a dump of VibeBot's, and only chinwag's own can be loaded")
    _require(document.get("format") == FORMAT, f'it isn\'t a verse\'s dump, which has "format": "{FORMAT}"')
    version = document.get("version")
    _require(version == VERSION, f"its version is {version!r:.20}, and this chinwag reads only the number {VERSION}")
    for section in SECTIONS:
        _require(isinstance(document.get(section), list), f'it has no list "{section}"')
    return dict(document)


def _section(document: dict[str, Any], name: str, make: Callable[[Any], T]) -> list[T]:
    made: list[T] = []
    try:
        for item in document.pop(name):
            made.append(make(item))
    except ChinwagError as error:
        raise ChinwagError(f"item {len(made) + 1} of {name}: {error}") from None
    return made


@cache
def _shape(kind: Any) -> tuple[TypeAdapter[Any], set[str]]:
    return TypeAdapter(kind), {field.name for field in fields(kind)}


def _typed(kind: type[T], item: Any) -> T:
    key: Any = kind
    adapter, names = _shape(key)
    _require(isinstance(item, dict), "it must be an object")
    if unknown := item.keys() - names:
        raise ChinwagError(f"there is no field {min(unknown)!r:.40}")
    try:
        # Only from JSON does strict validation take an object for a dataclass, and a list for a tuple.
        made: T = adapter.validate_json(json.dumps(item), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise ChinwagError(f"{'.'.join(map(str, first['loc'])) or 'text'}: {first['msg']}") from None
    return made


def _record(kind: type[Entity | Relation | Event], item: Any) -> Any:
    record: Any = _typed(kind, item)
    _check_numbers(record, "at", "created", "updated", "seen")
    names: list[str] = []
    if isinstance(record, Entity):
        _require(record.kind in KINDS, f"kind must be one of {', '.join(KINDS)}")
        _require(len(record.attributes) <= MOST_ATTRIBUTES, f"an entity may have {MOST_ATTRIBUTES} attributes")
        _require(len(record.aliases) <= MOST_ALIASES, f"an entity may have {MOST_ALIASES} aliases")
        _require(re.fullmatch("[0-9]{1,9}", record.attributes.get("location", "0")), "location must be a place's id")
        names = [record.name, *record.aliases]
        texts = [record.summary, record.person, *record.attributes, *record.attributes.values()]
    elif isinstance(record, Relation):
        names, texts = [record.kind], [record.note]
    else:
        _require(record.summary.strip(), "an event needs a summary")
        texts = [record.summary, record.source]
    for name in names:
        fits = name.strip() and len(name) <= LONGEST_NAME and not name.startswith("#")
        _require(fits, f"a name has 1 to {LONGEST_NAME} characters, and doesn't start with #")
    _require(max(map(len, texts)) <= LONGEST_TEXT, f"a text may have {LONGEST_TEXT:,} characters")
    _require(not _CONTROL.search("".join(names + texts)), "a text has a line break or a control character")
    return record


def _change(item: Any) -> Change:
    entry = _typed(_Entry, item)
    _check_numbers(entry, "at")
    _require(entry.noun in KINDS_BY_NOUN, f"noun must be one of {', '.join(KINDS_BY_NOUN)}")
    _require(0 <= entry.undoes < entry.id, "undoes must be 0 or an earlier change's id")
    sides = (entry.before, entry.after)
    before, after = (None if side is None else _record(KINDS_BY_NOUN[entry.noun], side) for side in sides)
    _require(len({side.id for side in (before, after) if side}) == 1, "before and after must be of one record")
    author = Author(entry.via, entry.turn, entry.nick, entry.person)
    return Change(entry.id, entry.at, author, before, after, entry.undoes)


def _check_numbers(item: Any, *times: str) -> None:
    _require(0 < item.id <= HIGHEST_ID, f"id must be from 1 to {HIGHEST_ID:,}")
    for name in times:
        _require(0 <= getattr(item, name, 0) < LATEST, f"{name} must be a time in seconds since 1970")


def _label(record: Record) -> str:
    return f"{NOUNS[type(record)]} #{record.id}"


def _distinct(complaint: str, labelled: Iterable[tuple[Hashable, str]]) -> None:
    seen: dict[Hashable, str] = {}
    for key, label in labelled:
        if key in seen:
            raise ChinwagError(f"{seen[key]} and {label} {complaint}")
        seen[key] = label


def _require(holds: object, complaint: str) -> None:
    if not holds:
        raise ChinwagError(complaint)
