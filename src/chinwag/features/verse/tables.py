"""The tables of the verses, each of which is keyed by its network and place, and of people's personas."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text

# These three hold the records of `features/verse/records.py`, with lists and mappings as JSON.
verse_entities = Table(
    "verse_entities",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("attributes", Text, nullable=False),
    Column("aliases", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
    Column("seen", Double, nullable=False),
    Column("active", Boolean, nullable=False),
    Index("verse_entities_by_person", "network", "place", "person"),
)

verse_relations = Table(
    "verse_relations",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("source", Integer, nullable=False),
    Column("target", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("note", Text, nullable=False),
    Index("verse_relations_by_source", "network", "place", "source", "id"),
    Index("verse_relations_by_target", "network", "place", "target", "id"),
    Index("verse_relations_by_ends", "network", "place", "source", "target"),
)

verse_events = Table(
    "verse_events",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    Column("summary", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("entities", Text, nullable=False),
    Index("verse_events_by_time", "network", "place", "at", "id"),
)

# Derived from the records: folded names and aliases, and whom each event names.
verse_names = Table(
    "verse_names",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("entity", Integer, primary_key=True, autoincrement=False),
    Index("verse_names_by_entity", "network", "place", "entity"),
)

verse_actors = Table(
    "verse_actors",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("entity", Integer, primary_key=True, autoincrement=False),
    Column("event", Integer, primary_key=True, autoincrement=False),
    Index("verse_actors_by_event", "network", "place", "event"),
)

# Also derived: the terms by which an entity or an event is found.
verse_terms = Table(
    "verse_terms",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("noun", Text, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("record", Integer, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

verse_changes = Table(
    "verse_changes",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    # `before` and `after` are the record's row as JSON, or empty.
    Column("via", Text, nullable=False),
    Column("turn", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("noun", Text, nullable=False),
    Column("before", Text, nullable=False),
    Column("after", Text, nullable=False),
    Column("record", Integer, nullable=False),
    Column("undoes", Integer, nullable=False),
    Index("verse_changes_by_record", "network", "place", "noun", "record"),
    Index("verse_changes_by_turn", "network", "place", "turn"),
)

# The last id that was given to an entity, a relation, an event or a change.
verse_counters = Table(
    "verse_counters",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("noun", Text, primary_key=True),
    Column("last", Integer, nullable=False),
)

personas = Table(
    "personas",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    # Where it was set.
    Column("place", Text, nullable=False),
    Column("text", Text, nullable=False),
)
