"""The tables of questions that wait for a helper, and of those that the channel's knowledge did not cover."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text

waiting_questions = Table(
    "waiting_questions",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("text", Text, nullable=False),
    # Whether the text is a model's summary, rather than the asker's own words.
    Column("by_model", Boolean, nullable=False),
    Column("msgid", Text, nullable=False),
    Column("at", Double, nullable=False),
    # A row is deleted by its id after it has been sent, so a deleted row's id must never come back.
    sqlite_autoincrement=True,
)

unanswered_questions = Table(
    "unanswered_questions",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("msgid", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index("unanswered_questions_by_place", "network", "place"),
)
