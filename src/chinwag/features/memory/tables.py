"""The tables of what the bot remembers about people."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text

memories = Table(
    "memories",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("text", Text, nullable=False),
    # Its owner has allowed it outside its place.
    Column("everywhere", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    # JSON: the id and `created` of each memory that was merged into this one.
    Column("sources", Text, nullable=False, server_default="[]"),
    Index("memories_by_person", "network", "person"),
    # People are shown ids, so none is used twice.
    sqlite_autoincrement=True,
)

memory_candidates = Table(
    "memory_candidates",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("mentions", Integer, nullable=False),
    Column("last_seen", Double, nullable=False),
    Index("memory_candidates_by_person", "network", "person"),
)

memory_states = Table(
    "memory_states",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    # New at each change to the person's facts, so that a model's work on the old ones can be refused.
    Column("version", Text, nullable=False),
    # Passes that have promoted something since the last cleanup.
    Column("promotions", Integer, nullable=False),
)
