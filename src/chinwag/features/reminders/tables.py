"""The table of the reminders that can still be snoozed. Those that wait are jobs."""

from sqlalchemy import Column, Double, Integer, MetaData, Table, Text

fired_reminders = Table(
    "fired_reminders",
    MetaData(),
    # The id and the payload are those of its job.
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("at", Double, nullable=False),
)
