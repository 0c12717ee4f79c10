"""The tables of the lines that channels keep for recall."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

recall_places = Table(
    "recall_places",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    # The rest of the `Place`, by which its settings are found.
    Column("channel", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("casemapping", Text, nullable=False),
    # From when the server's history may be asked for. Null while the channel doesn't allow recall.
    Column("missed_from", Double),
    # Its `recallDays`, for times when the host has no settings for its network.
    Column("days", Double),
)

recall_lines = Table(
    "recall_lines",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    # For the bot's answer, the person whom it answered.
    Column("person", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("nick", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("by_bot", Boolean, nullable=False),
    # All that is derived from the text is in its row, so deleting the row deletes the line whole.
    Column("terms", LargeBinary, nullable=False),
    Column("vector", LargeBinary),
    # For the bot's answer, that of the line which it answered. Null if the server gave none.
    Column("msgid", Text),
    Index("recall_lines_by_msgid", "network", "msgid"),
    Index("recall_lines_by_arrival", "network", "place", "id"),
    Index("recall_lines_by_time", "network", "place", "at"),
    Index("recall_lines_by_person", "network", "person", "place", "at"),
    # The index in memory holds ids, so a deleted line's id must never come back.
    sqlite_autoincrement=True,
)
