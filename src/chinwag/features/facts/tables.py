"""The tables of a channel's facts, of the changes to them, and of the suggestions that wait for an operator."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text

facts = Table(
    "facts",
    MetaData(),
    Column("network", Text, primary_key=True),
    # A channel's folded name, or `EVERYWHERE`.
    Column("place", Text, primary_key=True),
    # The name as `key_of` folds it.
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("text", Text, nullable=False),
    # JSON: its other names.
    Column("aliases", Text, nullable=False),
)

fact_changes = Table(
    "fact_changes",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("name", Text, nullable=False),
    # What was done, such as "added".
    Column("action", Text, nullable=False),
    # JSON: the fact as it was, or null if there was none.
    Column("earlier", Text, nullable=False),
    Column("undoable", Boolean, nullable=False),
    # Both are empty once their owner has been erased.
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index("fact_changes_by_place", "network", "place"),
)

fact_suggestions = Table(
    "fact_suggestions",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("at", Double, nullable=False),
    # An operator accepts one by its id, so none is used twice.
    sqlite_autoincrement=True,
)
