"""Finds records by index. What a look-up reads depends on what it is asked, and not on the size of the verse.

The statements are built once, since building one costs more than running it. None sorts by what its index doesn't
give: SQLite would then walk the whole verse in that order.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import BindParameter, CursorResult, FromClause, Select, bindparam, select

from chinwag.features.verse.canon import NOUNS, TABLES, Canon, R, from_row
from chinwag.features.verse.editor import LONGEST_NAME
from chinwag.features.verse.records import Entity, Event, Relation, folded
from chinwag.features.verse.tables import (
    verse_actors,
    verse_entities,
    verse_events,
    verse_names,
    verse_relations,
    verse_terms,
)
from chinwag.features.verse.terms import PIECE

SHORTEST_NAME = 3
MOST_WORDS_IN_A_NAME = 20
MOST_TERMS = 12
AT_ONCE = 500

_Query = Select[*tuple[Any, ...]]


def _of(table: FromClause, *columns: str) -> _Query:
    query: _Query = select(*(table.c[name] for name in columns)) if columns else select(table)
    return query.where(table.c.network == bindparam("network"), table.c.place == bindparam("place"))


def _latest(table: FromClause, column: str, **equal: str) -> _Query:
    conditions = (table.c[name] == bindparam(parameter) for name, parameter in equal.items())
    return _of(table, column).where(*conditions).order_by(table.c[column].desc()).limit(bindparam("most"))


_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_NAMES: BindParameter[Any] = bindparam("names", expanding=True)
_BY_ID = {kind: _of(table).where(table.c.id.in_(_IDS)) for kind, table in TABLES.items()}
_ACTIVE = _of(verse_entities, "id").where(verse_entities.c.id == verse_names.c.entity, verse_entities.c.active)
_NAMED = (
    _of(verse_names, "name", "entity")
    .where(verse_names.c.name.in_(_NAMES), _ACTIVE.exists())
    .where(verse_names.c.entity != bindparam("but"))
    .limit(AT_ONCE)
)
_FILED = _latest(verse_terms, "record", noun="noun", term="term")
_FILED_AMONG = _of(verse_terms, "term", "record").where(
    verse_terms.c.noun == bindparam("noun"), verse_terms.c.term.in_(_NAMES), verse_terms.c.record.in_(_IDS)
)
_ENDS = [_latest(verse_relations, "id", **{end: "id"}) for end in ("source", "target")]
# With no other column asked for, only the index of both ends will do.
_BETWEEN = (
    _of(verse_relations, "source", "target")
    .where(verse_relations.c.source.in_(_IDS), verse_relations.c.target.in_(_NAMES))
    .distinct()
)
_FROM_TO = _of(verse_relations).where(*(verse_relations.c[end] == bindparam(end) for end in ("source", "target")))
_EVENTS_OF = _latest(verse_actors, "event", entity="id")
_NEWEST = _latest(verse_entities, "id")
_RECENT = _of(verse_events, "id").order_by(verse_events.c.at.desc(), verse_events.c.id.desc()).limit(bindparam("most"))


class Finder:
    """Lists of ids have the best or the latest first."""

    def __init__(self, canon: Canon) -> None:
        self._canon = canon

    def records(self, kind: type[R], ids: Iterable[int]) -> dict[int, R]:
        """In the order given, without those that are gone."""
        wanted = list(dict.fromkeys(ids))
        rows = (row for some in _batches(wanted) for row in self._run(_BY_ID[kind], ids=some).mappings())
        found = {row["id"]: from_row(kind, row) for row in rows}
        return {id: found[id] for id in wanted if id in found}

    def named_in(self, text: str, but: int = 0) -> list[int]:
        """Active entities whose name or alias is in the text. Those who share one come after all the others."""
        rows = [row for some in _batches(_phrases(text)) for row in self._run(_NAMED, names=some, but=but)]
        sharing = Counter(name for name, _ in rows)
        rows.sort(key=lambda row: (sharing[row[0]], -len(row[0]), -row[1]))
        return list(dict.fromkeys(entity for _, entity in rows))

    def filed(self, kind: type[R], term: str, most: int) -> list[int]:
        return self._ids(_FILED, noun=NOUNS[kind], term=term, most=most)

    def matching(self, kind: type[R], terms: Sequence[str], most: int, depth: int) -> list[int]:
        """A rare term counts for more. Only the latest `depth` records of each term are candidates."""
        lists = {term: self.filed(kind, term, depth) for term in sorted(terms, key=len, reverse=True)[:MOST_TERMS]}
        weights = {term: math.log(1 + depth / len(ids)) for term, ids in lists.items() if ids}
        scores: dict[int, float] = {}
        for term, weight in weights.items():
            for id in lists[term]:
                scores[id] = scores.get(id, 0) + weight

        def best(count: int) -> list[int]:
            return sorted(scores, key=lambda id: (scores[id], id), reverse=True)[:count]

        # An old record that a rare term has found may have the common ones too.
        if common := [term for term, ids in lists.items() if len(ids) == depth]:
            for term, id in self._run(_FILED_AMONG, noun=NOUNS[kind], names=common, ids=best(min(depth, AT_ONCE))):
                scores[id] += weights[term] if id < lists[term][-1] else 0
        return best(most)

    def events_with_all(self, terms: Sequence[str], most: int) -> list[int]:
        """However old. Unlike the rest, this may read every entry of one term."""
        if not terms:
            return []
        first, *others = sorted(terms, key=len, reverse=True)[:MOST_TERMS]
        query = _FILED
        for term in others:
            also = verse_terms.alias()
            same = (also.c.noun == bindparam("noun"), also.c.term == term, also.c.record == verse_terms.c.record)
            query = query.where(_of(also, "record").where(*same).exists())
        return self._ids(query, noun=NOUNS[Event], term=first, most=most)

    def relations_of(self, entity: int, most: int) -> list[int]:
        return sorted({id for end in _ENDS for id in self._ids(end, id=entity, most=most)}, reverse=True)[:most]

    def relations_among(self, entities: Sequence[int], most: int) -> list[Relation]:
        """Those between the first of the entities come first."""
        pairs = self._run(_BETWEEN, ids=entities, names=entities).all()
        nearest = sorted(pairs, key=lambda pair: sorted(map(entities.index, pair), reverse=True))[:most]
        rows = (self._run(_FROM_TO, source=source, target=target).mappings() for source, target in nearest)
        return [from_row(Relation, row) for some in rows for row in some.all()[-most:]][:most]

    def events_of(self, entity: int, most: int) -> list[int]:
        return self._ids(_EVENTS_OF, id=entity, most=most)

    def latest(self, kind: type[Entity | Event], most: int) -> list[int]:
        return self._ids(_RECENT if kind is Event else _NEWEST, most=most)

    def _ids(self, query: _Query, **values: object) -> list[int]:
        return list(self._run(query, **values).scalars().all())

    def _run(self, query: _Query, **values: object) -> CursorResult[*tuple[Any, ...]]:
        return self._canon.db.execute(query, {**self._canon.key, **values})


def _phrases(text: str) -> list[str]:
    """Each run of whole words that could be a name, as `verse_names` would have it."""
    text = folded(text)
    spans = [piece.span() for piece in PIECE.finditer(text)]
    # Folding has split "don't", which doesn't name Don.
    ends = [0 if text[end - 1 : end + 3] in ("n t", "n t ") else end for _, end in spans]
    runs = (
        text[start:end]
        for at, (start, _) in enumerate(spans)
        for end in ends[at : at + MOST_WORDS_IN_A_NAME]
        if end - start <= LONGEST_NAME
    )
    return [run for run in dict.fromkeys(runs) if len(run) - run.count(" ") >= SHORTEST_NAME]


def _batches(values: Sequence[object]) -> Iterator[Sequence[object]]:
    return (values[at : at + AT_ONCE] for at in range(0, len(values), AT_ONCE))
